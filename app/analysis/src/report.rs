//! What an analysis is asked, and what it answers.

use cmedic_tree::Tree;
use serde::{Deserialize, Serialize};

use crate::config::{Overrides, Policy};
use crate::finding::{Finding, Location, Severity};

/// What to analyse. Start from [`Request::new`] and set the fields that differ.
pub struct Request<'a> {
    pub head: &'a Tree,
    /// With a base, only what the head changes is reported.
    pub base: Option<Base<'a>>,
    /// The upstream commit that the head last merged. Its findings are marked as inherited.
    pub upstream: Option<&'a Tree>,
    /// The rules to run. Empty for all that the policy switches on.
    pub rules: Vec<String>,
    /// Keeps only findings whose location starts with one of these. Empty for all.
    pub paths: Vec<String>,
    pub overrides: Overrides,
    pub fixes: Fixes,
    /// The head will be the base of pull requests, so all that their reviews need of it is cached now.
    pub is_future_base: bool,
    pub progress: &'a (dyn Fn(Stage) + Sync),
}

impl<'a> Request<'a> {
    pub fn new(head: &'a Tree) -> Self {
        Self {
            head,
            base: None,
            upstream: None,
            rules: Vec::new(),
            paths: Vec::new(),
            overrides: Overrides::default(),
            fixes: Fixes::Usual,
            is_future_base: false,
            progress: &|_| {},
        }
    }
}

/// The branch that a pull request lands on.
#[derive(Clone, Copy)]
pub struct Base<'a> {
    pub tip: &'a Tree,
    pub merge_base: &'a Tree,
}

/// Which findings get a patch worked out and verified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixes {
    None,
    /// Every finding that is a pull request's own; of the rest, the warnings and errors.
    Usual,
    /// Every finding that has a safe patch. No other patch is tried beside them.
    Safe,
    All,
}

/// The part of the work that is starting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Merge,
    Evaluate,
    Rules,
    Base,
    Verify,
}

impl Stage {
    pub fn description(self) -> &'static str {
        match self {
            Self::Merge => "merging",
            Self::Evaluate => "evaluating CMake",
            Self::Rules => "reading sources and running rules",
            Self::Base => "analysing the base",
            Self::Verify => "verifying patches",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// The most severe first, then by location, in the head's lines.
    pub findings: Vec<Finding>,
    /// The base's findings that the change removes, in the base's lines.
    pub fixed: Vec<Finding>,
    pub incomplete: Vec<Gap>,
    pub unreached: Vec<Unreached>,
    pub configurations: Vec<ConfigurationReport>,
    /// The files in which the head conflicts with the base's tip. If there are any, the head was compared with the
    /// merge base instead.
    pub conflicts: Vec<String>,
    /// The base's policy where there is a base, else the head's.
    pub policy: Policy,
    pub timings: Vec<Timing>,
}

/// Something that could not be analysed. Findings that depend on it are withheld.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    pub message: String,
    pub location: Option<Location>,
    pub configurations: Vec<String>,
    /// The base has this gap too, so it does not fail the change.
    pub in_base: bool,
}

/// A changed CMake or C++ file that no configuration reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unreached {
    pub path: String,
    /// The definition, as `NAME=VALUE`, that would reach the file, if one option guards it.
    pub setting: Option<String>,
    /// The directory on the way to it that no `add_subdirectory` names.
    #[serde(default)]
    pub unlisted: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConfigurationReport {
    pub name: String,
    pub state: State,
    /// How many libraries and executables it builds.
    pub targets: usize,
}

/// How the evaluation of one configuration ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Complete,
    /// Part of it could not be evaluated: see [`Report::incomplete`].
    Incomplete,
    /// CMake itself would refuse it.
    Stopped,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timing {
    pub stage: Stage,
    pub seconds: f64,
}

/// A report in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Nothing at or above `fail_on`, and everything was analysed.
    Pass,
    /// Nothing fails, but changed files were not reached, a configuration stops, or there are gaps that the base had too.
    Partial,
    /// There is a gap that the base did not have.
    Unknown,
    /// There are findings at or above `fail_on`.
    Fail,
}

impl Report {
    pub fn verdict(&self) -> Verdict {
        if self.findings.iter().any(|finding| !finding.inherited && finding.severity >= self.policy.fail_on) {
            Verdict::Fail
        } else if self.incomplete.iter().any(|gap| !gap.in_base) {
            Verdict::Unknown
        } else if self.incomplete.is_empty() && self.unreached.is_empty() && self.stopped().next().is_none() {
            Verdict::Pass
        } else {
            Verdict::Partial
        }
    }

    /// The configurations that CMake would refuse, and of whose links nothing is known.
    pub fn stopped(&self) -> impl Iterator<Item = &ConfigurationReport> {
        self.configurations.iter().filter(|configuration| configuration.state == State::Stopped)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}
