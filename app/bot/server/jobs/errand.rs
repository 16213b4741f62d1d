//! What someone with write access asked for on the dashboard.

use anyhow::Result;
use cmedic_analysis::Mode;
use serde::{Deserialize, Serialize};

use super::cleanup::{self, Cleanup};
use super::review::review;
use super::{Address, Branch, Command, Order, Scope, fix};
use crate::server::render::Reply;
use crate::server::store::{RunState, WantedFix};

#[derive(Clone, Serialize, Deserialize)]
pub struct Errand {
    pub at: Address,
    /// The pull request that it concerns, if any.
    pub number: Option<u64>,
    /// Names the click.
    pub request: String,
    pub wish: Wish,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wish {
    /// Analyse this track's head again. A branch's is, only if its run failed.
    Again(i64),
    /// Answer this request for a fix.
    Fix(i64),
}

impl Errand {
    pub(super) async fn run(&self, scope: &Scope<'_>) -> Result<()> {
        match (&self.wish, self.number) {
            (Wish::Again(_), Some(number)) => review(scope, number, Some(&self.request)).await.map(drop),
            (Wish::Again(track), None) => self.retry(scope, *track).await,
            (Wish::Fix(request), _) => {
                let Some(wanted) = scope.store.wanted_fix(*request).await? else { return Ok(()) };
                let (answer, pull) = self.fix(scope, wanted).await?;
                Ok(scope.store.answer_fix(*request, &answer, pull.map(u64::cast_signed)).await?)
            }
        }
    }

    async fn retry(&self, scope: &Scope<'_>, track: i64) -> Result<()> {
        let Some(run) = scope.store.latest_run(track).await? else { return Ok(()) };
        if run.state == RunState::Failed {
            scope.store.start_run(track, &run.head_sha, None, Some(&self.request)).await?;
        }
        Branch { at: self.at, name: scope.store.track(track).await?.name, commit: Some(run.head_sha) }.run(scope).await
    }

    /// What came of it, and the pull request that has the fix.
    async fn fix(&self, scope: &Scope<'_>, wanted: WantedFix) -> Result<(String, Option<u64>)> {
        let policy = scope.policy(&scope.github.repository.default_branch).await?;
        if policy.mode == Mode::Silent {
            return Ok(("The App is in silent mode here, so it writes nothing to GitHub.".to_owned(), None));
        }
        let (request, fingerprints) = (self.request.clone(), [wanted.fingerprint]);
        let reply = match self.number {
            _ if !scope.github.can_write(&wanted.actor).await? => Reply::NeedsWriteAccess,
            Some(number) => {
                let order = Order::Fix { findings: fingerprints.to_vec(), head: None };
                let command = Command { at: self.at, number, on_pull: true, actor: wanted.actor, request, order };
                fix::asked(scope, &command, &fingerprints, None, true).await?
            }
            None => {
                let (asked, only) = ("on the dashboard".to_owned(), Some(fingerprints[0].as_str()));
                cleanup::run(
                    scope,
                    Cleanup { request: &request, asked, rule: &wanted.rule, paths: &[wanted.path], only },
                )
                .await?
            }
        };
        Ok(match reply {
            Reply::Opened(number) => ("A pull request with the fix was opened.".to_owned(), Some(number)),
            Reply::Committed { .. } => ("The fix was committed to the pull request.".to_owned(), self.number),
            Reply::Patch { obstacle, .. } => (format!("Nothing was committed, because {}.", obstacle.reason()), None),
            Reply::NothingToFix | Reply::NoSuchFinding(_) => {
                ("The latest commit has no checked patch for it.".to_owned(), None)
            }
            Reply::Failed(why) => (format!("The analysis failed: {why}"), None),
            other => (other.text(), None),
        })
    }
}
