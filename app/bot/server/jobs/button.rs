//! Routes a click on a check run to its pull request. For a fork's, GitHub's event does not say which that is.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Address, Command, Job, MergeGroup, Order, Scope};
use crate::server::github::Sha;
use crate::server::store::TrackKind;

#[derive(Clone, Serialize, Deserialize)]
pub struct Button {
    pub at: Address,
    pub head: Sha,
    /// Absent when a whole suite is run again.
    pub run: Option<i64>,
    /// "Apply fixes", and not "Re-run".
    pub fix: bool,
    pub actor: String,
    pub request: String,
}

impl Button {
    pub(super) async fn run(&self, scope: &Scope<'_>) -> Result<()> {
        for run in scope.store.runs_on(scope.at.repository, &self.head, self.run).await? {
            let (at, track) = (scope.at, scope.store.track(run.track_id).await?);
            let request = format!("{}-{}", self.request, run.track_id);
            match (track.kind, run.base_sha) {
                (TrackKind::Pull, _) => {
                    let fix = Order::Fix { findings: Vec::new(), head: Some(run.head_sha) };
                    let (order, actor) = (if self.fix { fix } else { Order::Recheck }, self.actor.clone());
                    let command = Command { at, number: track.name.parse()?, on_pull: true, actor, request, order };
                    scope.enqueue(Job::Command(command)).await?;
                }
                (TrackKind::Queue, Some(base)) if scope.github.can_write(&self.actor).await? => {
                    let group = MergeGroup { at, name: track.name, head: run.head_sha, base, request: Some(request) };
                    scope.enqueue(Job::MergeGroup(group)).await?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
