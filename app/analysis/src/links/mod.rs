//! Links: the graph that they form, the words that wrote them, and how a maintainer would write one more.

mod adding;
mod binaries;
mod draft;
mod graph;
mod removing;
mod words;

pub use adding::{Addition, add_link};
pub use binaries::Binaries;
pub use draft::Draft;
pub use graph::{LinkGraph, TargetSet};
pub use removing::{removal, removed_with};
pub use words::{chain, edge, name, place, places_along, tell, written};
