//! A branch's targets, and one of them with its links.

use axum::response::Html;
use maud::{Markup, html};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::server::dashboard::api::View;
use crate::server::dashboard::draw::graphs;
use crate::server::dashboard::request::Place;
use crate::server::dashboard::{Result, parts};
use crate::server::store::history::{Edge, Filter, FindingRow, Origin, PAGE, Page, Target};

/// The libraries and executables of a branch's latest analysed commit, the most linked first.
#[derive(Serialize, JsonSchema)]
pub struct Targets {
    #[serde(flatten)]
    page: Page<Target>,
    #[serde(skip)]
    branches: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Search {
    /// Part of the name, in any letter case.
    q: String,
    /// The `next` of the page before.
    after: Option<String>,
}

fn kind(target: &Target) -> String {
    target.kind.to_lowercase().replace('_', " ")
}

impl View for Targets {
    type At = Place;
    type Query = Search;

    async fn load(at: &Place, search: Search) -> Result<Self> {
        let history = at.history();
        let (page, branches) = tokio::try_join!(
            history.targets(at.track.id, &search.q, search.after.as_deref()),
            history.branches(at.repository.id)
        )?;
        Ok(Self { page, branches })
    }

    fn page(&self, at: &Place) -> Html<String> {
        let here = at.here();
        let body = html! {
            (at.heading("Targets", &self.branches, html! {}))
            form.filters role="search" action=(here.path) {
                (parts::carried(here, &["q"]))
                label.grow { "Name" input type="search" name="q" value=(here.get("q")) placeholder="LLVMSupport"; }
                button { "Search" }
            }
            @if self.page.items.is_empty() {
                (parts::empty("No targets", if here.get("q").is_empty() { "They are listed once the branch has been analysed." } else { "No library or executable has that in its name." }))
            } @else {
                div.card.scroll { table {
                    thead { tr { th { "Target" } th { "Kind" } th { "Declared in" } th.count { "Links" } th.count { "Linked by" } } }
                    tbody { @for it in &self.page.items {
                        tr {
                            th scope="row" { a href=(at.target(&it.name)) { (it.name) } }
                            td.muted { (kind(it)) }
                            td.path { (it.path) }
                            td.count { (parts::number(it.links.into())) }
                            td.count { (parts::number(it.dependents.into())) }
                        }
                    } }
                } }
            }
            (parts::pager(here, &self.page))
        };
        at.frame("/targets", "Targets", body)
    }
}

/// A target, what it links and what links it.
#[derive(Serialize, JsonSchema)]
pub struct TargetView {
    target: Target,
    /// The commit to which the lines refer.
    commit: Option<String>,
    links: Vec<Edge>,
    dependents: Page<Edge>,
    /// The most severe of its open findings.
    findings: Vec<FindingRow>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Position {
    /// The `next` of the page of dependents before.
    #[serde(default)]
    after: String,
}

impl View for TargetView {
    type At = Place;
    type Query = Position;

    async fn load(at: &Place, position: Position) -> Result<Self> {
        let (history, track, name) = (at.history(), at.track.id, &at.name);
        let target = history.target(track, name).await?.ok_or_else(|| at.viewer.not_found())?;
        let filter = Filter { target: Some(name.clone()), origin: Origin::All, ..Filter::default() };
        let (analysed, links, dependents, findings) = tokio::try_join!(
            history.analysed(track, None),
            history.links(track, name),
            history.dependents(track, name, &position.after),
            history.findings(track, &filter, PAGE),
        )?;
        Ok(Self { target, commit: analysed.map(|(commit, _)| commit), links, dependents, findings: findings.items })
    }

    fn page(&self, at: &Place) -> Html<String> {
        let target = &self.target;
        let body = html! {
            (at.heading(&target.name, &[], html! {}))
            p.meta.lead { span { (kind(target)) } (at.line(self.commit.as_deref(), &target.path, target.line)) (parts::chips(&target.configurations)) }
            section.card {
                header { h2 { "Linked by " (parts::number(target.dependents.into())) ", links " (target.links) } span.meta { "A dashed link is private" } }
                (graphs::neighbours(at, (&self.dependents.items, target.dependents as usize), &self.links))
            }
            @if !self.findings.is_empty() { section.card { header { h2 { "Open findings" } } (parts::findings(&self.findings)) } }
            (self.edges(at, "What it links", &self.links, |edge| &edge.library))
            (self.edges(at, "What links it", &self.dependents.items, |edge| &edge.target))
            (parts::pager(at.here(), &self.dependents))
        };
        at.frame("/targets", &target.name, body)
    }
}

impl TargetView {
    fn edges(&self, at: &Place, title: &str, edges: &[Edge], other: fn(&Edge) -> &str) -> Markup {
        html! {
            @if !edges.is_empty() {
                section.card {
                    header { h2 { (title) } }
                    div.scroll { table {
                        thead { tr { th { "Target" } th { "Link" } th { "Written at" } th { "Configurations" } } }
                        tbody { @for edge in edges {
                            tr {
                                th scope="row" { a href=(at.target(other(edge))) { (other(edge)) } }
                                td.muted { @if edge.public { "public" } @else { "private" } }
                                td.wraps { code { (edge.text) } br; (at.line(self.commit.as_deref(), &edge.path, edge.line)) }
                                td { (parts::chips(&edge.configurations)) }
                            }
                        } }
                    } }
                }
            }
        }
    }
}
