//! Link and scope rules for CMake builds, with verified patches.
//!
//! [`Analyzer::analyze`] takes a tree, and perhaps its base, and gives a [`Report`]. It evaluates each configuration
//! into a [`Snapshot`], on which [`rules`] find [effects](effect). Those that the base lacks are grouped into
//! [`Finding`]s, and each patch is tried in memory before it is offered.
//!
//! The crate is synchronous, starts no process and writes nowhere but in its cache. Its results depend on the trees and
//! the request alone.

mod allow;
mod analysis;
mod analyzer;
pub mod backends;
mod basis;
mod blocks;
mod builds;
mod builtin;
pub mod causes;
mod compare;
pub mod config;
mod coverage;
pub mod effect;
mod error;
mod finding;
pub mod guards;
mod landing;
pub mod links;
mod llvm;
pub mod memo;
pub mod needs;
mod passthrough;
pub mod patch;
mod report;
pub mod rules;
mod scan;
mod snapshot;
pub mod source;
pub mod spelling;
pub mod store;
mod story;
mod survey;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
pub mod trace;
mod verify;
pub mod why;
pub mod words;

pub use analyzer::Analyzer;
pub use config::{Configuration, Mode, Overrides, Policy, Push};
pub use error::Error;
pub use finding::{Chain, ChainKind, Finding, Fix, Location, Related, Replacement, Severity, Step};
pub use patch::{Combined, combine};
pub use report::{Base, ConfigurationReport, Fixes, Gap, Report, Request, Stage, State, Timing, Unreached, Verdict};
pub use snapshot::{Build, Snapshot};
