//! What someone with write access can do. Each action checks its form, and then returns to the page that had it.

use axum::Form;
use axum::http::StatusCode;
use axum::response::Redirect;
use serde::Deserialize;

use super::request::Place;
use super::{Problem, Result};
use crate::server::jobs::{Address, Button, Errand, Job, Wish};
use crate::server::random_token;
use crate::server::store::history::{FindingRow, RunRow, Status};
use crate::server::store::{RunState, TrackKind, TrackState};

pub const LONGEST_REASON: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    proof: String,
    reason: String,
}

impl Place {
    /// Where jobs for the repository go, if it is on GitHub.
    fn address(&self) -> Option<Address> {
        Some(Address { installation: self.repository.installation_id?, repository: self.repository.id })
    }

    fn pull_number(&self) -> Option<u64> {
        self.track.name.parse().ok().filter(|_| self.track.kind == TrackKind::Pull)
    }

    fn is_live(&self) -> bool {
        self.address().is_some() && self.track.state == TrackState::Open
    }

    /// A fix goes onto an open pull request, or into a new one for the default branch.
    pub fn can_fix(&self, finding: &FindingRow) -> bool {
        let is_default = self.track.kind == TrackKind::Branch && self.track.name == self.repository.default_branch;
        self.is_live()
            && finding.status == Status::Open
            && !finding.inherited
            && (is_default || self.pull_number().is_some())
    }

    /// Whether a track's latest run can be tried again.
    pub fn can_retry(&self, latest: &RunRow) -> bool {
        self.is_live() && latest.state == RunState::Failed
    }

    fn admit(&self, fields: &Fields) -> Result<()> {
        let refusal =
            || self.viewer.problem(StatusCode::FORBIDDEN, "That takes write access", "Sign in as someone who has it.");
        self.can_write().then_some(()).ok_or_else(refusal)?;
        self.viewer.verify(&fields.proof)
    }

    fn too_late(&self) -> Problem {
        self.viewer.problem(
            StatusCode::CONFLICT,
            "That can no longer be done",
            "Go back, and reload the page to see why.",
        )
    }

    async fn send(&self, number: Option<u64>, request: String, wish: Wish) -> Result<()> {
        let errand = Errand { at: self.address().ok_or_else(|| self.too_late())?, number, request, wish };
        Ok(self.viewer.site.store.enqueue(Job::Errand(errand).entry()).await?)
    }

    /// A decision changes the verdict on each open pull request that has the finding.
    async fn recheck(&self, pulls: Vec<i64>) -> Result<Redirect> {
        for number in pulls {
            self.send(Some(number.cast_unsigned()), random_token(), Wish::Again(self.track.id)).await?;
        }
        Ok(Redirect::to(&format!("/findings/{}", self.id)))
    }

    async fn finding(&self) -> Result<FindingRow> {
        Ok(self.history().finding(self.repository.id, self.id).await?.row)
    }
}

pub(super) async fn ignore(at: Place, Form(fields): Form<Fields>) -> Result<Redirect> {
    at.admit(&fields)?;
    let (reason, viewer) = (fields.reason.trim(), &at.viewer);
    if !(1..=LONGEST_REASON).contains(&reason.chars().count()) {
        let advice = format!("Go back, and tell whoever meets it next why, in at most {LONGEST_REASON} characters.");
        return Err(viewer.problem(StatusCode::BAD_REQUEST, "Ignoring a finding takes a reason", advice));
    }
    let fingerprint = at.finding().await?.fingerprint;
    at.recheck(viewer.site.store.ignore(at.repository.id, &fingerprint, reason, &viewer.session.login).await?).await
}

pub(super) async fn reopen(at: Place, Form(fields): Form<Fields>) -> Result<Redirect> {
    at.admit(&fields)?;
    let (fingerprint, viewer) = (at.finding().await?.fingerprint, &at.viewer);
    at.recheck(viewer.site.store.reopen(at.repository.id, &fingerprint, &viewer.session.login).await?).await
}

pub(super) async fn fix(at: Place, Form(fields): Form<Fields>) -> Result<Redirect> {
    at.admit(&fields)?;
    if !at.can_fix(&at.finding().await?) {
        return Err(at.too_late());
    }
    let request = at.viewer.site.store.request_fix(at.id, &at.viewer.session.login).await?;
    at.send(at.pull_number(), format!("dashboard-{request}"), Wish::Fix(request)).await?;
    Ok(Redirect::to(&format!("/findings/{}", at.id)))
}

pub(super) async fn retry(at: Place, Form(fields): Form<Fields>) -> Result<Redirect> {
    at.admit(&fields)?;
    let latest = at.history().runs(at.track.id, None, 1).await?.items.pop();
    let run = latest.filter(|run| run.id == at.id && at.can_retry(run)).ok_or_else(|| at.too_late())?;
    let request = format!("retry-{}", run.id);
    match at.address().filter(|_| at.track.kind == TrackKind::Queue) {
        Some(address) => {
            let (head, actor) = (run.head_sha.try_into().map_err(anyhow::Error::msg)?, at.viewer.session.login.clone());
            let button = Button { at: address, head, run: Some(run.id), fix: false, actor, request };
            at.viewer.site.store.enqueue(Job::Button(button).entry()).await?;
        }
        None => at.send(at.pull_number(), request, Wish::Again(at.track.id)).await?,
    }
    Ok(Redirect::to(&at.page("/runs").with("retried", at.id).to_string()))
}
