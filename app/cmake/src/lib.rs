//! A CMake evaluator: a tree and settings in, a build model out.
//!
//! It starts no process, writes no file and sees an empty environment, and whatever the tree holds it ends within
//! its limits. It knows CMake and nothing of any project: a tree's own helpers are evaluated like all other code.

mod ahead;
mod commands;
mod evaluator;
mod failure;
mod files;
mod generate;
mod genex;
mod history;
mod host;
mod language;
pub mod limits;
pub mod model;
mod project;
mod settings;
pub mod syntax;
mod text;
pub mod truth;

pub use evaluator::{evaluate, trace};
pub use model::Model;
pub use settings::{BUILD_ROOT, Platform, SOURCE_ROOT, Settings};

/// The names of CMake's own commands.
pub fn builtin_commands<'a>() -> impl Iterator<Item = &'a str> {
    commands::BUILTINS.iter().map(|(name, _)| *name).filter(|name| !name.starts_with('_'))
}
