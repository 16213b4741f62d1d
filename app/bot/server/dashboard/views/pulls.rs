//! A repository's pull requests, and one of them push by push.

use axum::response::Html;
use maud::{Markup, html};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::run::RunDetail;
use super::trend::sum;
use crate::server::dashboard::api::{NoQuery, View};
use crate::server::dashboard::request::Place;
use crate::server::dashboard::{Result, parts};
use crate::server::store::history::{Filter, FindingRow, Origin, PAGE, Page, PullRow, Repository, Status, TrackRow};
use crate::server::store::{RunState, TrackKind, TrackState};

const PUSHES: usize = 8;
const CHANGES_PER_PUSH: usize = 5;

/// A repository's pull requests, newest first.
#[derive(Serialize, JsonSchema)]
pub struct Pulls {
    #[serde(flatten)]
    page: Page<PullRow>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Query {
    state: Option<TrackState>,
    /// The `next` of the page before.
    after: Option<i64>,
}

impl View for Pulls {
    type At = Place;
    type Query = Query;

    async fn load(at: &Place, query: Query) -> Result<Self> {
        Ok(Self { page: at.history().pulls(&[at.repository.id], query.state, query.after, PAGE).await? })
    }

    fn page(&self, at: &Place) -> Html<String> {
        let states = [("", "All"), ("open", "Open"), ("merged", "Merged"), ("closed", "Closed")];
        let body = html! {
            div.heading { h1 { "Pull requests" } div.controls { (parts::switch(at.here(), "state", "State", &states)) } }
            @if self.page.items.is_empty() {
                (parts::empty("No pull requests", "Each is reviewed when it is opened, and again on every push."))
            } @else {
                ul.card.rows { @for pull in &self.page.items { (row(pull, None)) } }
            }
            (parts::pager(at.here(), &self.page))
        };
        at.frame("/pulls", "Pull requests", body)
    }
}

fn badge(state: TrackState) -> Markup {
    match state {
        TrackState::Open => parts::badge("note", "open"),
        TrackState::Merged => parts::badge("merged", "merged"),
        TrackState::Closed => parts::badge("", "closed"),
    }
}

pub fn row(pull: &PullRow, repository: Option<&Repository>) -> Markup {
    html! {
        li {
            (badge(pull.track.state))
            div {
                a.message href={ "/tracks/" (pull.track.id) } { (parts::track_name(&pull.track)) }
                p.meta { @if let Some(it) = repository { span { (it.name) } } span { (pull.track.author) } }
            }
            div.aside {
                @if let Some(at) = pull.updated_at { (parts::time(at)) }
                span.meta {
                    @if pull.open > 0 { span class=(if pull.errors > 0 { "worse" } else { "doubtful" }) { (parts::many(pull.open, "open finding")) } }
                    @if pull.fixed > 0 { span.better { (parts::number(pull.fixed)) " caught" } }
                    @if pull.ignored > 0 { span { (parts::number(pull.ignored)) " ignored" } }
                    @match pull.run_state {
                        Some(RunState::Analysed) => @if pull.open + pull.fixed + pull.ignored == 0 { span { "no findings" } },
                        Some(state) => (parts::run_badge(state)),
                        None => span { "not analysed" },
                    }
                }
            }
        }
    }
}

/// A pull request, or any other track, with its open findings and its latest runs.
#[derive(Serialize, JsonSchema)]
pub struct TrackView {
    #[serde(flatten)]
    track: TrackRow,
    open: i64,
    /// The most severe of them.
    findings: Vec<FindingRow>,
    /// Newest first. `next` is for the list of runs.
    runs: Page<RunDetail>,
}

impl View for TrackView {
    type At = Place;
    type Query = NoQuery;

    async fn load(at: &Place, _: NoQuery) -> Result<Self> {
        let (history, track, filter) =
            (at.history(), at.track.clone(), Filter { origin: Origin::All, ..Filter::default() });
        let (findings, totals, runs) = tokio::try_join!(
            history.findings(track.id, &filter, PAGE),
            history.totals(track.id),
            history.runs(track.id, None, PUSHES)
        )?;
        let mut items = Vec::new();
        for run in runs.items {
            items.push(RunDetail::load(at, run, items.is_empty(), CHANGES_PER_PUSH).await?);
        }
        let open = sum(&totals, Origin::All, |it| it.status == Status::Open);
        Ok(Self { track, open, findings: findings.items, runs: Page { items, next: runs.next } })
    }

    fn page(&self, at: &Place) -> Html<String> {
        let (track, name) = (&self.track, parts::track_name(&self.track));
        let is_analysed = self.runs.items.first().is_some_and(|it| it.run.state == RunState::Analysed);
        let body = html! {
            h1.sentence { (name) }
            @if track.kind == TrackKind::Pull {
                p.meta.lead {
                    (badge(track.state)) span { "by " (track.author) }
                    (parts::outward(at.web(format_args!("pull/{}", track.name)), html! { "See it on GitHub" }))
                }
            }
            section.card {
                header {
                    h2 { (parts::many(self.open, "open finding")) }
                    a href=(at.page("/findings").with("state", "all").with("origin", "all")) { "Search all its findings" }
                }
                @if !is_analysed { p.padded.muted { "Its latest commit has not been analysed." } }
                @if self.open > 0 { (parts::findings(&self.findings)) }
            }
            h2.section { "Pushes" }
            @for run in &self.runs.items { (run.draw(at)) }
            @if let Some(next) = &self.runs.next { p.pager { a.button.quiet href=(at.page("/runs").with("after", next)) { "Earlier pushes →" } } }
        };
        at.frame("/runs", &name, body)
    }
}
