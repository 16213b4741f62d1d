//! What a repository wants reported, and how. On a pull request it comes from the base.

use std::collections::BTreeMap;

use globset::{Glob, GlobSet};
use serde::{Deserialize, Serialize};

use crate::finding::Severity;
use crate::rules::Rule;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Policy {
    pub mode: Mode,
    pub push: Push,
    pub fail_on: Severity,
    /// The branches, beside the default one, whose pushes are analysed.
    pub branches: Patterns,
    /// A branch of this repository that mirrors upstream.
    pub upstream: Option<String>,
    /// A line for the end of each fix commit's message.
    pub trailer: Option<String>,
    /// Files and directories in which nothing is reported.
    pub ignore: Patterns,
    pub rules: BTreeMap<String, Level>,
    pub forbid: Vec<Forbid>,
    pub passthrough: Passthrough,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            push: Push::default(),
            fail_on: Severity::Error,
            branches: Patterns::default(),
            upstream: None,
            trailer: None,
            ignore: Patterns::default(),
            rules: BTreeMap::new(),
            forbid: Vec::new(),
            passthrough: Passthrough::default(),
        }
    }
}

impl Policy {
    /// `None` if the rule is off.
    pub fn severity(&self, rule: &Rule) -> Option<Severity> {
        self.rules.get(rule.id).map_or(Some(rule.severity), |level| level.severity())
    }

    /// Whether `path`, or a directory above it, is ignored.
    pub fn ignores(&self, path: &str) -> bool {
        self.ignore.covers(path)
    }
}

/// How much the App says on a pull request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Review,
    /// A check run, and no comments.
    Check,
    /// The dashboard only.
    Silent,
}

/// When the App may commit to a pull request's branch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Push {
    #[default]
    OnRequest,
    Never,
    /// Safe fixes, unasked.
    Safe,
}

/// A rule's setting under `[rules]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Note,
    Warning,
    Error,
}

impl Level {
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Note => Some(Severity::Note),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
        }
    }
}

/// Libraries that must stay off some targets' link lines.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Forbid {
    pub targets: Patterns,
    pub libraries: Patterns,
    #[serde(default)]
    pub reason: String,
}

/// Where C++ may set the `passthrough` attribute of MLIR's LLVM dialect.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Passthrough {
    pub allow: Patterns,
}

/// A list of glob patterns, in which `*` also matches `/`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Patterns {
    written: Vec<String>,
    compiled: GlobSet,
}

impl Patterns {
    pub fn matches(&self, name: &str) -> bool {
        self.compiled.is_match(name)
    }

    /// Whether `path`, or a directory above it, matches.
    pub fn covers(&self, path: &str) -> bool {
        let directories = path.match_indices('/').flat_map(|(slash, _)| [&path[..slash], &path[..=slash]]);
        !self.is_empty() && directories.chain([path]).any(|prefix| self.matches(prefix))
    }

    /// The patterns that have no wildcard.
    pub fn literals(&self) -> impl Iterator<Item = &str> {
        self.written.iter().map(String::as_str).filter(|pattern| !pattern.contains(['*', '?', '[', '{']))
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = globset::Error;

    fn try_from(written: Vec<String>) -> Result<Self, Self::Error> {
        let globs = written
            .iter()
            .map(|pattern| Glob::new(pattern.trim_start_matches("./").trim_start_matches('/')))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(Self { written, compiled: GlobSet::new(globs)? })
    }
}

impl From<Patterns> for Vec<String> {
    fn from(patterns: Patterns) -> Self {
        patterns.written
    }
}
