//! The account of a run, which is both the summary comment and the check run's summary.

use cmedic_analysis::words::count;
use cmedic_analysis::{Finding, Severity, Verdict};

use super::markdown::{BUDGET, Marker, block, code, details, list, prose};
use super::{Story, finding, short_name};

/// So many findings are told in full. The rest get a line each.
const IN_FULL: usize = 10;
/// The most bytes of each list beside the findings.
const ASIDE: usize = 3_000;

impl Story<'_> {
    pub fn title(&self) -> String {
        let report = &self.outcome.report;
        let tally = [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(|severity| {
            let number = self.own().filter(|finding| finding.severity == severity).count();
            (number > 0).then(|| count(number, severity.as_str()))
        });
        let mut parts: Vec<_> = tally.collect();
        match report.verdict() {
            _ if self.run.error.is_some() => return "The analysis failed".to_owned(),
            Verdict::Unknown => parts.push("Part of the build could not be evaluated".to_owned()),
            Verdict::Partial if !report.unreached.is_empty() => {
                parts.push(format!(
                    "{} not reached by any configuration",
                    count(report.unreached.len(), "changed file")
                ));
            }
            Verdict::Partial if parts.is_empty() => parts.push("No new findings in what could be evaluated".to_owned()),
            _ if parts.is_empty() => parts.push("No new findings".to_owned()),
            _ => {}
        }
        if !report.fixed.is_empty() {
            parts.push(format!("{} fixed", count(report.fixed.len(), "old finding")));
        }
        parts.join(", ")
    }

    pub fn comment(&self) -> String {
        Marker::summary().above(&format!("## cmedic: {}\n\n{}", self.title(), self.summary()))
    }

    pub fn summary(&self) -> String {
        if let Some(error) = &self.run.error {
            let head = self.run.head_sha.short();
            return format!(
                "Nothing is known of {head}, because {}\n\nComment `/cmedic recheck` to try again.\n",
                prose(error)
            );
        }
        let (mut text, end) = (String::new(), self.asides() + &self.footer());
        let room = BUDGET.saturating_sub(end.len());
        let mut findings = self.own().peekable();
        for _ in 0..IN_FULL {
            let Some(section) = findings.peek().map(|finding| self.section(finding)) else { break };
            if text.len() + section.len() > room * 2 / 3 {
                break;
            }
            text += &section;
            findings.next();
        }
        let rest: Vec<_> = findings.collect();
        if !rest.is_empty() {
            let lines = list(rest.iter().map(|it| finding::line(it)), (room - text.len()).saturating_sub(1_000));
            text += &details(&count(rest.len(), "more finding"), &lines);
            let place = self.link.as_ref().map(|link| format!("[the dashboard]({link})"));
            let place = place.unwrap_or_else(|| "the check run's annotations, or run the command below".to_owned());
            text += &format!("For all of them, see {place}.\n\n");
        }
        text + &end
    }

    fn section(&self, it: &Finding) -> String {
        let mut text = finding::gist(it) + &finding::evidence(it) + &finding::patch(it);
        text += &format!("To see it locally: {}", code(&format!("{} --rule {}", self.local_command(), it.rule)));
        if self.can_fix && it.fix.is_some() {
            text += &format!("\nTo commit the fix: `/cmedic fix {}`", short_name(&it.fingerprint));
        }
        text + "\n\n---\n\n"
    }

    fn local_command(&self) -> String {
        let base = self.run.base_sha.as_ref().map(|base| format!(" --base {}", base.short())).unwrap_or_default();
        format!("cmedic check --rev {}{base}", self.run.head_sha.short())
    }

    fn asides(&self) -> String {
        let (report, mut text) = (&self.outcome.report, String::new());
        let mut aside = |title: String, items: Vec<String>, folded: bool| match (items.len(), folded) {
            (0, _) => {}
            (_, true) => text += &details(&title, &list(items.into_iter(), ASIDE)),
            _ => text += &format!("**{title}**\n\n{}\n", list(items.into_iter(), ASIDE)),
        };
        let gaps = |in_base: bool| {
            let gaps = report.incomplete.iter().filter(move |gap| gap.in_base == in_base);
            let lines = gaps.map(|gap| {
                let place = gap.location.as_ref().map(|it| format!(" at {}", finding::place(it))).unwrap_or_default();
                format!("{}{place}", prose(&gap.message))
            });
            lines.collect()
        };
        let unreached = report.unreached.iter().map(|file| {
            let setting = file.setting.as_ref().map(|it| format!(", which {} would reach", code(&format!("-D{it}"))));
            let unlisted = file.unlisted.as_ref().map(|it| format!(", as no `add_subdirectory` names {}", code(it)));
            code(&file.path) + &setting.or(unlisted).unwrap_or_default()
        });
        let fixed = report.fixed.iter().map(|it| format!("{} {}", code(&it.rule), prose(&it.message)));

        aside("Not evaluated, so findings may be missing".into(), gaps(false), false);
        aside(
            "Not checked, since CMake would stop in them".into(),
            report.stopped().map(|it| code(&it.name)).collect(),
            false,
        );
        aside("Not checked, since no configuration reaches them".into(), unreached.collect(), false);
        let conflicts = report.conflicts.iter().map(|path| code(path)).collect();
        aside("Compared with the merge base, since these conflict with the base branch".into(), conflicts, false);
        aside(format!("✅ This change fixes {}", count(report.fixed.len(), "old finding")), fixed.collect(), false);
        aside("Ignored by a maintainer".into(), self.outcome.ignored.iter().map(finding::line).collect(), true);
        aside("Not evaluated, here or on the base".into(), gaps(true), true);
        text + &self.inherited()
    }

    /// Upstream's findings, each with its patch while there is room.
    fn inherited(&self) -> String {
        let mut rest = self.outcome.report.findings.iter().filter(|it| it.inherited).peekable();
        let (total, mut text) = (rest.clone().count(), String::new());
        let with_patch = |it: &Finding| {
            let patch = it.fix.as_ref().map(|fix| format!("To send upstream:\n\n{}\n", block("diff", &fix.patch)));
            format!("{}\n\n{}", finding::line(it), patch.unwrap_or_default())
        };
        while let Some(section) = rest.peek().map(|it| with_patch(it)).filter(|it| text.len() + it.len() < 3 * ASIDE) {
            text += &section;
            rest.next();
        }
        text += &list(rest.collect::<Vec<_>>().into_iter().map(finding::line), ASIDE);
        if total == 0 { text } else { details(&format!("Inherited from upstream: {}", count(total, "finding")), &text) }
    }

    fn footer(&self) -> String {
        let names: Vec<_> = self.outcome.report.configurations.iter().map(|it| it.name.clone()).collect();
        let mut text = format!("Checked {} in {}.", self.run.head_sha.short(), finding::configurations(&names));
        if let Some(link) = &self.link {
            text += &format!(" [History]({link}).");
        }
        if self.own().next().is_none() {
            return text + "\n";
        }
        if self.can_fix && self.own().any(|finding| finding.fix.is_some()) {
            text += " Comment `/cmedic fix` to commit all the fixes, or `/cmedic help` for more.";
        }
        let base = self.run.base_sha.as_ref().map(|base| format!(" {base}")).unwrap_or_default();
        let commands = format!("git fetch origin {}{base}\n{}", self.run.head_sha, self.local_command());
        text + "\n\n" + &details("Run it yourself", &block("sh", &commands))
    }
}
