//! Reviews a pull request as it stands.

use anyhow::Result;
use cmedic_analysis::{Mode, Policy, Push};
use serde::{Deserialize, Serialize};

use super::{Address, Job, Scope, conversation, fix};
use crate::server::github::{self, PullRequest};
use crate::server::render::Story;
use crate::server::store::{Base, Outcome, Run, Track, TrackKind, TrackState};

#[derive(Clone, Serialize, Deserialize)]
pub struct Review {
    pub at: Address,
    pub number: u64,
}

pub struct Reviewed {
    pub pull: PullRequest,
    pub policy: Policy,
    pub run: Run,
    pub outcome: Outcome,
}

impl Review {
    pub(super) async fn run(&self, scope: &Scope<'_>) -> Result<()> {
        let Some((reviewed, said)) = attempt(scope, self.number, None).await? else { return Ok(()) };
        conversation::and_then(said, fix::unasked(scope, &reviewed)).await
    }
}

/// Makes sure that the present head has been analysed and the result published. With a `request` that has not been
/// served, it is analysed even if it was before. `None` if the pull request closed or moved on.
pub async fn review(scope: &Scope<'_>, number: u64, request: Option<&str>) -> Result<Option<Reviewed>> {
    let Some((reviewed, said)) = attempt(scope, number, request).await? else { return Ok(None) };
    // A request goes on, and leaves the comments to a job of their own.
    if said.is_err() {
        scope.enqueue(Job::Review(Review { at: scope.at, number })).await?;
    }
    Ok(Some(reviewed))
}

/// The same, with how the conversation's update went. The check run is complete either way.
async fn attempt(scope: &Scope<'_>, number: u64, request: Option<&str>) -> Result<Option<(Reviewed, Result<()>)>> {
    let pull = scope.github.pull(number).await?;
    let track = scope.store.save_track(scope.at.repository, &track(&pull)).await?;
    if !pull.is_open() {
        return scope.abandon(track).await.map(|()| None);
    }
    let mut run = current_run(scope, track, &pull, request).await?;
    scope.find_base(&mut run, &pull.base.branch).await?;
    let policy = scope.policy(run.base_sha.as_ref().unwrap_or(&pull.base.sha).as_str()).await?;
    let check = if policy.mode == Mode::Silent { None } else { scope.open_check(&run).await? };
    scope.analyse(&mut run, &policy).await?;

    let analysed = pull;
    let pull = scope.github.pull(number).await?;
    if !pull.is_open() || pull.head.sha != run.head_sha || pull.base.branch != analysed.base.branch {
        scope.abandon(track).await?;
        // The event that tells of the change may have been lost.
        return scope.enqueue(Job::Review(Review { at: scope.at, number })).await.map(|()| None);
    }
    let outcome = scope.store.outcome(&run).await?;
    let can_fix = policy.push != Push::Never && scope.writes_contents;
    let story = Story { run: &run, outcome: &outcome, link: scope.link(track), can_fix };
    let speaks = policy.mode == Mode::Review;
    let said = if speaks { conversation::update(scope, &pull, &story).await } else { Ok(()) };
    if said.as_ref().is_err_and(github::Error::is_limit) {
        return said.map(|()| None);
    }
    scope.publish(&run, check, &story.verdict()).await?;
    Ok(Some((Reviewed { pull, policy, run, outcome }, said)))
}

async fn current_run(scope: &Scope<'_>, track: i64, pull: &PullRequest, request: Option<&str>) -> Result<Run> {
    let (head, name) = (&pull.head.sha, &pull.base.branch);
    if let Some(run) = scope.store.reusable_run(track, head, name, request).await? {
        return Ok(run);
    }
    scope.abandon(track).await?;
    Ok(scope.store.start_run(track, head, Some(Base { name, commits: None }), request).await?)
}

fn track(pull: &PullRequest) -> Track {
    let state = match (pull.is_open(), pull.merged) {
        (true, _) => TrackState::Open,
        (_, true) => TrackState::Merged,
        _ => TrackState::Closed,
    };
    let (name, title, author) = (pull.number.to_string(), pull.title.clone(), pull.author().to_owned());
    Track { kind: TrackKind::Pull, name, title, author, state }
}
