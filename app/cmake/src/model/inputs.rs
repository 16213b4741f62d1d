//! Everything that an evaluation learnt from its tree. Evaluation is deterministic, so a model holds for any tree
//! that gives the same answers.

use cmedic_tree::{BlobId, Kind, Tree};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs(pub Vec<(String, Input)>);

/// A question about a path, with its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Input {
    Contents(Option<BlobId>),
    Kind(Option<Kind>),
    Symlink(bool),
    /// A hash of the names and kinds in a directory, and of whether any is a symbolic link.
    Listing(u64),
    /// Reading failed, which holds for no other tree.
    Unreadable,
}

impl Input {
    pub(crate) fn listing(entries: &[(&str, Kind)], is_plain: bool) -> Self {
        let mut bytes = Vec::with_capacity(entries.len() * 32);
        for (name, kind) in entries {
            bytes.extend_from_slice(name.as_bytes());
            bytes.extend([b'/', *kind as u8]);
        }
        Self::Listing(xxhash_rust::xxh3::xxh3_64_with_seed(&bytes, is_plain.into()))
    }

    /// Whether `tree` gives this answer too.
    pub fn holds(self, tree: &Tree, path: &str) -> bool {
        let answer = match self {
            Self::Contents(_) => tree.blob_id(path).map(Self::Contents),
            Self::Kind(_) => tree.entry(path).map(Self::Kind),
            Self::Symlink(_) => tree.is_symlink(path).map(Self::Symlink),
            Self::Listing(_) => tree.listing(path).map(|(entries, listing)| Self::listing(&entries, listing.is_some())),
            Self::Unreadable => return false,
        };
        answer == Ok(self)
    }
}

impl Inputs {
    /// The files whose contents were read: scripts, templates and those of `file(READ)`.
    pub fn files_read(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, input)| matches!(input, Input::Contents(Some(_)))).map(|(path, _)| path.as_str())
    }
}
