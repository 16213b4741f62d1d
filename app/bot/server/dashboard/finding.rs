//! One finding: its explanation, its paths, its patch and its history.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::header;
use axum::response::IntoResponse;
use cmedic_analysis::Chain;
use maud::{Markup, html};

use super::{Page, Problem, Viewer, parts};
use crate::server::App;
use crate::server::render::short_name;

pub(super) async fn show(State(app): State<Arc<App>>, viewer: Viewer, Path(finding): Path<String>) -> Page {
    let it =
        app.store.finding_page(&viewer.repositories, viewer.id(&finding)?).await?.ok_or_else(|| viewer.not_found())?;
    let (row, finding, history) = (&it.row, &it.detail.0, app.store.history(&viewer.repositories, it.row.id).await?);
    let body = html! {
        p.crumbs {
            a href="/" { "Repositories" } " / " (row.repository) " / "
            a href={ "/tracks/" (row.track_id) } { (parts::track_name(&row.track)) }
        }
        h1.sentence { (parts::prose(&finding.message)) }
        p.meta {
            (parts::badge(row))
            span.rule { (finding.rule) }
            span.path { (short_name(&finding.fingerprint)) }
            (parts::chips(&finding.configurations))
        }
        @if let Some(reason) = &it.reason { p.notice { "Ignored: " (reason) } }
        section.card.padded {
            p { (parts::prose(&finding.help)) }
            ul.places {
                li { span.path { (finding.location) } strong { "the place to change" } }
                @for related in &finding.related { li { span.path { (related.location) } span { (parts::prose(&related.message)) } } }
            }
            @for it in &finding.chains { (chain(it)) }
        }
        @if let Some(fix) = &finding.fix {
            h2 { "Patch" }
            section.card {
                header { span { (parts::prose(&fix.title)) } a href={ "/findings/" (row.id) "/patch" } { "Download" } }
                (diff(&fix.patch))
            }
        }
        h2 { "History" }
        ul.card.rows {
            @for event in &history {
                li {
                    span class={ "badge " (event.kind) } { (event.kind) }
                    div {
                        @if let Some(sha) = &event.head_sha { "in " (parts::commit(&it.url, sha)) }
                        @if let Some(actor) = &event.actor { "by " (actor) }
                    }
                    span.muted { (parts::time(event.at)) }
                }
            }
        }
    };
    Ok(viewer.page(&finding.rule, body))
}

pub(super) async fn patch(
    State(app): State<Arc<App>>,
    viewer: Viewer,
    Path(finding): Path<String>,
) -> Result<impl IntoResponse, Problem> {
    let finding = app.store.finding_page(&viewer.repositories, viewer.id(&finding)?).await?;
    let fix = finding.and_then(|it| it.detail.0.fix).ok_or_else(|| viewer.not_found())?;
    Ok(([(header::CONTENT_DISPOSITION, "attachment; filename=\"cmedic.patch\"")], fix.patch))
}

fn chain(chain: &Chain) -> Markup {
    html! {
        figure {
            figcaption { (parts::prose(&chain.title)) }
            ol.chain { @for step in &chain.steps { li { code { (step.name) } small { (parts::prose(&step.note)) } } } }
        }
    }
}

fn diff(patch: &str) -> Markup {
    let class = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'@' | b'd' | b'i', ..] => "heading",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "context",
    };
    html! { pre.diff tabindex="0" { @for line in patch.lines() { span class=(class(line)) { (line) "\n" } } } }
}
