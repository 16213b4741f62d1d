//! Findings for a person, in the manner of rustc.

use std::collections::HashMap;
use std::io::{self, Write};

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use cmedic_analysis::source::Source;
use cmedic_analysis::words::count;
use cmedic_analysis::{Finding, Fix, Location, Report, Severity, State};
use cmedic_tree::Tree;

use super::{WARNING, printable};

pub fn write(out: &mut dyn Write, head: &Tree, report: &Report) -> io::Result<()> {
    let coloured = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let mut page = Page { head, sources: HashMap::new(), coloured };
    // The most severe come last, where a terminal leaves them in view.
    for same_severity in report.findings.chunk_by(|a, b| a.severity == b.severity).rev() {
        for finding in same_severity {
            writeln!(out, "{}", page.finding(finding))?;
            finding.fix.iter().try_for_each(|fix| page.write_fix(out, fix))?;
            writeln!(out)?;
        }
    }
    for finding in &report.fixed {
        let style = page.style(AnsiColor::Green.on_default().bold());
        writeln!(out, "{style}fixed[{}]{style:#}: {}", finding.rule, printable(&finding.message))?;
    }
    for (message, _) in super::caveats(report) {
        let style = page.style(WARNING);
        writeln!(out, "{style}warning{style:#}: {}", printable(&message))?;
    }
    writeln!(out, "{}", printable(&summary(report)))
}

struct Page<'a> {
    head: &'a Tree,
    sources: HashMap<String, Source>,
    coloured: bool,
}

impl Page<'_> {
    fn style(&self, style: Style) -> Style {
        if self.coloured { style } else { Style::new() }
    }

    fn finding(&mut self, finding: &Finding) -> String {
        let level = match finding.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut group = Group::with_title(level.primary_title(&finding.message).id(&finding.rule));
        let related = finding.related.iter().map(|related| (&related.location, Some(related.message.as_str())));
        for (place, label) in [(&finding.location, None)].into_iter().chain(related) {
            group = match (self.snippet(place, label), label) {
                (Some(snippet), _) => group.element(snippet),
                (None, None) => group.element(Origin::path(&place.path).line(place.line as usize)),
                (None, Some(label)) => {
                    group.element(Level::NOTE.message(printable(&format!("{place}: {label}")).into_owned()))
                }
            };
        }
        let notes = super::notes(finding).into_iter().map(|note| Level::NOTE.message(printable(&note).into_owned()));
        let help = (!finding.help.is_empty()).then(|| Level::HELP.message(printable(&finding.help)));
        let renderer = if self.coloured { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group.elements(notes).elements(help)])
    }

    /// The first line of a place, underlined. `None` if the head does not have it.
    fn snippet<'a>(&mut self, place: &'a Location, label: Option<&'a str>) -> Option<Snippet<'a, Annotation<'a>>> {
        let read = || Source::new(&place.path, self.head.read(&place.path).ok().flatten().unwrap_or_default());
        let source = self.sources.entry(place.path.clone()).or_insert_with(read);
        let (line, bytes) = (source.line(place.line), place.bytes());
        let end = source.end_of_line(line.start);
        // A syntax error marks one byte, which may be the first of several that make a character.
        let rest = source.text().get(bytes.end..).unwrap_or_default();
        let bytes = bytes.start..bytes.end + rest.iter().take(3).take_while(|byte| **byte & 0xc0 == 0x80).count();
        let part = |range| Some(String::from_utf8_lossy(source.text().get(range)?).replace('\u{feff}', ""));
        let (before, marked) = (part(line.start..bytes.start)?, part(bytes.start..bytes.end.min(end))?);
        let span = before.len()..before.len() + marked.len();
        let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
        let snippet = Snippet::source(before + &marked + &part(bytes.end.min(end)..end)?);
        Some(snippet.path(&place.path).line_start(place.line as usize).annotation(kind.span(span).label(label)))
    }

    fn write_fix(&self, out: &mut dyn Write, fix: &Fix) -> io::Result<()> {
        let style = self.style(AnsiColor::BrightCyan.on_default().bold());
        writeln!(out, "{style}{} fix{style:#}: {}", if fix.safe { "safe" } else { "unsafe" }, printable(&fix.title))?;
        let is_header = |line: &&str| ["diff --git ", "index ", "--- a/"].iter().any(|start| line.starts_with(start));
        for line in fix.patch.lines().filter(|line| !is_header(line)) {
            let (colour, line) = match line.as_bytes() {
                _ if line.starts_with("+++ b/") => (Some(AnsiColor::BrightBlue), &line["+++ b/".len()..]),
                [b'@', ..] => {
                    (Some(AnsiColor::BrightBlue), line.get(..line.rfind(" @@").map_or(0, |at| at + 3)).unwrap_or(line))
                }
                [b'+', ..] => (Some(AnsiColor::Green), line),
                [b'-', ..] => (Some(AnsiColor::Red), line),
                _ => (None, line),
            };
            let style = self.style(colour.map_or_else(Style::new, AnsiColor::on_default));
            writeln!(out, "    {style}{}{style:#}", printable(line))?;
        }
        Ok(())
    }
}

fn summary(report: &Report) -> String {
    let counts =
        [Severity::Error, Severity::Warning, Severity::Note].map(|severity| (report.count(severity), severity));
    let counts: Vec<String> =
        counts.iter().filter(|(n, _)| *n > 0).map(|(n, severity)| count(*n, severity.as_str())).collect();
    let mut text = if counts.is_empty() { "No findings".to_owned() } else { counts.join(", ") };
    let configurations = report.configurations.iter().map(|configuration| match configuration.state {
        State::Complete => configuration.name.clone(),
        State::Incomplete => format!("{} (incomplete)", configuration.name),
        State::Stopped => format!("{} (CMake stops)", configuration.name),
    });
    let configurations: Vec<String> = configurations.collect();
    if !configurations.is_empty() {
        text += &format!(" in {}", configurations.join(", "));
    }
    if !report.incomplete.is_empty() || !report.unreached.is_empty() {
        text += ", but not everything was analysed";
    }
    let fixes = report.findings.iter().filter_map(|finding| finding.fix.as_ref());
    match (fixes.clone().filter(|fix| fix.safe).count(), fixes.filter(|fix| !fix.safe).count()) {
        (0, 0) => text + ".",
        (safe, 0) => format!("{text}. `cmedic fix` mends {safe}."),
        (0, other) => format!("{text}. `cmedic fix --unsafe` mends {other}."),
        (safe, other) => format!("{text}. `cmedic fix` mends {safe}, and with `--unsafe` {other} more."),
    }
}
