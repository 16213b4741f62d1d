//! Workflow commands, which GitHub Actions shows as annotations.

use std::io::{self, Write};

use cmedic_analysis::{Location, Report, Severity};

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for finding in &report.findings {
        let level = match finding.severity {
            Severity::Error if !finding.inherited => "error",
            Severity::Warning if !finding.inherited => "warning",
            _ => "notice",
        };
        annotate(out, level, &finding.rule, Some(&finding.location), &super::paragraph(finding))?;
    }
    super::caveats(report).try_for_each(|(message, place)| annotate(out, "warning", "cmedic", place, &message))
}

fn annotate(out: &mut dyn Write, level: &str, title: &str, place: Option<&Location>, message: &str) -> io::Result<()> {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let place = place.map(|at| format!(",file={},line={},col={}", property(&at.path), at.line, at.column));
    writeln!(out, "::{level} title={}{}::{}", property(title), place.unwrap_or_default(), data(message))
}
