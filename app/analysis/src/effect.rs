//! What rules produce. Base and head are compared effect by effect, and only then are effects grouped into findings.

use serde::{Deserialize, Serialize};

use crate::finding::{Chain, Location, Severity};
use crate::patch::Edit;

/// Something that goes wrong for one target and subject, in each of some configurations.
///
/// Two trees have the same effect when rule, `target`, `subject`, `detail` and configuration are equal, so none of
/// them may hold a line number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub target: String,
    pub subject: String,
    /// Tells apart effects that agree in target and subject, such as one variable misread in two files.
    pub detail: String,
    /// Empty for a rule that reads no model.
    pub configurations: Vec<String>,
    /// Effects with the same cause become one finding, whose fingerprint is made from it. If it is empty, the cause
    /// is the target, subject and detail.
    pub cause: String,
    /// The effect that speaks for its cause is one whose place the change wrote, and then the one of lowest rank.
    pub rank: u32,
    /// The word to change.
    pub location: Location,
    /// Other words that could be to blame. One of them becomes the location if the change wrote it and not that.
    pub suspects: Vec<Location>,
    pub message: String,
    pub help: String,
    pub related: Vec<(Location, String)>,
    pub chains: Vec<Chain>,
    /// A check of a whole tree does not report it, and only a change that brings it in hears of it.
    pub is_tentative: bool,
    /// The most that this effect deserves, whatever its rule's severity.
    pub at_most: Option<Severity>,
    /// A finding that explains this one away takes on its severity, up to this. `None` passes nothing on.
    pub passes_on: Option<Severity>,
    /// The findings of later rules that are only symptoms of this. One at the same location always is.
    pub explains: Vec<Symptom>,
    /// Patches that were cheap to work out while checking, smallest first. See [`prepared`](crate::rules::prepared).
    pub proposals: Vec<Proposal>,
}

/// Target, subject, detail and configuration.
pub(crate) type Key<'a> = (&'a str, &'a str, &'a str, &'a str);

impl Effect {
    pub fn new(target: &str, subject: &str, configuration: &str, location: Location, message: String) -> Self {
        let (target, subject, configurations) = (target.into(), subject.into(), vec![configuration.into()]);
        Self { target, subject, configurations, location, message, ..Self::default() }
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = Key<'_>> {
        let configurations = self.configurations.iter().map(String::as_str);
        let configurations = configurations.chain(self.configurations.is_empty().then_some(""));
        configurations.map(|configuration| (&*self.target, &*self.subject, &*self.detail, configuration))
    }

    pub(crate) fn places(&self) -> impl Iterator<Item = &Location> {
        [&self.location].into_iter().chain(&self.suspects).chain(self.related.iter().map(|(place, _)| place))
    }
}

/// Picks out findings of another rule, in the configurations of the effect that explains them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symptom {
    pub rule: String,
    pub about: About,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum About {
    Anything,
    Target(String),
    Subject(String),
    /// A finding whose location, or a related one, starts on this line of this file.
    Line(String, u32),
}

impl Symptom {
    pub fn new(rule: &str, about: About) -> Self {
        Self { rule: rule.to_owned(), about }
    }
}

/// A patch that has yet to be verified.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// What it does, in the imperative: "link `Core`".
    pub title: String,
    /// It rests on the build model alone, and on no inference about C++.
    pub safe: bool,
    pub edits: Vec<Edit>,
    /// What it does to the link graph, so that later proposals can be screened against it, and failures blamed on it.
    pub links: Vec<LinkChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkChange {
    pub target: String,
    pub library: String,
    pub action: LinkAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LinkAction {
    Remove,
    /// Consumers get the library too if the target is a static library.
    AddPrivate,
    AddPublic,
}

impl LinkChange {
    pub fn new(action: LinkAction, target: &str, library: &str) -> Self {
        Self { target: target.to_owned(), library: library.to_owned(), action }
    }
}
