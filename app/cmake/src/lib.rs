//! A CMake evaluator: a tree and settings in, a build model out.
//!
//! It starts no process, writes no file and sees an empty environment, and whatever the tree holds it ends within
//! its limits. It knows CMake and nothing of any project: a tree's own helpers are evaluated like all other code.

pub mod model;
mod settings;
pub mod syntax;
pub mod truth;

pub use model::Model;
pub use settings::{BUILD_ROOT, Platform, SOURCE_ROOT, Settings};
