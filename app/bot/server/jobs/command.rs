//! Carries out a person's order, if they may give it, and answers once.

use anyhow::Result;
use cmedic_analysis::Mode;
use serde::{Deserialize, Serialize};

use super::conversation::unless_refused;
use super::review::review;
use super::{Address, Job, Order, Scope, cleanup, fix};
use crate::server::render::{Marker, Reply};

/// A shorter name would too easily be a word that happens to fit a finding.
const SHORTEST_NAME: usize = 6;

#[derive(Clone, Serialize, Deserialize)]
pub struct Command {
    pub at: Address,
    pub number: u64,
    pub on_pull: bool,
    pub actor: String,
    /// Names the comment or the click.
    pub request: String,
    pub order: Order,
}

impl Command {
    pub(super) async fn run(&self, scope: &Scope<'_>) -> Result<()> {
        let pull = if self.on_pull { Some(scope.github.pull(self.number).await?) } else { None };
        let base = pull.as_ref().map_or(&scope.github.repository.default_branch, |pull| &pull.base.branch);
        let mode = scope.policy(base).await?.mode;
        if mode == Mode::Silent {
            return Ok(());
        }
        let said = scope.github.comments(self.number).await?;
        let has_said = |marker: &Marker| said.iter().any(|comment| marker.starts(&comment.body));
        if has_said(&Marker::reply(&self.request)) {
            return Ok(());
        }

        let writes = scope.github.can_write(&self.actor).await?;
        let trusted = writes || pull.as_ref().is_some_and(|pull| pull.author() == self.actor);
        let reply = match (&self.order, &pull) {
            (Order::Help, _) => Reply::Help,
            (Order::Unknown, _) => Reply::Unknown,
            (Order::Ignore { .. } | Order::Cleanup { .. }, _) if !writes => Reply::NeedsWriteAccess,
            (Order::Ignore { finding, reason }, _) => self.ignore(scope, finding, reason).await?,
            (Order::Cleanup { rule, paths }, _) => {
                let asked = format!("in #{}", self.number);
                cleanup::run(scope, cleanup::Cleanup { request: &self.request, asked, rule, paths, only: None }).await?
            }
            (_, None) => Reply::OnlyOnPullRequests,
            _ if !trusted => Reply::NeedsAuthorOrWriteAccess,
            (_, Some(pull)) if !pull.is_open() => Reply::Closed,
            (Order::Fix { findings, head }, _) => fix::asked(scope, self, findings, head.as_ref(), writes).await?,
            // The new check run is the answer.
            (Order::Recheck, _) => return review(scope, self.number, Some(&self.request)).await.map(drop),
        };
        // The commit and its check run are answer enough where comments are not wanted.
        if mode == Mode::Check && matches!(reply, Reply::Committed { .. }) {
            return Ok(());
        }
        // A stranger is answered once on each page, so that none can make us flood it.
        let marker = Marker::reply(&if trusted { self.request.clone() } else { format!("stranger-{}", self.actor) });
        if !has_said(&marker) {
            unless_refused(scope.github.comment(self.number, &marker.above(&reply.text())).await)?;
        }
        Ok(())
    }

    async fn ignore(&self, scope: &Scope<'_>, name: &str, reason: &str) -> Result<Reply> {
        let candidates = scope.store.fingerprints(scope.at.repository, name).await?;
        let [fingerprint] = &candidates[..] else { return Ok(Reply::NoSuchFinding(name.to_owned())) };
        if !names(name, fingerprint) {
            return Ok(Reply::NoSuchFinding(name.to_owned()));
        }
        if reason.is_empty() {
            return Ok(Reply::NeedsReason);
        }
        // A check run's annotations cannot be taken back, so each pull request that has the finding takes a new one.
        let pulls = scope.store.ignore(scope.at.repository, fingerprint, reason, &self.actor).await?;
        for number in pulls.into_iter().map(i64::cast_unsigned).filter(|number| *number != self.number) {
            let request = format!("{}-{number}", self.request);
            let recheck = Self { number, on_pull: true, request, order: Order::Recheck, ..self.clone() };
            scope.enqueue(Job::Command(recheck)).await?;
        }
        if self.on_pull {
            review(scope, self.number, Some(&self.request)).await?;
        }
        Ok(Reply::Ignored(fingerprint.clone()))
    }
}

/// Whether what a person typed names this finding.
pub fn names(typed: &str, fingerprint: &str) -> bool {
    typed.len() >= SHORTEST_NAME && fingerprint.starts_with(typed)
}
