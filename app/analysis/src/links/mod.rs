//! Links: the graph that they form, the words that wrote them, and how a maintainer would write one more.

mod adding;
mod binaries;
mod draft;
mod graph;
mod words;

pub use adding::{Addition, add_link};
pub use binaries::Binaries;
pub use draft::Draft;
pub use graph::{LinkGraph, TargetSet};
pub use words::{chain, edge, place, written};
