//! The CMake language: compiling scripts, expanding arguments, conditions, control flow, variables and policies.

mod calls;
mod condition;
pub mod expand;
mod flow;
mod loops;
pub mod names;
mod plan;
pub mod policies;
pub mod program;
pub mod template;
pub mod variables;

pub use calls::{Builtin, Command, Frame, FrameKind, MacroArguments, Site};
