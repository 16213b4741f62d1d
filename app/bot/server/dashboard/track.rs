//! A branch or a pull request: how its latest run went, and all its findings.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use cmedic_analysis::Report;
use cmedic_analysis::words::count;
use maud::{Markup, html};
use serde::Deserialize;

use super::{PAGE_SIZE, Page, Viewer, parts};
use crate::server::App;
use crate::server::store::{RunState, TrackKind};

/// So many gaps or unreached files are listed.
const MOST_NOTICES: usize = 20;

#[derive(Deserialize)]
pub struct Position {
    #[serde(default)]
    skip: u32,
}

pub(super) async fn show(
    State(app): State<Arc<App>>,
    viewer: Viewer,
    Path(track): Path<String>,
    Query(at): Query<Position>,
) -> Page {
    let it = app.store.track_row(&viewer.repositories, viewer.id(&track)?).await?.ok_or_else(|| viewer.not_found())?;
    let rows = app.store.track_findings(&viewer.repositories, it.id, at.skip.into(), PAGE_SIZE as i64 + 1).await?;
    let (shown, more) = rows.split_at(rows.len().min(PAGE_SIZE));
    let name = parts::track_name(&it.track);
    let body = html! {
        p.crumbs { a href="/" { "Repositories" } " / " (it.repository) }
        h1 { (name) }
        p.meta {
            span { "Latest run on " (parts::commit(&it.url, &it.head_sha)) }
            (parts::time(it.started_at))
            @if it.track.kind == TrackKind::Pull {
                a href={ (it.url) "/pull/" (it.track.name) } { "Pull request by " (it.track.author) }
            }
        }
        @match (it.run_state, &it.report, &it.error) {
            (RunState::Analysed, Some(report), _) => (coverage(report)),
            (_, _, Some(error)) => p.notice { "The analysis failed: " (parts::prose(error)) },
            (RunState::Running, ..) => p.notice { "This run is still going. The findings are those of the one before." },
            _ => p.notice { "This run was superseded before it ended." },
        }
        h2 { "Findings" }
        @if shown.is_empty() {
            (parts::empty("No findings", "None has been recorded here."))
        } @else {
            (parts::findings(shown, false))
        }
        @if !more.is_empty() {
            nav.pager { a href={ "?skip=" (at.skip as usize + PAGE_SIZE) } { "More findings →" } }
        }
    };
    Ok(viewer.page(&name, body))
}

fn coverage(report: &Report) -> Markup {
    use cmedic_analysis::State::{Complete, Incomplete, Stopped};
    html! {
        div.cards.small {
            @for configuration in &report.configurations {
                section.card.padded {
                    h3 { (configuration.name) }
                    @match configuration.state {
                        Complete => p.muted { (count(configuration.targets, "target")) " evaluated" },
                        Incomplete => p { span.badge.warning { "partly evaluated" } },
                        Stopped => p { span.badge.error { "CMake would stop" } },
                    }
                }
            }
        }
        @for gap in report.incomplete.iter().take(MOST_NOTICES) {
            p.notice { "Not evaluated: " (parts::prose(&gap.message)) @if let Some(place) = &gap.location { " at " code { (place) } } }
        }
        @for file in report.unreached.iter().take(MOST_NOTICES) {
            p.notice { "No configuration reaches " code { (file.path) } }
        }
    }
}
