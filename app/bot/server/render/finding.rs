//! One finding in Markdown, at three lengths.

use cmedic_analysis::words::count;
use cmedic_analysis::{Finding, Location, Severity};

use super::diagram::diagram;
use super::markdown::{block, code, details, list, prose};
use super::short_name;

const LONGEST_PATCH: usize = 8_000;

fn sign(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "🔴",
        Severity::Warning => "🟠",
        Severity::Note => "🔵",
    }
}

pub fn place(location: &Location) -> String {
    code(&location.to_string())
}

pub fn configurations(names: &[String]) -> String {
    let shown: Vec<_> = names.iter().take(8).map(|name| code(name)).collect();
    shown.join(", ") + if names.len() > shown.len() { " and more" } else { "" }
}

/// An item of a list.
pub fn line(finding: &Finding) -> String {
    let Finding { severity, message, location, fingerprint, .. } = finding;
    format!("{} {} at {} · {}", sign(*severity), prose(message), place(location), code(short_name(fingerprint)))
}

/// What breaks, where, and what to do.
pub fn gist(finding: &Finding) -> String {
    let Finding { severity, rule, fingerprint, .. } = finding;
    let mut text = format!("{} **{severity}** {} · {}\n\n", sign(*severity), code(rule), code(short_name(fingerprint)));
    text += &format!("{}\n\n", prose(&finding.message));
    if !finding.configurations.is_empty() {
        text += &format!("Configurations: {}\n\n", configurations(&finding.configurations));
    }
    if !finding.help.is_empty() {
        text += &format!("{}\n\n", prose(&finding.help));
    }
    text
}

/// The places that tell its story, and a picture of them.
pub fn evidence(finding: &Finding) -> String {
    let related = finding.related.iter().map(|it| format!("{}: {}", place(&it.location), prose(&it.message)));
    let mut text = format!("- At {}\n{}", place(&finding.location), list(related, 3_000));
    if !finding.affected.is_empty() {
        text += &format!(
            "- It also affects {}: {}\n",
            count(finding.affected.len(), "target"),
            configurations(&finding.affected)
        );
    }
    text + "\n" + &diagram(&finding.chains).map(|picture| picture + "\n").unwrap_or_default()
}

/// What the fix does, and how far it can be trusted.
pub fn remedy(finding: &Finding) -> String {
    let Some(fix) = &finding.fix else { return String::new() };
    let caveat = if fix.safe { "" } else { " It rests on a reading of the C++, so let a build confirm it." };
    format!("**Fix:** {}. Checked in every configuration.{caveat}\n\n", prose(fix.title.trim_end_matches('.')))
}

pub fn patch(finding: &Finding) -> String {
    let (Some(fix), text) = (&finding.fix, remedy(finding)) else { return String::new() };
    match (fix.patch.len() > LONGEST_PATCH, fix.patch.lines().count() > 40) {
        (true, _) => text + "The patch is too long to show here; the command below prints it with `--format diff`.\n\n",
        (_, true) => text + &details("The patch", &block("diff", &fix.patch)),
        _ => text + &block("diff", &fix.patch) + "\n",
    }
}
