//! The rules. Each is one file with its explanation, its check and its fix, and one line in [`ALL`].

mod configure_error;
mod duplicate_runtime;
mod forbidden_link;
mod generated_header_race;
mod incomplete_backend;
mod leaked_variable;
mod link_cycle;
mod lost_variable;
mod missing_link;
mod non_native_tool;
mod passthrough_attribute;
mod shadowed_cache;
mod undefined_variable;
mod unknown_target;
mod unused_link;

use crate::causes::Cause;
use crate::compare::Past;
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::finding::Severity;
use crate::links::Draft;
use crate::snapshot::Snapshot;
use crate::spelling;

/// In order of precedence: where several rules show one cause, the first that is switched on reports it.
#[rustfmt::skip]
pub static ALL: &[&Rule] = &[
    &forbidden_link::RULE,
    &unknown_target::RULE,
    &link_cycle::RULE,
    &lost_variable::RULE,
    &undefined_variable::RULE,
    &leaked_variable::RULE,
    &shadowed_cache::RULE,
    &non_native_tool::RULE,
    &unused_link::RULE,
    &duplicate_runtime::RULE,
    &missing_link::RULE,
    &generated_header_race::RULE,
    &configure_error::RULE,
    &incomplete_backend::RULE,
    &passthrough_attribute::RULE,
];

pub struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    /// What it finds, as a phrase in lower case with no full stop.
    pub summary: &'static str,
    /// Markdown, for `cmedic rules ID` and the rule's page.
    pub explanation: &'static str,
    pub(crate) family: Family,
    /// The files that it reads, apart from those that the models read. Its effects are reused for a tree in which
    /// neither changed.
    pub(crate) reads: fn(&str) -> bool,
    /// Later rules that run even when they are not reported, since their findings raise this one's severity.
    pub(crate) consults: &'static [&'static str],
    /// Must give the same effects in the same order for the same input.
    pub(crate) check: fn(&Snapshot) -> Result<Vec<Effect>, Error>,
    /// Given the base and the head, says whether to report an effect that is new, and adds what they show to it.
    pub(crate) confirm: fn(&mut Past, &Snapshot, &mut Effect) -> Result<bool, Error>,
    /// Adds to the effect that speaks for a reported finding what is too costly to work out for every effect.
    pub(crate) describe: fn(&Snapshot, &mut Effect) -> Result<(), Error>,
    /// Alternative patches, best first. The first that verifies is offered.
    pub(crate) fix: fn(&Draft, &Cause) -> Result<Vec<Proposal>, Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Reads the graph of targets, so it is withheld where CMake would stop.
    Graph,
    /// Reads how the scripts ran, so it also speaks where CMake would stop.
    Scripts,
    /// Reads no model.
    Files,
}

impl Rule {
    /// For `..Rule::DEFAULT`: a graph rule that may read any file, and whose effects carry their own proposals.
    pub const DEFAULT: Self = Self {
        id: "",
        severity: Severity::Error,
        summary: "",
        explanation: "",
        family: Family::Graph,
        reads: |_| true,
        consults: &[],
        check: |_| Ok(Vec::new()),
        confirm: |_, _, _| Ok(true),
        describe: |_, _| Ok(()),
        fix: prepared,
    };

    pub(crate) fn needs_index(&self) -> bool {
        self.family == Family::Graph && (self.reads)("source.cpp")
    }

    /// The rule's page of the manual, in Markdown.
    pub fn page(&self) -> String {
        let Self { id, summary, severity, explanation, .. } = self;
        format!("# {id}\n\nFinds {summary}. Default severity: {severity}.\n\n{}\n", explanation.trim())
    }
}

pub(crate) fn need_models(rules: &[&Rule]) -> bool {
    rules.iter().any(|rule| rule.family != Family::Files)
}

/// The fix of a rule whose check fills [`Effect::proposals`].
pub fn prepared(_: &Draft, cause: &Cause) -> Result<Vec<Proposal>, Error> {
    Ok(cause.lead.proposals.clone())
}

pub fn find(id: &str) -> Result<&'static Rule, Error> {
    ALL.iter().copied().find(|rule| rule.id == id).ok_or_else(|| {
        Error::Request(format!("no rule is called `{id}`{}", spelling::suggestion(id, ALL.iter().map(|rule| rule.id))))
    })
}
