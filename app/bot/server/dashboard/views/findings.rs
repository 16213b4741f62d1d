//! A track's findings, with search and filters.

use std::collections::BTreeSet;

use axum::response::Html;
use chrono::Datelike;
use maud::{Markup, html};
use schemars::JsonSchema;
use serde::Serialize;

use super::trend::sum;
use crate::server::dashboard::api::View;
use crate::server::dashboard::request::{Address, Place};
use crate::server::dashboard::{Result, parts};
use crate::server::store::history::{Filter, FindingRow, PAGE, Page, Total};

/// Matches are counted where that means reading at most so many findings.
const MOST_COUNTED: i64 = 10_000;
/// The index knows nothing of a shorter word.
const SHORTEST_WORD: usize = 3;
const MOST_WORDS: usize = 40;
/// The filters that are typed, and not chosen from a list of links.
const TYPED: [&str; 5] = ["q", "configuration", "path", "since", "until"];

/// The findings of a branch or a pull request that match a filter.
#[derive(Serialize, JsonSchema)]
pub struct Findings {
    #[serde(flatten)]
    page: Page<FindingRow>,
    /// How many match. Null if that would take reading more than 10,000 findings.
    total: Option<i64>,
    #[serde(skip)]
    choices: Choices,
}

struct Choices {
    filter: Filter,
    totals: Vec<Total>,
    branches: Vec<String>,
    configurations: Vec<String>,
}

pub(in crate::server::dashboard) fn checked(at: &Place, filter: Filter) -> Result<Filter> {
    let words: Vec<_> = filter.q.iter().flat_map(|words| words.split_whitespace()).collect();
    if words.len() > MOST_WORDS || !words.is_empty() && words.iter().all(|word| word.chars().count() < SHORTEST_WORD) {
        let why =
            format!("a search takes up to {MOST_WORDS} words, one of them of at least {SHORTEST_WORD} characters");
        return Err(at.viewer.bad_query(why));
    }
    if filter.since.iter().chain(&filter.until).any(|day| day.year() < 1) {
        return Err(at.viewer.bad_query("a date must be in our era"));
    }
    Ok(filter)
}

/// How many findings pass the parts of a filter that the totals know.
fn candidates(totals: &[Total], filter: &Filter) -> i64 {
    sum(totals, filter.origin, |it| {
        filter.status().is_none_or(|status| it.status == status)
            && filter.rule.as_ref().is_none_or(|rule| it.rule == *rule)
            && filter.severity.is_none_or(|severity| it.severity == severity.as_str())
    })
}

impl View for Findings {
    type At = Place;
    type Query = Filter;

    async fn load(at: &Place, filter: Filter) -> Result<Self> {
        let (history, track, filter) = (at.history(), at.track.id, checked(at, filter)?);
        let (page, totals, branches, analysed) = tokio::try_join!(
            history.findings(track, &filter, PAGE),
            history.totals(track),
            history.branches(at.repository.id),
            history.analysed(track, None),
        )?;
        let total = match candidates(&totals, &filter) {
            _ if page.next.is_none() && filter.after.is_none() => Some(page.items.len() as i64),
            count if !filter.is_narrow() => Some(count),
            count if count <= MOST_COUNTED || filter.run.is_some() => Some(history.count(track, &filter).await?),
            _ => None,
        };
        let configurations = analysed.into_iter().flat_map(|(_, it)| it.configurations).map(|it| it.name).collect();
        Ok(Self { page, total, choices: Choices { filter, totals, branches, configurations } })
    }

    fn page(&self, at: &Place) -> Html<String> {
        let here = at.here();
        let export = Address { path: format!("/api{}.csv", here.path), ..here.with("after", "") };
        let controls =
            html! { (parts::origins(here)) a.button.quiet href=(export) { (parts::icon("download")) "CSV" } };
        let applied = ["target", "run"].into_iter().filter(|name| !here.get(name).is_empty());
        let body = html! {
            (at.heading("Findings", &self.choices.branches, controls))
            (self.choices.form(here))
            div.sided {
                (self.choices.facets(at))
                div {
                    section.card {
                        header {
                            h2 { @match self.total { Some(total) => (parts::many(total, "finding")), None => { "More than " (PAGE) " findings" } } }
                            @for name in applied {
                                a.chip href=(here.with(name, "")) title="Remove this filter" { (name) ": " (here.get(name)) " ×" }
                            }
                            (parts::switch(here, "sort", "Order", &[("", "Most severe"), ("newest", "Newest")]))
                        }
                        @if self.page.items.is_empty() { (self.nothing(at)) } @else { (parts::findings(&self.page.items)) }
                    }
                    (parts::pager(here, &self.page))
                }
            }
        };
        at.frame("/findings", "Findings", body)
    }
}

impl Findings {
    fn nothing(&self, at: &Place) -> Markup {
        let all = candidates(&self.choices.totals, &Filter::everything());
        html! {
            div.empty {
                @if all == 0 {
                    h3 { "No findings" }
                    p.muted { "None has been recorded here." }
                } @else {
                    h3 { "No finding matches" }
                    p { a href=(at.page("/findings").with("state", "all").with("origin", "all")) { "Clear the filters, and show " (parts::many(all, "finding")) } }
                }
            }
        }
    }
}

impl Choices {
    fn form(&self, here: &Address) -> Markup {
        let names: BTreeSet<_> = self.configurations.iter().chain(&self.filter.configuration).collect();
        html! {
            form.filters role="search" action=(here.path) {
                (parts::carried(here, &TYPED))
                label.grow { "Search" input type="search" name="q" value=(here.get("q")) minlength=(SHORTEST_WORD) placeholder="A library, a variable, a fingerprint"; }
                label { "Path starts with" input name="path" value=(here.get("path")) placeholder="mlir/lib/"; }
                label {
                    "Configuration"
                    select name="configuration" {
                        option value="" { "Any" }
                        @for name in names { option value=(name) selected[name == here.get("configuration")] { (name) } }
                    }
                }
                label { "Appeared from" input type="date" name="since" value=(here.get("since")); }
                label { "Until" input type="date" name="until" value=(here.get("until")); }
                button { "Filter" }
            }
        }
    }

    /// Each link has the number of findings that it leads to, where the totals know that.
    fn facets(&self, at: &Place) -> Markup {
        let here = at.here();
        let count = |to: &Address| {
            to.parse().ok().filter(|it: &Filter| !it.is_narrow()).map(|it| candidates(&self.totals, &it))
        };
        let rules: BTreeSet<_> = self.totals.iter().map(|it| &it.rule).chain(&self.filter.rule).collect();
        let groups = [
            ("State", "state", "open", vec!["ignored", "fixed", "all"]),
            ("Severity", "severity", "any", vec!["error", "warning", "note"]),
            ("Rule", "rule", "any", rules.into_iter().map(String::as_str).collect()),
        ];
        html! {
            nav.facets aria-label="Filters" {
                @for (title, name, usual, values) in groups {
                    @let chosen = if values.contains(&here.get(name)) { here.get(name) } else { "" };
                    h2 { (title) }
                    ul {
                        @for value in [""].into_iter().chain(values.iter().copied()) {
                            @let to = here.with(name, value);
                            li { a href=(to) aria-current=[(value == chosen).then_some("true")] {
                                span { @if value.is_empty() { (usual) } @else { (value) } }
                                @if let Some(count) = count(&to) { span.count { (parts::number(count)) } }
                            } }
                        }
                    }
                }
            }
        }
    }
}
