//! The check run: its conclusion, its annotations and its button.

use cmedic_analysis::{Finding, Severity};

use super::markdown::clip;
use super::{Story, short_name};
use crate::server::github::{Action, Annotation, Conclusion, Verdict};

pub const FIX_BUTTON: &str = "fix";
/// Each fifty take a request.
const MOST_ANNOTATIONS: usize = 500;

impl Story<'_> {
    pub fn verdict(&self) -> Verdict {
        use cmedic_analysis::Verdict::{Fail, Partial, Pass, Unknown};
        // Branch protection lets `neutral` through, so it is only for gaps that the change did not make.
        let conclusion = match self.outcome.report.verdict() {
            _ if self.run.error.is_some() => Conclusion::Failure,
            Fail | Unknown => Conclusion::Failure,
            Partial => Conclusion::Neutral,
            Pass => Conclusion::Success,
        };
        let button = Action { label: "Apply fixes", identifier: FIX_BUTTON, description: "Commit the checked patches" };
        let fixable = self.can_fix && self.own().any(|finding| finding.fix.is_some());
        let placed = self.own().filter(|finding| !finding.location.path.is_empty());
        Verdict {
            conclusion,
            title: self.title(),
            summary: self.summary(),
            annotations: placed.take(MOST_ANNOTATIONS).map(annotation).collect(),
            actions: fixable.then_some(button).into_iter().collect(),
        }
    }
}

/// GitHub shows an annotation as plain text.
fn annotation(finding: &Finding) -> Annotation {
    let line = finding.location.line.max(1);
    let configurations = format!("Configurations: {}", finding.configurations.join(", "));
    Annotation {
        path: finding.location.path.clone(),
        start_line: line,
        end_line: line,
        annotation_level: match finding.severity {
            Severity::Error => "failure",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        },
        title: format!("{} ({})", finding.rule, short_name(&finding.fingerprint)),
        message: [&finding.message, &finding.help, &configurations].map(|part| clip(part, 2_000)).join("\n"),
    }
}

pub fn cancelled() -> Verdict {
    Verdict {
        conclusion: Conclusion::Cancelled,
        title: "Superseded".to_owned(),
        summary: "The pull request was closed, changed or rechecked before this run ended.".to_owned(),
        annotations: Vec::new(),
        actions: Vec::new(),
    }
}
