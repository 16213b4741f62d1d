//! Edits say what they mean, not which bytes to change, so that two edits of one list combine: a keyword goes only
//! with its last word, and a new keyword is written once.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::finding::Location;

/// One change to one file. Offsets are bytes of the file before any edit.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// Replaces bytes. Each `\n` of the text becomes the file's line ending.
    Splice { start: u32, end: u32, text: String },
    /// Removes the argument that starts here, and the line, keyword or link command that this leaves empty.
    RemoveWord { start: u32 },
    /// Removes the command that starts here, and its lines if it has them to itself.
    RemoveCall { start: u32 },
    /// Adds a word to the command that starts at `call`, under these keywords, which are written if they are absent.
    AddWord { call: u32, keywords: Vec<String>, word: String },
    /// The same, just after the argument that starts at `previous`.
    AddWordAfter { previous: u32, keywords: Vec<String>, word: String },
    /// Adds a word to `command(leading...)` just before or after the command at `beside`, writing it if it is absent.
    AddCall { beside: u32, after: bool, command: String, leading: Vec<String>, word: String },
}

impl Edit {
    pub fn splice(path: &str, bytes: Range<usize>, text: impl Into<String>) -> Self {
        let change = Change::Splice { start: bytes.start as u32, end: bytes.end as u32, text: text.into() };
        Self { path: path.to_owned(), change }
    }

    pub fn replace(place: &Location, text: impl Into<String>) -> Self {
        Self::splice(&place.path, place.bytes(), text)
    }

    pub fn remove_word(word: &Location) -> Self {
        Self { path: word.path.clone(), change: Change::RemoveWord { start: word.start } }
    }

    pub fn remove_call(call: &Location) -> Self {
        Self { path: call.path.clone(), change: Change::RemoveCall { start: call.start } }
    }

    /// Whether the two cannot both be made. Equal edits are made once.
    pub(crate) fn clashes(&self, other: &Self) -> bool {
        use Change::{AddCall, AddWord, AddWordAfter};
        let adds = |edit: &Self| matches!(edit.change, AddWord { .. } | AddWordAfter { .. } | AddCall { .. });
        let (ours, theirs) = (self.change.bytes(), other.change.bytes());
        self.path == other.path
            && ours.start < theirs.end
            && theirs.start < ours.end
            && self != other
            && !(adds(self) && adds(other))
    }
}

impl Change {
    /// The bytes that the change names: a splice's range, or the first byte of a word or command.
    pub(crate) fn bytes(&self) -> Range<usize> {
        match *self {
            Self::Splice { start, end, .. } => start as usize..end as usize,
            Self::RemoveWord { start }
            | Self::RemoveCall { start }
            | Self::AddWord { call: start, .. }
            | Self::AddWordAfter { previous: start, .. }
            | Self::AddCall { beside: start, .. } => start as usize..start as usize + 1,
        }
    }

    pub(crate) fn move_to(&mut self, offset: usize) {
        let offset = offset as u32;
        match self {
            Self::Splice { start, end, .. } => (*start, *end) = (offset, offset + (*end - *start)),
            Self::RemoveWord { start }
            | Self::RemoveCall { start }
            | Self::AddWord { call: start, .. }
            | Self::AddWordAfter { previous: start, .. }
            | Self::AddCall { beside: start, .. } => *start = offset,
        }
    }
}
