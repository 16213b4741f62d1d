//! The front page.

use axum::response::Html;
use futures_util::future::try_join_all;
use maud::{Markup, html};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pulls;
use super::trend::{Health, Open, Trend};
use crate::server::dashboard::access::Viewer;
use crate::server::dashboard::api::View;
use crate::server::dashboard::draw::charts;
use crate::server::dashboard::request::default_branch;
use crate::server::dashboard::{Result, frame, parts};
use crate::server::store::history::{History, Origin, Page, PullRow, Repository, RunRow};
use crate::server::store::{RunState, TrackState};

const REPOSITORIES: usize = 12;
const PULLS: usize = 8;
const TREND_DAYS: u32 = 90;

/// The repositories that you may see, each with its default branch's own findings.
#[derive(Serialize, JsonSchema)]
pub struct Repositories {
    repositories: Page<Card>,
    /// Their newest open pull requests.
    pulls: Vec<PullRow>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "RepositorySummary")]
struct Card {
    #[serde(flatten)]
    repository: Repository,
    latest_run: Option<RunRow>,
    open: Open,
    /// Over the last 90 days.
    trend: Trend,
    configurations: Vec<Health>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Query {
    /// The `next` of the page before.
    after: Option<i64>,
}

impl View for Repositories {
    type At = Viewer;
    type Query = Query;

    async fn load(viewer: &Viewer, query: Query) -> Result<Self> {
        let history = viewer.history();
        let mut all = history.repositories(&viewer.session, None).await?;
        let start = all.iter().position(|it| Some(it.id) == query.after).map_or(0, |index| index + 1);
        let Page { items, next } = Page::new(all.split_off(start), REPOSITORIES, |it| it.id);
        let ids: Vec<_> = items.iter().map(|it| it.id).collect();
        let pulls = history.pulls(&ids, Some(TrackState::Open), None, PULLS).await?.items;
        let items = try_join_all(items.into_iter().map(|repository| Card::load(history, repository))).await?;
        Ok(Self { repositories: Page { items, next }, pulls })
    }

    fn page(&self, viewer: &Viewer) -> Html<String> {
        let cards = &self.repositories.items;
        let name = |pull: &PullRow| cards.iter().map(|it| &it.repository).find(|it| it.id == pull.track.repository_id);
        let body = html! {
            div.heading { h1 { "Repositories" } }
            @if viewer.site.app.is_none() {
                p.notice { "This server is not set up as a GitHub App yet. Its operator finds a link for that in its log." }
            }
            @if cards.is_empty() {
                (parts::empty("Nothing to show yet", "Install the App on a repository, or run `cmedic backfill` in a clone, and it appears here. A private one appears once you have signed in."))
            }
            div.cards { @for card in cards { (card.draw()) } }
            (parts::pager(&viewer.here, &self.repositories))
            @if !self.pulls.is_empty() {
                section.card {
                    header { h2 { "Open pull requests" } }
                    ul.rows { @for pull in &self.pulls { (pulls::row(pull, name(pull))) } }
                }
            }
        };
        frame("Repositories", &viewer.account(), body)
    }
}

impl Card {
    async fn load(history: &History, repository: Repository) -> Result<Self> {
        let track = default_branch(history, &repository).await?.id;
        let totals = history.totals(track).await?;
        Ok(Self {
            repository,
            latest_run: history.runs(track, None, 1).await?.items.pop(),
            open: Open::new(&totals, Origin::Own),
            trend: Trend::load(history, track, Origin::Own, &totals, Some(TREND_DAYS)).await?,
            configurations: Health::load(history, track).await?,
        })
    }

    fn draw(&self) -> Markup {
        let repository = &self.repository;
        html! {
            section.card.repository {
                header {
                    h2 { a href={ "/repositories/" (repository.id) } { (repository.name) } (parts::visibility(repository)) }
                    @if let Some(run) = &self.latest_run {
                        span.meta {
                            @if run.state != RunState::Analysed { a href={ "/runs/" (run.id) } { (parts::run_badge(run.state)) } }
                            span { (repository.default_branch) ", " (parts::time(run.happened_at)) }
                        }
                    }
                }
                @if self.configurations.is_empty() {
                    p.padded.muted { code { (repository.default_branch) } " has not been analysed yet. Each push to it is." }
                } @else {
                    div.padded.glance {
                        div {
                            p { strong.figure { (parts::number(self.open.all)) } span.muted { " open" } }
                            p.meta { @for (severity, count) in self.open.by_severity() { span class={ "key " (severity) } { (parts::many(count, severity)) } } }
                        }
                        div { (charts::sparkline(&self.trend.open)) p.meta { span { (self.trend.balance()) " in " (TREND_DAYS) " days" } } }
                    }
                    ul.pills {
                        @for it in &self.configurations {
                            @let (tone, words) = parts::health(it.state, it.errors);
                            li class=(tone) { (parts::icon(tone)) strong { (it.name) } span.hidden[tone == "good"] { (words) } }
                        }
                    }
                }
            }
        }
    }
}
