//! Everything that an evaluation learnt from its tree. Evaluation is deterministic, so a model holds for any tree
//! that gives the same answers.

use cmedic_tree::{BlobId, Kind, Listing, Tree};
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
    Listing(Option<u64>),
    /// Reading failed, which holds for no other tree.
    Unreadable,
}

impl Input {
    pub(crate) fn listing(listing: Option<&Listing>) -> cmedic_tree::Result<Self> {
        listing.map(Listing::digest).transpose().map(Self::Listing)
    }

    /// Whether `tree` gives this answer too.
    pub fn holds(self, tree: &Tree, path: &str) -> bool {
        let answer = match self {
            Self::Contents(_) => tree.blob_id(path).map(Self::Contents),
            Self::Kind(_) => tree.entry(path).map(Self::Kind),
            Self::Symlink(_) => tree.is_symlink(path).map(Self::Symlink),
            Self::Listing(_) => tree.listing(path).and_then(|listing| Self::listing(listing.as_ref())),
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
