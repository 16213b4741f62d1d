//! The forms in which a report is printed, a file each, and what they share.

pub mod github;
pub mod sarif;
pub mod text;

use std::borrow::Cow;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use cmedic_analysis::{Finding, Location, Report};
use serde::Serialize;

pub const ERROR: Style = AnsiColor::BrightRed.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();

pub fn json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// Text from a repository, without the characters that would control a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let controls = |c: char| c.is_control() && c != '\n' && c != '\t';
    if text.contains(controls) { text.replace(controls, "\u{fffd}").into() } else { text.into() }
}

/// What keeps a report from being the whole truth, each with its place if it has one.
pub fn caveats(report: &Report) -> impl Iterator<Item = (String, Option<&Location>)> {
    let conflicts = report.conflicts.first().map(|first| {
        (format!("the change conflicts with its base in {first}, so it was compared with their merge base"), None)
    });
    let gaps = report.incomplete.iter().map(|gap| {
        let place = gap.location.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
        let where_ = if gap.configurations.is_empty() {
            String::new()
        } else {
            format!(" in {}", gap.configurations.join(", "))
        };
        let old = if gap.in_base { ", as in the base" } else { "" };
        (format!("not analysed{where_}{old}: {place}{}", gap.message), gap.location.as_ref())
    });
    let unreached = report.unreached.iter().map(|file| {
        let advice = file.setting.as_ref().map(|setting| format!("; `-D{setting}` would"));
        let advice = advice
            .or(file.unlisted.as_ref().map(|it| format!("; no `add_subdirectory` names {it}")))
            .unwrap_or_default();
        (format!("no configuration reaches {}{advice}", file.path), None)
    });
    conflicts.into_iter().chain(gaps).chain(unreached)
}

/// The sentences that follow a finding's message in every form.
fn notes(finding: &Finding) -> Vec<String> {
    const NAMED: usize = 5;
    let mut notes = Vec::new();
    if !finding.configurations.is_empty() {
        let plural = if finding.configurations.len() == 1 { "" } else { "s" };
        notes.push(format!("in configuration{plural} {}", finding.configurations.join(", ")));
    }
    for chain in &finding.chains {
        let names: Vec<&str> = chain.steps.iter().map(|step| step.name.as_str()).collect();
        notes.push(format!("{}: {}", chain.title, names.join(" → ")));
    }
    let (named, rest) = finding.affected.split_at(finding.affected.len().min(NAMED));
    match rest.len() {
        _ if named.is_empty() => {}
        0 => notes.push(format!("also affects {}", named.join(", "))),
        more => notes.push(format!("also affects {} and {more} more", named.join(", "))),
    }
    notes.extend(finding.inherited.then(|| "upstream has this too, so it fails no check".to_owned()));
    notes
}

/// A finding as plain text, for the forms that have one field for it.
fn paragraph(finding: &Finding) -> String {
    let lines = [finding.message.clone()].into_iter().chain(notes(finding)).chain([finding.help.clone()]);
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
