//! What several pages share.

use chrono::{DateTime, Utc};
use maud::{Markup, html};

use crate::server::github::Sha;
use crate::server::store::{FindingRow, Track, TrackKind};

/// A sentence of the analysis, in which names stand in backticks.
pub fn prose(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

pub fn empty(title: &str, advice: &str) -> Markup {
    html! { section.card.empty { h2 { (title) } p.muted { (advice) } } }
}

pub fn track_name(track: &Track) -> String {
    match track.kind {
        TrackKind::Branch => track.name.clone(),
        TrackKind::Pull => format!("#{} {}", track.name, track.title),
        TrackKind::Queue => "Merge queue".to_owned(),
    }
}

pub fn commit(repository_url: &str, sha: &Sha) -> Markup {
    html! { a href={ (repository_url) "/commit/" (sha) } { code { (sha.short()) } } }
}

pub fn time(at: DateTime<Utc>) -> Markup {
    html! { time datetime=(at.to_rfc3339()) { (at.format("%-d %b %Y, %H:%M UTC")) } }
}

/// Its severity while it is open, and otherwise what became of it.
pub fn badge(row: &FindingRow) -> Markup {
    let word = if row.status == "open" { &row.severity } else { &row.status };
    html! { span class={ "badge " (word) } { (word) } }
}

pub fn chips(names: &[String]) -> Markup {
    html! { span.chips { @for name in names { span.chip { (name) } } } }
}

pub fn findings(rows: &[FindingRow], with_origin: bool) -> Markup {
    html! {
        ul.card.rows {
            @for row in rows {
                li {
                    (badge(row))
                    div {
                        a.message href={ "/findings/" (row.id) } { (prose(&row.message)) }
                        p.meta {
                            span.rule { (row.rule) }
                            span.path { (row.path) ":" (row.line) }
                            @if with_origin {
                                a href={ "/tracks/" (row.track_id) } { (row.repository) " · " (track_name(&row.track)) }
                            }
                        }
                    }
                    (chips(&row.configurations))
                }
            }
        }
    }
}
