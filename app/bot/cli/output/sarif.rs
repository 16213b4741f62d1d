//! SARIF 2.1.0, for code scanning.

use cmedic_analysis::{Finding, Fix, Location, Report, Severity, Verdict, rules};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(report: &Report) -> Value {
    let rules = rules::ALL.iter().map(|rule| {
        json!({
            "id": rule.id,
            "shortDescription": { "text": rule.summary },
            "help": { "text": rule.explanation, "markdown": rule.explanation },
            "defaultConfiguration": { "level": rule.severity },
        })
    });
    let notifications =
        super::caveats(report).map(|(text, _)| json!({ "level": "warning", "message": { "text": text } }));
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "cmedic", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules) } },
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": report.verdict() != Verdict::Unknown,
                "toolExecutionNotifications": Value::from_iter(notifications),
            }],
            "results": Value::from_iter(report.findings.iter().map(result)),
        }],
    })
}

fn result(finding: &Finding) -> Value {
    let related = finding.related.iter().enumerate().map(|(id, related)| {
        json!({ "id": id, "physicalLocation": physical(&related.location), "message": { "text": related.message } })
    });
    json!({
        "ruleId": finding.rule,
        "level": if finding.inherited { Severity::Note } else { finding.severity },
        "message": { "text": super::paragraph(finding) },
        "locations": [{ "physicalLocation": physical(&finding.location) }],
        "relatedLocations": Value::from_iter(related),
        "partialFingerprints": { "cmedic/v1": finding.fingerprint },
        "fixes": Value::from_iter(finding.fix.iter().filter(|fix| !fix.replacements.is_empty()).map(fix)),
    })
}

fn artifact(path: &str) -> Value {
    json!({ "uri": utf8_percent_encode(path, ESCAPED_IN_PATHS).to_string(), "uriBaseId": "%SRCROOT%" })
}

fn physical(place: &Location) -> Value {
    let region = json!({ "startLine": place.line.max(1), "startColumn": place.column.max(1) });
    json!({ "artifactLocation": artifact(&place.path), "region": region })
}

fn fix(fix: &Fix) -> Value {
    let changes = fix.replacements.chunk_by(|a, b| a.path == b.path).map(|in_file| {
        let replacements = in_file.iter().map(|lines| {
            let region = json!({ "startLine": lines.first_line, "startColumn": 1, "endLine": lines.last_line + 1, "endColumn": 1 });
            json!({ "deletedRegion": region, "insertedContent": { "text": lines.text } })
        });
        json!({ "artifactLocation": artifact(&in_file[0].path), "replacements": Value::from_iter(replacements) })
    });
    json!({ "description": { "text": fix.title }, "artifactChanges": Value::from_iter(changes) })
}
