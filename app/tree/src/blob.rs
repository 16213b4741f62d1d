//! File contents and their identity.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The contents of a file.
pub type Bytes = Arc<[u8]>;

/// Git's id for a file's contents, whether they come from a commit, the disk or an edit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlobId(pub [u8; 20]);

/// Git's id for a directory and all that is under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DirectoryId(pub(crate) [u8; 20]);

impl BlobId {
    pub fn of(contents: &[u8]) -> Result<Self> {
        Self::from_oid(git2::Oid::hash_object(git2::ObjectType::Blob, contents)?)
    }

    pub(crate) fn from_oid(oid: git2::Oid) -> Result<Self> {
        let bytes = oid.as_bytes().try_into();
        bytes.map(Self).map_err(|_| Error::Git("only repositories with SHA-1 object ids are supported".into()))
    }
}

impl fmt::Display for BlobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for BlobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
