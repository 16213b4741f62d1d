//! Analyses each push to a tracked branch, so that a finding has a commit where it appeared and one where it went.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Address, Scope};
use crate::server::github::Sha;
use crate::server::store::{Run, RunState, Track, TrackKind};

#[derive(Clone, Serialize, Deserialize)]
pub struct Branch {
    pub at: Address,
    pub name: String,
    /// `None` for whatever the tip is.
    pub commit: Option<Sha>,
}

impl Branch {
    /// Unlike a pull request's, no push supersedes another.
    pub(super) fn subject(&self) -> String {
        format!("{}:{}", self.name, self.commit.as_ref().map_or("", Sha::as_str))
    }

    pub(super) async fn run(&self, scope: &Scope<'_>) -> Result<()> {
        let default = &scope.github.repository.default_branch;
        let policy = scope.policy(default).await?;
        if self.name != *default && !policy.branches.matches(&self.name) {
            return Ok(());
        }
        let Some(tip) = scope.github.tip(&self.name).await? else {
            return Ok(scope.store.close_branch(scope.at.repository, &self.name).await?);
        };
        let commit = self.commit.as_ref().unwrap_or(&tip);
        let track = scope.store.save_track(scope.at.repository, &Track::new(TrackKind::Branch, &self.name)).await?;
        let mut run = match scope.store.latest_run(track).await? {
            Some(run) if run.head_sha == *commit => run,
            // An event that comes late must not turn the history back. A forced push may, but then it is the tip.
            Some(run) if *commit != tip && !follows(scope, commit, &run).await? => return Ok(()),
            latest => {
                // An earlier push whose job waits to be tried again keeps its place in the history.
                if let Some(mut unfinished) = latest.filter(|run| run.state == RunState::Running) {
                    scope.analyse(&mut unfinished, &policy).await?;
                    scope.store.mark_published(&unfinished).await?;
                }
                scope.store.start_run(track, commit, None, None).await?
            }
        };
        scope.analyse(&mut run, &policy).await?;
        Ok(scope.store.mark_published(&run).await?)
    }
}

async fn follows(scope: &Scope<'_>, commit: &Sha, run: &Run) -> Result<bool> {
    Ok(scope.github.merge_base(run.head_sha.as_str(), commit).await?.as_ref() == Some(&run.head_sha))
}
