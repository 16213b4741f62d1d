//! The front page: the repositories, and their newest findings.

use std::sync::Arc;

use axum::extract::{Query, State};
use maud::{Markup, html};
use serde::Deserialize;

use super::{PAGE_SIZE, Page, Viewer, parts};
use crate::server::App;
use crate::server::store::RepositoryCard;

#[derive(Deserialize)]
pub struct Position {
    before: Option<i64>,
}

pub(super) async fn show(State(app): State<Arc<App>>, viewer: Viewer, Query(position): Query<Position>) -> Page {
    let repositories = app.store.repository_cards(&viewer.repositories).await?;
    let rows = app
        .store
        .recent_findings(&viewer.repositories, position.before.unwrap_or(i64::MAX), PAGE_SIZE as i64 + 1)
        .await?;
    let (shown, more) = rows.split_at(rows.len().min(PAGE_SIZE));
    let body = html! {
        h1 { "Repositories" }
        @if repositories.is_empty() {
            (parts::empty("Nothing to show yet", "Install the App on a repository, and it appears here. A private one appears once you have signed in."))
        } @else {
            div.cards { @for repository in &repositories { (card(repository)) } }
            h2 { "Latest findings" }
            @if shown.is_empty() {
                (parts::empty("No findings", "Each push and pull request is checked as it arrives."))
            } @else {
                (parts::findings(shown, true))
            }
            @if let (Some(last), [_, ..]) = (shown.last(), more) {
                nav.pager { a href={ "/?before=" (last.id) } { "Older findings →" } }
            }
        }
    };
    Ok(viewer.page("Findings", body))
}

fn card(repository: &RepositoryCard) -> Markup {
    html! {
        section.card.padded {
            h3 {
                @match repository.track_id {
                    Some(track) => a href={ "/tracks/" (track) } { (repository.name) },
                    None => (repository.name),
                }
            }
            dl.figures {
                div {
                    dt { "open on " (repository.default_branch) }
                    dd { @if repository.track_id.is_some() { (repository.open) } @else { "–" } }
                }
                div { dt { "pull requests" } dd { (repository.pulls) } }
                div { dt { "fixed before merging" } dd.good { (repository.caught) } }
            }
        }
    }
}
