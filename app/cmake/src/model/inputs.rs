//! Everything that an evaluation learnt from its tree. Evaluation is deterministic, so a model holds for any tree
//! that gives the same answers.

use std::hash::{Hash, Hasher};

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
    /// A hash of the names and kinds in a directory.
    Listing(u64),
    /// Reading failed, which holds for no other tree.
    Unreadable,
}

impl Input {
    pub(crate) fn listing(entries: &[(&str, Kind)]) -> Self {
        let mut hasher = std::hash::DefaultHasher::new();
        entries.hash(&mut hasher);
        Self::Listing(hasher.finish())
    }

    /// Whether `tree` gives this answer too.
    pub fn holds(self, tree: &Tree, path: &str) -> bool {
        let answer = match self {
            Self::Contents(_) => tree.blob_id(path).map(Self::Contents),
            Self::Kind(_) => tree.entry(path).map(Self::Kind),
            Self::Symlink(_) => tree.is_symlink(path).map(Self::Symlink),
            Self::Listing(_) => tree.list(path).map(|entries| Self::listing(&entries)),
            Self::Unreadable => return false,
        };
        answer == Ok(self)
    }
}

impl Inputs {
    /// Whether evaluating `tree` with the same settings would give the same model.
    pub fn hold_for(&self, tree: &Tree) -> bool {
        self.0.iter().all(|(path, input)| input.holds(tree, path))
    }

    /// The files whose contents were read: scripts, templates and those of `file(READ)`.
    pub fn files_read(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, input)| matches!(input, Input::Contents(Some(_)))).map(|(path, _)| path.as_str())
    }
}
