//! One finding: its explanation, its source, its picture, its patch and its history.

use axum::response::Html;
use cmedic_analysis::{ChainKind, rules};
use maud::{Markup, html};
use schemars::JsonSchema;
use serde::Serialize;

use crate::server::dashboard::actions::LONGEST_REASON;
use crate::server::dashboard::api::{NoQuery, View};
use crate::server::dashboard::draw::graphs;
use crate::server::dashboard::request::Place;
use crate::server::dashboard::{Result, parts};
use crate::server::render::short_name;
use crate::server::store::history::{Event, Excerpt, FindingRecord, FixRequest, Sighting, Status, TrackRow};
use crate::server::store::{TrackKind, TrackState};

const MOST_AFFECTED: usize = 12;
const MOST_SCOPES: usize = 30;

/// A finding in full, with its history.
#[derive(Serialize, JsonSchema)]
pub struct FindingView {
    #[serde(flatten)]
    finding: FindingRecord,
    track: TrackRow,
    /// The latest hundred events, newest first.
    history: Vec<Event>,
    elsewhere: Vec<Sighting>,
    fix_request: Option<FixRequest>,
    /// Whether the branch has its target now.
    #[serde(skip)]
    has_target: bool,
}

impl View for FindingView {
    type At = Place;
    type Query = NoQuery;

    async fn load(at: &Place, _: NoQuery) -> Result<Self> {
        let (store, track) = (at.history(), at.track.clone());
        let finding = store.finding(at.repository.id, at.id).await?;
        let (history, elsewhere, fix_request, target) = tokio::try_join!(
            store.events(at.id),
            store.sightings(&track, &finding.row.fingerprint),
            store.fix_request(at.id),
            store.target(track.id, &finding.row.target),
        )?;
        Ok(Self { finding, track, history, elsewhere, fix_request, has_target: target.is_some() })
    }

    fn page(&self, at: &Place) -> Html<String> {
        let (row, detail, commit) = (&self.finding.row, &self.finding.detail, self.finding.commit.as_deref());
        let (links, scopes): (Vec<_>, Vec<_>) = detail.chains.iter().partition(|it| it.kind == ChainKind::Links);
        let scopes: Vec<_> = scopes.iter().map(|it| &it.steps[..it.steps.len().min(MOST_SCOPES)]).collect();
        let mut excerpts = self.finding.excerpts.iter();
        let body = html! {
            p.meta.lead { (parts::finding_badge(row)) a.rule href=(at.page("/findings").with("rule", &row.rule)) { (row.rule) } span.path { (short_name(&row.fingerprint)) } }
            h1.sentence { (parts::prose(&row.message)) }
            (self.notices(at))
            div.sided.right {
                div {
                    section.card {
                        p.padded.help { (parts::prose(&detail.help)) }
                        (excerpt(at.line(commit, &row.path, row.line), "The place to change", row.line.cast_unsigned(), excerpts.next()))
                        @for it in &detail.related {
                            (excerpt(at.line(commit, &it.spot.path, it.spot.line), &it.message, it.spot.line, excerpts.next()))
                        }
                    }
                    @if !links.is_empty() { section.card { header { h2 { "Link paths" } } (graphs::paths(&links)) } }
                    @if !scopes.is_empty() {
                        section.card { header { h2 { "Scopes" } } div.padded { (graphs::scopes(at, commit, &scopes)) } }
                    }
                    (self.patch())
                    section.card { header { h2 { "History" } } ol.timeline { @for it in &self.history { (event(at, it)) } } }
                }
                aside { (self.actions(at)) (self.facts(at)) }
            }
        };
        at.frame("/findings", &format!("{} {}", row.rule, short_name(&row.fingerprint)), body)
    }
}

impl FindingView {
    fn notices(&self, at: &Place) -> Markup {
        html! {
            @if let Some(reason) = &self.finding.reason { p.notice { strong { "Ignored: " } (reason) } }
            @if self.finding.row.unconfirmed { p.notice { "The latest run could not evaluate this part of the build, so this is neither confirmed nor fixed." } }
            @if let Some(request) = &self.fix_request {
                p.notice.good[request.pull.is_some()] role="status" {
                    (request.actor) " asked for a fix " (parts::time(request.at)) ". "
                    (parts::prose(request.answer.as_deref().unwrap_or("It is being made: reload the page in a moment.")))
                    @if let Some(number) = request.pull { " " (parts::outward(at.web(format_args!("pull/{number}")), html! { "See #" (number) })) }
                }
            }
        }
    }

    fn patch(&self) -> Markup {
        let row = &self.finding.row;
        html! {
            @if let Some(fix) = &self.finding.detail.fix {
                section.card {
                    header {
                        h2 { "Patch: " (parts::prose(&fix.title)) }
                        a.button.quiet href={ "/findings/" (row.id) "/patch" } { (parts::icon("download")) "Download" }
                    }
                    (diff(&fix.patch))
                    p.remark {
                        "With it applied, the finding is gone and nothing new appears. "
                        @if fix.safe { "The build model proves it." } @else { "It rests on a reading of the C++, so let a build confirm it." }
                    }
                }
            } @else if row.status == Status::Open && row.severity == "note" && self.track.kind == TrackKind::Branch {
                section.card {
                    header { h2 { "Patch" } }
                    p.padded.muted { "A note's patch is worked out on request: " code { "cmedic check --format diff --rule " (row.rule) } }
                }
            }
        }
    }

    fn actions(&self, at: &Place) -> Markup {
        let (row, viewer) = (&self.finding.row, &at.viewer);
        let is_branch = self.track.kind == TrackKind::Branch;
        let may_have_fix = self.finding.detail.fix.is_some() || is_branch && row.severity == "note";
        let is_proposed = self.fix_request.as_ref().is_some_and(|it| it.pull.is_some());
        let label = match (is_branch, is_proposed) {
            (true, false) => "Open a fix pull request",
            (true, true) => "Open another pull request",
            (false, _) => "Commit the fix",
        };
        let action = |name: &str| format!("/findings/{}/{name}", row.id);
        html! {
            @if at.can_write() && row.status != Status::Fixed {
                section.card.padded.actions aria-label="Actions" {
                    @if at.can_fix(row) && may_have_fix {
                        (viewer.form(&action("fix"), html! { button.quiet[is_proposed] { (label) } }))
                    }
                    @if row.status == Status::Ignored {
                        (viewer.form(&action("reopen"), html! { button.quiet { "Reopen" } }))
                    } @else {
                        (viewer.form(&action("ignore"), html! {
                            label { "Reason to ignore it" input name="reason" required maxlength=(LONGEST_REASON) placeholder="Needed on Darwin"; }
                            button.quiet { "Ignore" }
                        }))
                    }
                }
            }
        }
    }

    fn facts(&self, at: &Place) -> Markup {
        let (row, affected) = (&self.finding.row, &self.finding.detail.affected);
        html! {
            dl.card.padded.facts {
                dt { "Seen on" } dd { (parts::track(&self.track)) @if row.inherited { ", and inherited from upstream" } }
                @if !row.configurations.is_empty() { dt { "Configurations" } dd { (parts::chips(&row.configurations)) } }
                @if !row.target.is_empty() {
                    dt { "Target" }
                    dd.path { (parts::outward(self.has_target.then(|| at.target(&row.target).to_string()), html! { (row.target) })) }
                }
                @if !affected.is_empty() {
                    dt { "Also affects" }
                    @for name in affected.iter().take(MOST_AFFECTED) { dd.path { (name) } }
                    @if affected.len() > MOST_AFFECTED { dd.muted { "and " (affected.len() - MOST_AFFECTED) " more" } }
                }
                @if !self.elsewhere.is_empty() {
                    dt { "Also seen on" }
                    @for it in &self.elsewhere {
                        dd {
                            a href={ "/findings/" (it.finding_id) } { (parts::track_name(&it.track)) }
                            span.muted { ", " @if it.track.state == TrackState::Merged && it.status != Status::Fixed { "merged with it" } @else { (parts::status(it.status)) } }
                        }
                    }
                }
                @if let Ok(rule) = rules::find(&row.rule) {
                    dt { "The rule" }
                    dd { "Finds " (parts::prose(rule.summary)) ". " code { "cmedic rules " (rule.id) } " explains it." }
                }
            }
        }
    }
}

fn excerpt(place: Markup, message: &str, line: u32, excerpt: Option<&Excerpt>) -> Markup {
    html! {
        figure.excerpt {
            figcaption { (place) span { (parts::prose(message)) } }
            @if let Some(it) = excerpt.filter(|it| !it.line.concat().is_empty()) {
                pre.source tabindex="0" {
                    @for (text, number) in it.before.iter().zip(line.saturating_sub(it.before.len() as u32)..) { span data-line=(number) { (text) "\n" } }
                    span.here data-line=(line) { (it.line[0]) mark { (it.line[1]) } (it.line[2]) "\n" }
                    @for (text, number) in it.after.iter().zip(line + 1..) { span data-line=(number) { (text) "\n" } }
                }
            }
        }
    }
}

fn diff(patch: &str) -> Markup {
    let class = |line: &str| match line.as_bytes().first() {
        Some(b'+') => "added",
        Some(b'-') => "removed",
        Some(b' ') => "",
        _ => "title",
    };
    html! {
        @for file in patch.split("\ndiff --git ") {
            @let (header, hunks) = file.split_at(file.find("\n@@").map_or(0, |end| end + 1));
            figure.excerpt {
                figcaption { span.path { (header.lines().last().unwrap_or_default().trim_start_matches("+++ b/")) } }
                pre.source.diff tabindex="0" { @for line in hunks.lines() { span class=(class(line)) { (line) "\n" } } }
            }
        }
    }
}

fn event(at: &Place, event: &Event) -> Markup {
    let title = match event.kind.as_str() {
        "appeared" if event.baseline => "Already there",
        "appeared" => "Appeared",
        "fixed" => "Fixed",
        "ignored" => "Ignored",
        _ => "Reopened",
    };
    let range = event.previous_commit.as_ref().zip(event.commit.as_ref());
    html! {
        li class=(event.kind) {
            p {
                strong { (title) }
                @if let Some(sha) = &event.commit { " in " (at.commit(sha)) " " (at.subject(event.subject.as_deref().unwrap_or_default())) }
                @if let Some(actor) = &event.actor { " by " (actor) }
                @if let Some(reason) = &event.reason { ": " (reason) }
            }
            p.meta {
                (parts::time(event.at))
                @if let Some(author) = &event.author { span { (author) } }
                @if let Some(tag) = &event.tag { span.chip { (tag) } }
                @if let Some(run) = event.run_id { a href={ "/runs/" (run) } { "The run" } }
                @if let Some(url) = range.and_then(|(from, to)| at.web(format_args!("compare/{from}...{to}"))) { a href=(url) { "All changes since the run before" } }
            }
        }
    }
}
