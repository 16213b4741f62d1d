//! The one type that text, JSON, SARIF, review comments and the dashboard all render.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::patch::Edit;

/// How much a finding matters. The order is from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A place in a file. The path is relative to the repository's root; lines and columns count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub path: String,
    pub line: u32,
    /// In characters.
    pub column: u32,
    /// The bytes of the file that the place covers.
    pub start: u32,
    pub end: u32,
}

impl Location {
    pub fn bytes(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

/// Another place that is part of a finding's story.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Related {
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
}

/// A chain of links or scopes that explains a finding, for drawing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chain {
    pub kind: ChainKind,
    /// What the chain shows, such as "the extra copy".
    pub title: String,
    /// For links, from the target to the library. For scopes, from the outermost to the innermost.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChainKind {
    Links,
    Scopes,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// A target's name, or a directory's or function's. Chains of one finding share the steps that have one name.
    pub name: String,
    /// How this step follows from the one before ("links", "holds"), or what happens in this scope.
    pub note: String,
    /// Where that was written.
    pub location: Option<Location>,
}

/// One cause of trouble.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    /// Names the cause across commits: 16 hexadecimal digits that depend on no line number.
    pub fingerprint: String,
    /// One sentence, with names in backticks.
    pub message: String,
    /// What will happen, and what to do.
    pub help: String,
    /// Empty for a finding that concerns no target.
    pub target: String,
    pub subject: String,
    /// The other targets that the same cause affects.
    pub affected: Vec<String>,
    pub configurations: Vec<String>,
    pub location: Location,
    pub related: Vec<Related>,
    pub chains: Vec<Chain>,
    /// Upstream has this finding too, so it fails no check.
    pub inherited: bool,
    pub fix: Option<Fix>,
}

/// A patch that was applied in memory, with which the finding was gone and nothing new appeared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fix {
    /// The build model proves the patch. Otherwise it rests on an inference about C++.
    pub safe: bool,
    /// What the patch does, in the imperative.
    pub title: String,
    /// For `git apply` on the head.
    pub patch: String,
    /// The same change as whole lines of the head. Empty if those lines are not UTF-8.
    pub replacements: Vec<Replacement>,
    /// The same change in the form that [`combine`](crate::combine) merges with other fixes.
    pub edits: Vec<Edit>,
}

/// New text for a run of lines, as a suggestion block wants it: an insertion takes in a neighbouring line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    pub path: String,
    pub first_line: u32,
    pub last_line: u32,
    /// With its line endings. Empty to delete the lines.
    pub text: String,
}
