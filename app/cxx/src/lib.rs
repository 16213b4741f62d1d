//! What C, C++ and TableGen files include, declare, define and use, and so what each group of sources needs of the
//! others.
//!
//! Nothing is compiled. Each file is scanned by itself (`scan`), the includes are followed (`graph`), names are looked
//! up much as a compiler would (`table`, `lookup`, `edges`), and each unit's uses are followed through inline code to
//! the units that define them (`providers`, `needs`). Every answer comes in two strengths: what is *certainly* needed,
//! and what *possibly* is. An [`Index`] depends only on the tree and the [`Project`], never on the cache.

mod certain;
mod conditions;
mod definitions;
mod digests;
mod edges;
mod facts;
mod generated;
mod graph;
mod index;
mod indexer;
mod instances;
mod lookup;
mod name;
mod needs;
mod pasting;
mod program;
mod project;
mod providers;
mod rows;
mod scan;
mod shapes;
mod snapshot;
mod startup;
mod store;
mod summarise;
mod table;

pub use definitions::Definitions;
pub use index::{GeneratedInclude, Index, Need, Place, Registration, Summary, Symbol};
pub use indexer::Indexer;
pub use project::{Definition, Generated, Meaning, Project, Text, Unit, UnitId};
pub use scan::spans::{TokenKind, Tokens};
