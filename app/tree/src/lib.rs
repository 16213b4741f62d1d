//! Files by path and blob id, from a commit or a folder, with edits laid over.
//!
//! A [`Tree`] is an immutable snapshot that loads lazily, clones cheaply and can be shared between threads. Paths are
//! relative to its root and separated by `/`; the root is `""`. Nothing outside the tree can be reached through it:
//! `..` stops at the root, and a symbolic link that leaves the tree leads nowhere.

mod blob;
mod cache;
mod compare;
mod entries;
mod error;
mod folder;
mod listing;
mod node;
mod objects;
pub mod path;
mod repository;
mod submodule;
mod tree;

pub use blob::{BlobId, Bytes, DirectoryId};
pub use cache::Cache;
pub use compare::Merge;
pub use error::{Error, MAX_DEPTH, MAX_FILE_BYTES, MAX_WALKED_ENTRIES, Result};
pub use listing::Listing;
pub use repository::Repository;
pub use submodule::Submodule;
pub use tree::{Kind, Tree};
