//! A branch's backends, and one of them with its porting checklist and its footprint.

use axum::response::Html;
use maud::{Markup, html};
use schemars::JsonSchema;
use serde::Serialize;

use crate::server::dashboard::api::{NoQuery, View};
use crate::server::dashboard::draw::charts;
use crate::server::dashboard::request::Place;
use crate::server::dashboard::{Result, parts};
use crate::server::github::segment;
use crate::server::store::history::{Backend, BackendRow};

/// So many of a file's places are shown.
const MOST_PLACES: usize = 10;

/// The backends of a branch's latest analysed commit.
#[derive(Serialize, JsonSchema)]
pub struct Backends {
    backends: Vec<BackendRow>,
    #[serde(skip)]
    branches: Vec<String>,
}

impl View for Backends {
    type At = Place;
    type Query = NoQuery;

    async fn load(at: &Place, _: NoQuery) -> Result<Self> {
        let (backends, branches) =
            tokio::try_join!(at.history().backends(at.track.id), at.history().branches(at.repository.id))?;
        Ok(Self { backends, branches })
    }

    fn page(&self, at: &Place) -> Html<String> {
        let body = html! {
            (at.heading("Backends", &self.branches, html! {}))
            @if self.backends.is_empty() {
                (parts::empty("No backends", "Each directory of `llvm/lib/Target` is listed here once the branch has been analysed."))
            } @else {
                div.card.scroll { table {
                    thead { tr {
                        th { "Backend" } th.wide { "Porting checklist" }
                        th.count { span.key.fixed { "Done" } } th.count { span.key.error { "Missing" } } th.count { span.key.ignored { "Optional" } }
                        th.count { "Footprint in common code" }
                    } }
                    tbody { @for it in &self.backends {
                        @let shares = [("fixed", it.done), ("error", it.missing), ("ignored", it.optional)].map(|(class, count)| (class, i64::from(count)));
                        tr {
                            th scope="row" { a href=(at.page(&format!("/backends/{}", segment(&it.name)))) { (it.name) } }
                            td.wide { (charts::bar(&shares, (it.done + it.missing + it.optional).into())) }
                            @for (_, count) in shares { td.count.muted[count == 0] { (count) } }
                            td.count { (parts::many(it.places.into(), "place")) " in " (parts::many(it.files.into(), "file")) }
                        }
                    } }
                } }
            }
        };
        at.frame("/backends", "Backends", body)
    }
}

/// A backend's porting checklist and its footprint.
#[derive(Serialize, JsonSchema)]
pub struct BackendView {
    #[serde(flatten)]
    backend: Backend,
    /// The commit to which the lines refer.
    commit: Option<String>,
}

impl View for BackendView {
    type At = Place;
    type Query = NoQuery;

    async fn load(at: &Place, _: NoQuery) -> Result<Self> {
        let (backend, analysed) =
            tokio::try_join!(at.history().backend(at.track.id, &at.name), at.history().analysed(at.track.id, None))?;
        Ok(Self { backend: backend.ok_or_else(|| at.viewer.not_found())?, commit: analysed.map(|(commit, _)| commit) })
    }

    fn page(&self, at: &Place) -> Html<String> {
        let backend = &self.backend;
        let body = html! {
            (at.heading(&backend.name, &[], html! {}))
            p.meta.lead { span.path { (backend.directory) } (parts::chips(&backend.architectures)) (parts::chips(&backend.machines)) }
            (self.checklist(at, "Missing", "missing", "error"))
            (self.checklist(at, "Optional", "optional", ""))
            (self.checklist(at, "Done", "done", "fixed"))
            section.card {
                header { h2 { "Footprint: " (parts::many(backend.footprint.len() as i64, "file")) } span.meta { "Where common code names it, and so where a merge can conflict" } }
                @for file in &backend.footprint {
                    details.file {
                        summary { span.path { (file.path) } span.count { (file.places.len()) } }
                        pre.source {
                            @for it in file.places.iter().take(MOST_PLACES) { span data-line=(it.line) { (it.text) "\n" } }
                            @if file.places.len() > MOST_PLACES { span.title data-line="" { "and " (file.places.len() - MOST_PLACES) " more" } }
                        }
                    }
                }
            }
        };
        at.frame("/backends", &backend.name, body)
    }
}

impl BackendView {
    fn checklist(&self, at: &Place, title: &str, status: &str, tone: &str) -> Markup {
        let items: Vec<_> = self.backend.checklist.iter().filter(|it| it.status == status).collect();
        html! {
            @if !items.is_empty() {
                details.card open[status == "missing"] {
                    summary { h2 { (title) } span.count { (items.len()) } }
                    ul.rows {
                        @for it in items {
                            li {
                                (parts::badge(tone, status))
                                div {
                                    span.message { (parts::prose(&it.site)) }
                                    p.meta { (at.line(self.commit.as_deref(), &it.location.path, it.location.line)) span { (parts::prose(&it.reason)) } }
                                    @if let Some(example) = it.example.as_ref().filter(|_| status != "done") {
                                        p.meta { span { (example.backend) " has " code { (example.text) } } }
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
