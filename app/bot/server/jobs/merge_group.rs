//! Checks an entry of a merge queue against the one ahead of it. Two changes that pass alone can fail together.

use anyhow::Result;
use cmedic_analysis::Mode;
use serde::{Deserialize, Serialize};

use super::{Address, Scope};
use crate::server::github::Sha;
use crate::server::render::Story;
use crate::server::store::{Base, Track, TrackKind};

#[derive(Clone, Serialize, Deserialize)]
pub struct MergeGroup {
    pub at: Address,
    pub name: String,
    pub head: Sha,
    pub base: Sha,
    pub request: Option<String>,
}

impl MergeGroup {
    pub(super) async fn run(&self, scope: &Scope<'_>) -> Result<()> {
        let track = scope.store.save_track(scope.at.repository, &Track::new(TrackKind::Queue, &self.name)).await?;
        let (name, request) = (self.base.as_str(), self.request.as_deref());
        let mut run = match scope.store.reusable_run(track, &self.head, name, request).await? {
            Some(run) => run,
            None => {
                scope.abandon(track).await?;
                let base = Base { name, commits: Some((&self.base, &self.base)) };
                scope.store.start_run(track, &self.head, Some(base), request).await?
            }
        };
        let policy = scope.policy(name).await?;
        let check = if policy.mode == Mode::Silent { None } else { scope.open_check(&run).await? };
        scope.analyse(&mut run, &policy).await?;
        let outcome = scope.store.outcome(&run).await?;
        let story = Story { run: &run, outcome: &outcome, link: scope.link(track), can_fix: false };
        scope.publish(&run, check, &story.verdict()).await
    }
}
