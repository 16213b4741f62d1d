//! Everything that we write on GitHub. Text from a repository or a person gets in only through `markdown`.

mod check;
mod diagram;
mod finding;
mod inline;
mod markdown;
mod replies;
mod summary;

use cmedic_analysis::Finding;

pub use check::{FIX_BUTTON, cancelled};
pub use inline::{anchor_paths, review_body};
pub use markdown::Marker;
pub use replies::{Obstacle, Reply, cleanup_description, commit_message, request_of};

use super::store::{Outcome, Run};

/// A run of a change, ready to be told.
pub struct Story<'a> {
    pub run: &'a Run,
    pub outcome: &'a Outcome,
    /// Its page on the dashboard.
    pub link: Option<String>,
    /// Whether to offer to commit fixes.
    pub can_fix: bool,
}

impl Story<'_> {
    /// The findings for which the change answers.
    pub fn own(&self) -> impl Iterator<Item = &Finding> {
        self.outcome.report.findings.iter().filter(|finding| !finding.inherited)
    }
}

/// The name by which people refer to a finding.
pub fn short_name(fingerprint: &str) -> &str {
    fingerprint.get(..8).unwrap_or(fingerprint)
}
