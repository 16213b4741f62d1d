//! `.cmedic.toml`: the repository's policy, and the configurations in which it is built.

mod configuration;
mod defaults;
mod downstream;
mod file;
mod policy;
mod presets;
mod starter;

pub use configuration::{Configuration, Overrides};
pub(crate) use file::ConfigFile;
pub use file::PATH;
pub use policy::{Forbid, Level, Mode, Patterns, Policy, Push};
pub use starter::{Starter, starter};
