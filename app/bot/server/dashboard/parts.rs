//! What several pages share.

use chrono::{DateTime, Utc};
use cmedic_analysis::State;
use cmedic_analysis::words::count;
use maud::{Markup, html};

use super::request::{Address, Place};
use crate::server::github::segment;
use crate::server::store::history::{FindingRow, Page, Repository, Status, TrackRow};
use crate::server::store::{RunState, TrackKind};

/// A sentence of the analysis, in which names stand in backticks.
pub fn prose(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

pub fn empty(title: &str, advice: &str) -> Markup {
    html! { section.card.empty { h2 { (title) } p.muted { (prose(advice)) } } }
}

/// With commas between thousands.
pub fn number(value: i64) -> String {
    match value.abs() {
        ..1_000 => value.to_string(),
        size => format!("{},{:03}", number(value / 1_000), size % 1_000),
    }
}

/// "1 finding", "1,200 findings".
pub fn many(value: i64, noun: &str) -> String {
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

pub fn duration(seconds: f64) -> String {
    let units = [
        ("year", 365.25 * 86_400.0),
        ("month", 30.44 * 86_400.0),
        ("day", 86_400.0),
        ("hour", 3_600.0),
        ("minute", 60.0),
    ];
    match units.into_iter().find(|(_, length)| seconds >= 2.0 * length) {
        Some((unit, length)) => count((seconds / length).round() as usize, unit),
        None if seconds < 1.0 => format!("{:.0} ms", seconds * 1e3),
        None if seconds < 10.0 => format!("{seconds:.1} s"),
        None => format!("{seconds:.0} s"),
    }
}

pub fn time(at: DateTime<Utc>) -> Markup {
    let age = (Utc::now() - at).num_seconds();
    html! {
        time datetime=(at.to_rfc3339()) title=(at.format("%-d %b %Y, %H:%M UTC")) {
            @match age {
                ..120 => "just now",
                120..1_209_600 => { (duration(age as f64)) " ago" },
                _ => (at.format("%-d %b %Y")),
            }
        }
    }
}

pub fn icon(name: &str) -> Markup {
    let path = match name {
        "branch" => {
            "M4.5 5v6m7-5c0 3-7 2-7 5M6 3.5a1.5 1.5 0 1 0 0 .01M6 12.5a1.5 1.5 0 1 0 0 .01M13 4.5a1.5 1.5 0 1 0 0 .01"
        }
        "good" => "M3.5 8.5l3 3 6-7",
        "bad" => "M4.5 4.5l7 7m0-7l-7 7",
        "unsure" => "M8 3.5v5.5m0 3v.5",
        _ => "M8 2.5v8m-3.5-3l3.5 3.5 3.5-3.5M3 13.5h10",
    };
    html! { svg.icon viewBox="0 0 16 16" width="16" height="16" aria-hidden="true" { path d=(path) {} } }
}

pub fn badge(tone: &str, text: &str) -> Markup {
    html! { span class={ "badge " (tone) } { (text) } }
}

pub fn visibility(repository: &Repository) -> Markup {
    html! { @if repository.private { span.chip { "private" } } @if repository.id < 0 { span.chip { "local" } } }
}

pub fn status(status: Status) -> &'static str {
    match status {
        Status::Open => "open",
        Status::Ignored => "ignored",
        Status::Fixed => "fixed",
    }
}

/// Its severity while it is open, and otherwise what became of it.
pub fn finding_badge(row: &FindingRow) -> Markup {
    let word = if row.status == Status::Open { &row.severity } else { status(row.status) };
    badge(word, word)
}

pub fn run_badge(state: RunState) -> Markup {
    match state {
        RunState::Running => badge("note", "running"),
        RunState::Analysed => badge("", "analysed"),
        RunState::Failed => badge("error", "failed"),
        RunState::Cancelled => badge("", "superseded"),
    }
}

pub fn chips(names: &[String]) -> Markup {
    html! { span.chips { @for name in names { span.chip { (name) } } } }
}

pub fn track_name(track: &TrackRow) -> String {
    match track.kind {
        TrackKind::Branch => track.name.clone(),
        TrackKind::Pull => format!("#{} {}", track.name, track.title),
        TrackKind::Queue => "Merge queue".to_owned(),
    }
}

pub fn track(track: &TrackRow) -> Markup {
    html! { a href={ "/tracks/" (track.id) } { (track_name(track)) } }
}

/// The tone of a configuration, and its state in words.
pub fn health(state: State, errors: i64) -> (&'static str, String) {
    match state {
        State::Stopped => ("bad", "CMake would stop".to_owned()),
        _ if errors > 0 => ("bad", many(errors, "error")),
        State::Incomplete => ("unsure", "partly evaluated".to_owned()),
        State::Complete => ("good", "no errors".to_owned()),
    }
}

/// Links that each give a parameter one value. The first is the default, and its value is empty.
pub fn switch(here: &Address, name: &str, label: &str, choices: &[(&str, &str)]) -> Markup {
    let chosen = choices.iter().position(|(value, _)| *value == here.get(name)).unwrap_or_default();
    html! {
        nav.switch aria-label=(label) {
            @for (index, (value, text)) in choices.iter().enumerate() {
                a href=(here.with(name, value)) aria-current=[(index == chosen).then_some("true")] { (text) }
            }
        }
    }
}

pub fn origins(here: &Address) -> Markup {
    switch(here, "origin", "Whose findings", &[("", "Own"), ("inherited", "Inherited"), ("all", "All")])
}

/// Carries a page's other parameters through a form that has these fields.
pub fn carried(here: &Address, fields: &[&str]) -> Markup {
    let others = here.parameters.iter().filter(|(name, _)| name != "after" && !fields.contains(&name.as_str()));
    html! { @for (name, value) in others { input type="hidden" name=(name) value=(value); } }
}

pub fn pager<T>(here: &Address, page: &Page<T>) -> Markup {
    let is_first = here.get("after").is_empty();
    html! {
        @if !is_first || page.next.is_some() {
            nav.pager aria-label="Pages" {
                @if !is_first { a.button.quiet href=(here.with("after", "")) { "First page" } }
                @if let Some(next) = &page.next { a.button.quiet rel="next" href=(here.with("after", next)) { "Next page →" } }
            }
        }
    }
}

pub fn findings(rows: &[FindingRow]) -> Markup {
    html! {
        ul.rows {
            @for row in rows {
                li {
                    (finding_badge(row))
                    div {
                        a.message href={ "/findings/" (row.id) } { (prose(&row.message)) }
                        p.meta {
                            span.rule { (row.rule) }
                            span.path { (row.path) ":" (row.line) }
                            @if row.inherited { span { "inherited" } }
                            @if row.unconfirmed { span { "unconfirmed" } }
                        }
                    }
                    div.aside { (time(row.fixed_at.unwrap_or(row.opened_at))) (chips(&row.configurations)) }
                }
            }
        }
    }
}

/// A link, or the bare text for a repository that has no web pages.
pub fn outward(url: Option<String>, text: Markup) -> Markup {
    html! { @match url { Some(url) => a href=(url) { (text) }, None => (text) } }
}

impl Place {
    pub fn commit(&self, sha: &str) -> Markup {
        outward(self.web(format_args!("commit/{sha}")), html! { code { (sha.get(..10).unwrap_or(sha)) } })
    }

    /// A line of a file at a commit.
    pub fn line(&self, commit: Option<&str>, path: &str, line: impl std::fmt::Display) -> Markup {
        let encoded: Vec<_> = path.split('/').map(|part| segment(part).to_string()).collect();
        let url = commit.and_then(|commit| self.web(format_args!("blob/{commit}/{}#L{line}", encoded.join("/"))));
        html! { span.path { (outward(url, html! { (path) ":" (line.to_string()) })) } }
    }

    /// A commit's first line. GitHub ends it with the number of the pull request that it squashes.
    pub fn subject(&self, subject: &str) -> Markup {
        let split = subject.strip_suffix(')').and_then(|it| it.rsplit_once("(#"));
        html! {
            @match split.filter(|(_, number)| number.parse::<u32>().is_ok()) {
                Some((text, number)) => { (text) "(" (outward(self.web(format_args!("pull/{number}")), html! { "#" (number) })) ")" },
                None => (subject),
            }
        }
    }
}
