//! One run: what was new and what was fixed, what could not be evaluated, and how long it took.

use axum::response::Html;
use cmedic_analysis::State;
use maud::{Markup, html};
use schemars::JsonSchema;
use serde::Serialize;

use crate::server::dashboard::api::{NoQuery, View};
use crate::server::dashboard::draw::charts;
use crate::server::dashboard::request::Place;
use crate::server::dashboard::{Result, parts};
use crate::server::store::history::{Change, Coverage, FindingRow, RunRow, TrackRow};
use crate::server::store::{RunState, TrackKind};

/// So many of each kind of thing are listed for a run.
const LISTED: usize = 20;

/// A run, with what it changed.
#[derive(Serialize, JsonSchema)]
pub struct RunView {
    #[serde(flatten)]
    run: RunDetail,
    track: TrackRow,
}

#[derive(Serialize, JsonSchema)]
pub struct RunDetail {
    #[serde(flatten)]
    pub run: RunRow,
    #[serde(flatten)]
    coverage: Coverage,
    /// The most severe of the findings that appeared in it.
    new_findings: Vec<FindingRow>,
    fixed_findings: Vec<FindingRow>,
    /// Whether it is the latest of its track.
    latest: bool,
}

impl View for RunView {
    type At = Place;
    type Query = NoQuery;

    async fn load(at: &Place, _: NoQuery) -> Result<Self> {
        let (history, track) = (at.history(), at.track.clone());
        let (mut found, latest) =
            tokio::try_join!(history.runs(track.id, Some(at.id + 1), 1), history.runs(track.id, None, 1))?;
        let run = found.items.pop().ok_or_else(|| at.viewer.not_found())?;
        let latest = latest.items.iter().all(|it| it.id == run.id);
        Ok(Self { run: RunDetail::load(at, run, latest, LISTED).await?, track })
    }

    fn page(&self, at: &Place) -> Html<String> {
        let title = format!("Run {}", at.id);
        at.frame("/runs", &title, html! { (at.heading(&title, &[], html! {})) (self.run.draw(at)) })
    }
}

impl RunDetail {
    pub(super) async fn load(at: &Place, run: RunRow, latest: bool, most: usize) -> Result<Self> {
        let history = at.history();
        let (analysed, new_findings, fixed_findings) = tokio::try_join!(
            history.analysed(at.track.id, Some(run.id)),
            history.changed_by(run.id, Change::Appeared, most),
            history.changed_by(run.id, Change::Fixed, most),
        )?;
        Ok(Self { run, coverage: analysed.map(|(_, it)| it).unwrap_or_default(), new_findings, fixed_findings, latest })
    }

    pub(super) fn draw(&self, at: &Place) -> Markup {
        let (run, removed) = (&self.run, &self.coverage.removed);
        let new = if run.baseline { "Already there" } else { "New" };
        html! {
            section.card.run {
                header {
                    div {
                        h2 { (at.commit(&run.head_sha)) " " (at.subject(&run.subject)) }
                        p.meta {
                            a href={ "/runs/" (run.id) } { (parts::time(run.happened_at)) }
                            @if !run.author.is_empty() { span { (run.author) } }
                            @if let Some(tag) = &run.tag { span.chip { (tag) } }
                            @if let (Some(name), Some(sha)) = (&run.base_ref, &run.base_sha) { span { "against " (name) " at " (at.commit(sha)) } }
                        }
                    }
                    (parts::run_badge(run.state))
                }
                @if let Some(error) = &run.error {
                    div.notice.bad.split {
                        p { strong { "The analysis failed: " } (parts::prose(error)) }
                        @if self.latest && at.can_retry(run) {
                            @if at.can_write() {
                                (at.viewer.form(&format!("/runs/{}/retry", run.id), html! { button { "Retry" } }))
                            } @else {
                                span.muted { "Someone with write access can retry it." }
                            }
                        }
                    }
                }
                (self.changes(at, new, "appeared", run.appeared, &self.new_findings))
                (self.changes(at, "Fixed", "fixed", run.fixed, &self.fixed_findings))
                @if !removed.is_empty() {
                    h3 { "Removes from the base " span.count { (removed.len()) } }
                    ul.plain { @for it in removed.iter().take(LISTED) { li { (parts::prose(&it.message)) " " span.rule.muted { (it.rule) } } } }
                }
                @if run.state == RunState::Analysed {
                    @if run.appeared + run.fixed == 0 { p.padded.muted { "No finding appeared, and none was fixed." } }
                    (self.gaps(at))
                    (self.timings())
                }
            }
        }
    }

    fn changes(&self, at: &Place, title: &str, change: &str, count: i64, listed: &[FindingRow]) -> Markup {
        let all = at
            .page("/findings")
            .with("state", "all")
            .with("origin", "all")
            .with("run", self.run.id)
            .with("change", change);
        html! {
            @if count > 0 {
                h3 { (title) " " span.count { (parts::number(count)) } @if count > listed.len() as i64 { a href=(all) { "Show all" } } }
                (parts::findings(listed))
            }
        }
    }

    fn gaps(&self, at: &Place) -> Markup {
        let Coverage { incomplete, unreached, conflicts, .. } = &self.coverage;
        let count = incomplete.len() + unreached.len();
        html! {
            @if !conflicts.is_empty() && at.track.kind != TrackKind::Branch {
                p.notice { "It conflicts with its base in " code { (conflicts[0]) } ", so it was compared with the merge base." }
            }
            @if count > 0 {
                h3 { "Not evaluated " span.count { (count) } }
                ul.plain {
                    @for gap in incomplete.iter().take(LISTED) {
                        li {
                            (parts::prose(&gap.message))
                            p.meta { @if let Some(it) = &gap.location { (at.line(Some(&self.run.head_sha), &it.path, it.line)) } (parts::chips(&gap.configurations)) }
                        }
                    }
                    @for file in unreached.iter().take(LISTED) {
                        li {
                            "No configuration reaches " code { (file.path) }
                            @if let Some(setting) = &file.setting { ", but one with " code { (setting) } " would" }
                            @else if let Some(directory) = &file.unlisted { ", as no " code { "add_subdirectory" } " names " code { (directory) } }
                        }
                    }
                    @if incomplete.len().max(unreached.len()) > LISTED { li { a href={ "/api/runs/" (self.run.id) } { "All of them, as JSON" } } }
                }
            }
        }
    }

    fn timings(&self) -> Markup {
        let timings = &self.coverage.timings;
        let classes: Vec<_> = timings.iter().map(|it| charts::colour(it.stage as usize)).collect();
        let shares: Vec<_> =
            classes.iter().zip(timings).map(|(class, it)| (class.as_str(), (it.seconds * 1e4) as i64)).collect();
        html! {
            div.foot {
                ul.pills {
                    @for it in &self.coverage.configurations {
                        @let (tone, words) = parts::health(it.state, 0);
                        @if it.state == State::Complete {
                            li.plain { strong { (it.name) } (parts::many(it.targets, "target")) " evaluated" }
                        } @else {
                            li class=(tone) { (parts::icon(tone)) strong { (it.name) } (words) }
                        }
                    }
                }
                (charts::bar(&shares, shares.iter().map(|(_, share)| share).sum()))
                p.legend {
                    @if let Some(seconds) = self.run.seconds { strong { (parts::duration(seconds)) " in all" } }
                    @for (class, it) in classes.iter().zip(timings) { span class={ "key " (class) } { (it.stage.description()) " " (parts::duration(it.seconds)) } }
                }
            }
        }
    }
}
