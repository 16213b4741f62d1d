//! A track's runs.

use axum::response::Html;
use maud::html;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::server::dashboard::api::View;
use crate::server::dashboard::request::Place;
use crate::server::dashboard::{Result, parts};
use crate::server::store::history::{PAGE, Page, RunRow};

/// The runs of a branch or a pull request, newest first.
#[derive(Serialize, JsonSchema)]
pub struct Runs {
    #[serde(flatten)]
    page: Page<RunRow>,
    #[serde(skip)]
    branches: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Query {
    /// The `next` of the page before.
    after: Option<i64>,
}

impl View for Runs {
    type At = Place;
    type Query = Query;

    async fn load(at: &Place, query: Query) -> Result<Self> {
        let (page, branches) = tokio::try_join!(
            at.history().runs(at.track.id, query.after, PAGE),
            at.history().branches(at.repository.id)
        )?;
        Ok(Self { page, branches })
    }

    fn page(&self, at: &Place) -> Html<String> {
        let runs = &self.page.items;
        let body = html! {
            (at.heading("Runs", &self.branches, html! {}))
            @if runs.first().is_some_and(|latest| latest.id.to_string() == at.here().get("retried")) {
                p.notice.good role="status" { "The run will be tried again. Reload the page in a moment." }
            }
            @if runs.is_empty() {
                (parts::empty("No runs", "Each push is analysed as it arrives, and `cmedic backfill` can add the past."))
            } @else {
                ul.card.rows {
                    @for run in runs {
                        li {
                            (parts::run_badge(run.state))
                            div {
                                a.message href={ "/runs/" (run.id) } { @if run.subject.is_empty() { "Run " (run.id) } @else { (run.subject) } }
                                p.meta {
                                    (at.commit(&run.head_sha))
                                    @if let Some(tag) = &run.tag { span.chip { (tag) } }
                                    @if !run.author.is_empty() { span { (run.author) } }
                                    @if let Some(error) = &run.error { span { (parts::prose(error)) } }
                                    @else if let Some(seconds) = run.seconds { span { "took " (parts::duration(seconds)) } }
                                }
                            }
                            div.aside {
                                (parts::time(run.happened_at))
                                span.meta {
                                    @if run.baseline { span { (parts::number(run.appeared)) " already there" } }
                                    @else if run.appeared > 0 { span.worse { (parts::number(run.appeared)) " new" } }
                                    @if run.fixed > 0 { span.better { (parts::number(run.fixed)) " fixed" } }
                                }
                            }
                        }
                    }
                }
            }
            (parts::pager(at.here(), &self.page))
        };
        at.frame("/runs", "Runs", body)
    }
}
