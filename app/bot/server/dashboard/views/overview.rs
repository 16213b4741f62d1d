//! A branch at a glance: whether it is getting healthier, what to fix first, and which rules earn their keep.

use std::collections::BTreeSet;

use axum::response::Html;
use maud::{Markup, html};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::trend::{Health, Open, Trend, sum};
use crate::server::dashboard::Result;
use crate::server::dashboard::api::View;
use crate::server::dashboard::draw::charts;
use crate::server::dashboard::parts::{self, number};
use crate::server::dashboard::request::Place;
use crate::server::store::RunState;
use crate::server::store::history::{Filter, FindingRow, Hotspot, Origin, Repository, RunRow, Status, Total};

const URGENT: usize = 5;
const LONGEST_PERIOD: u32 = 36_500;

/// A branch's health, now and over time.
#[derive(Serialize, JsonSchema)]
pub struct Overview {
    repository: Repository,
    branches: Vec<String>,
    latest_run: Option<RunRow>,
    configurations: Vec<Health>,
    open: Open,
    trend: Trend,
    /// The findings that pull requests brought and fixed again, in the period.
    caught_before_merge: i64,
    /// From first seen to fixed, over the period's latest 500 fixes.
    median_seconds_to_fix: Option<f64>,
    /// The most severe open findings.
    urgent: Vec<FindingRow>,
    rules: Vec<RuleFate>,
    directories: Vec<Hotspot>,
    targets: Vec<Hotspot>,
}

/// What has become of a rule's findings, over all time.
#[derive(Serialize, JsonSchema)]
struct RuleFate {
    rule: String,
    /// Fixed in a pull request.
    caught: i64,
    /// Fixed on the branch.
    fixed: i64,
    ignored: i64,
    open: i64,
}

#[derive(Deserialize, JsonSchema)]
pub struct Query {
    #[serde(default)]
    origin: Origin,
    /// The period, in days up to today. Without it, all time.
    days: Option<u32>,
}

impl View for Overview {
    type At = Place;
    type Query = Query;

    async fn load(at: &Place, Query { origin, days }: Query) -> Result<Self> {
        if days.is_some_and(|days| !(1..=LONGEST_PERIOD).contains(&days)) {
            return Err(at.viewer.bad_query(format_args!("`days` must be from 1 to {LONGEST_PERIOD}")));
        }
        let (history, track, filter) = (at.history(), at.track.id, Filter { origin, ..Filter::default() });
        let over_time = async {
            let totals = history.totals(track).await?;
            let trend = Trend::load(history, track, origin, &totals, days).await?;
            let (catches, time) = tokio::try_join!(
                history.catches(&at.track, origin, trend.since),
                history.time_to_fix(track, origin, trend.since)
            )?;
            Result::Ok((totals, trend, catches, time))
        };
        let now = async {
            let (hotspots, urgent) = (history.hotspots(track, origin), history.findings(track, &filter, URGENT));
            Ok(tokio::try_join!(hotspots, urgent, history.runs(track, None, 1), history.branches(at.repository.id))?)
        };
        let ((totals, trend, catches, median_seconds_to_fix), (hotspots, urgent, mut runs, branches), configurations) =
            tokio::try_join!(over_time, now, Health::load(history, track))?;
        let (targets, directories) = hotspots.into_iter().partition(|it| it.is_target);
        Ok(Self {
            repository: at.repository.clone(),
            branches,
            latest_run: runs.items.pop(),
            configurations,
            open: Open::new(&totals, origin),
            trend,
            caught_before_merge: catches.iter().map(|(_, _, in_period)| in_period).sum(),
            median_seconds_to_fix,
            urgent: urgent.items,
            rules: fates(&totals, origin, &catches),
            directories,
            targets,
        })
    }

    fn page(&self, at: &Place) -> Html<String> {
        let periods = [("", "All time"), ("365", "Year"), ("90", "90 days"), ("30", "30 days")];
        let controls = html! { (parts::origins(at.here())) (parts::switch(at.here(), "days", "Period", &periods)) };
        let body = html! {
            (at.heading("Overview", &self.branches, controls))
            @if let Some(run) = &self.latest_run {
                p.meta.lead {
                    span { a href={ "/runs/" (run.id) } { "Latest run" } " " (parts::time(run.happened_at)) }
                    span { (at.commit(&run.head_sha)) " " (at.subject(&run.subject)) }
                    @if self.open.inherited > 0 && at.here().get("origin").is_empty() {
                        a href=(at.here().with("origin", "inherited")) { (number(self.open.inherited)) " more inherited from upstream" }
                    }
                }
                @if run.state == RunState::Failed { p.notice.bad { "The latest run failed, so this is out of date: " (parts::prose(run.error.as_deref().unwrap_or_default())) } }
            }
            @if self.configurations.is_empty() {
                (parts::empty("This branch has not been analysed yet", "Each push to it is, and `cmedic backfill` can add its past."))
            } @else {
                (self.figures(at))
                (self.health(at))
                (self.charts(at))
                section.card {
                    header { h2 { "Fix these first" } a href=(at.page("/findings")) { "All open findings" } }
                    @if self.urgent.is_empty() { p.padded.muted { "Nothing is open." } } @else { (parts::findings(&self.urgent)) }
                }
                @if !self.rules.is_empty() { (self.fates(at)) }
                @if self.open.all > 0 {
                    div.pair {
                        (hotspots("Directories with most findings", &self.directories, |name| at.page("/findings").with("path", format!("{name}/")).to_string()))
                        (hotspots("Targets with most findings", &self.targets, |name| at.page("/findings").with("target", name).to_string()))
                    }
                }
            }
        };
        at.frame("", "Overview", body)
    }
}

fn fates(totals: &[Total], origin: Origin, catches: &[(String, i64, i64)]) -> Vec<RuleFate> {
    let names: BTreeSet<_> = totals.iter().map(|it| &it.rule).chain(catches.iter().map(|(rule, ..)| rule)).collect();
    let fate = |rule: &String| {
        let of = |status| sum(totals, origin, |it| it.rule == *rule && it.status == status);
        let caught = catches.iter().find(|(it, ..)| it == rule).map_or(0, |(_, ever, _)| *ever);
        RuleFate {
            rule: rule.clone(),
            caught,
            fixed: of(Status::Fixed),
            ignored: of(Status::Ignored),
            open: of(Status::Open),
        }
    };
    let mut fates: Vec<_> = names.into_iter().map(fate).filter(|it| it.all() > 0).collect();
    fates.sort_by_key(|it| -it.all());
    fates
}

impl RuleFate {
    fn all(&self) -> i64 {
        self.caught + self.fixed + self.ignored + self.open
    }
}

impl Overview {
    fn figures(&self, at: &Place) -> Markup {
        let [introduced, fixed] = [&self.trend.introduced, &self.trend.fixed].map(|values| number(values.iter().sum()));
        html! {
            dl.figures {
                div.card {
                    dt { "Open findings" }
                    dd.figure { a href=(at.page("/findings")) { (number(self.open.all)) } }
                    dd.meta {
                        @for (severity, count) in self.open.by_severity() {
                            a class={ "key " (severity) } href=(at.page("/findings").with("severity", severity)) { (parts::many(count, severity)) }
                        }
                    }
                }
                div.card {
                    dt { "Introduced / fixed" }
                    dd.figure { (introduced) span.muted { " / " } (fixed) }
                    dd.meta { span { (self.trend.balance()) " since " (self.trend.since.format("%-d %b %Y")) } }
                }
                div.card {
                    dt { "Caught before merge" }
                    @if self.repository.id > 0 {
                        dd.figure { (number(self.caught_before_merge)) }
                        dd.meta { "fixed within their pull requests" }
                    } @else {
                        dd.figure.muted { "–" }
                        dd.meta { "counted once the App reviews it" }
                    }
                }
                div.card {
                    dt { "Time to fix" }
                    @match self.median_seconds_to_fix {
                        Some(seconds) => { dd.figure { (parts::duration(seconds)) } dd.meta { "median, from first seen" } },
                        None => { dd.figure.muted { "–" } dd.meta { "nothing was fixed in this period" } },
                    }
                }
            }
        }
    }

    fn health(&self, at: &Place) -> Markup {
        html! {
            ul.card.health aria-label="Configurations" {
                @for it in &self.configurations {
                    @let (tone, words) = parts::health(it.state, it.errors);
                    li class=(tone) {
                        (parts::icon(tone))
                        a href=(at.page("/findings").with("configuration", &it.name).with("origin", "all")) { (it.name) }
                        span.meta { (words) " · " (parts::many(it.targets, "target")) }
                    }
                }
            }
        }
    }

    fn charts(&self, at: &Place) -> Markup {
        html! {
            div.pair.uneven {
                section.card {
                    header { h2 { "Open findings by rule" } }
                    (charts::open(&self.trend))
                    p.legend {
                        @for (index, series) in self.trend.rules.iter().enumerate() {
                            a class={ "key " (charts::colour(index)) } href=(at.page("/findings").with("rule", &series.rule)) {
                                (series.rule) " " strong { (number(series.open.last().copied().unwrap_or_default())) }
                            }
                        }
                    }
                }
                section.card {
                    header { h2 { "Introduced against fixed" } }
                    (charts::flow(&self.trend))
                    p.legend { span.key.introduced { "introduced" } span.key.fixed { "fixed" } }
                }
            }
        }
    }

    fn fates(&self, at: &Place) -> Markup {
        html! {
            section.card {
                header { h2 { "What became of each rule's findings" } span.meta { "A rule that is mostly ignored or left is noise here" } }
                div.scroll tabindex="0" role="group" aria-label="Rules" { table {
                    thead { tr {
                        th { "Rule" } th.count { "Findings" } th.wide { span.hidden { "Shares" } }
                        @for (class, name) in [("caught", "Caught"), ("fixed", "Fixed"), ("ignored", "Ignored"), ("left", "Left open")] {
                            th.count { span class={ "key " (class) } { (name) } }
                        }
                    } }
                    tbody { @for it in &self.rules {
                        @let (list, shares) = (at.page("/findings").with("rule", &it.rule), [("caught", it.caught), ("fixed", it.fixed), ("ignored", it.ignored), ("left", it.open)]);
                        tr {
                            th scope="row" { a href=(list.with("state", "all")) { (it.rule) } }
                            td.count { (number(it.all())) }
                            td.wide { (charts::bar(&shares, it.all())) }
                            @for (_, count) in shares {
                                td.count.muted[count == 0] title=(parts::many(count, "finding")) { (format!("{:.0}%", count as f64 * 100.0 / it.all() as f64)) }
                            }
                        }
                    } }
                } }
            }
        }
    }
}

fn hotspots(title: &str, all: &[Hotspot], link: impl Fn(&str) -> String) -> Markup {
    html! {
        section.card {
            header { h2 { (title) } }
            @if all.is_empty() { p.padded.muted { "No open finding has one." } }
            ol.ranking {
                @for it in all {
                    li {
                        a.path href=(link(&it.name)) { (it.name) }
                        (charts::bar(&[("error", it.errors), ("warning", it.warnings), ("note", it.open - it.errors - it.warnings)], all[0].open))
                        span.count { (number(it.open)) }
                    }
                }
            }
        }
    }
}
