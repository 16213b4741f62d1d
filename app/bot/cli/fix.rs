//! `cmedic fix`.

use std::fs;

use anyhow::{Context, Result};
use cmedic_analysis::words::count;
use cmedic_analysis::{Fixes, combine};

use super::check::{self, Selection};
use super::output::{self, WARNING, printable};
use super::{Status, print, project, remark};

const EXAMPLES: &str = "\
Examples:
  cmedic fix --base origin/main                 mend what this branch breaks, where that is safe
  cmedic fix --unsafe --rule unused-link        remove the links that nothing needs";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Also apply patches that rest on an inference about C++
    #[arg(long = "unsafe")]
    allow_unsafe: bool,
    #[command(flatten)]
    project: project::Args,
}

pub fn run(args: &Args) -> Result<Status> {
    let project = args.project.open(None, args.selection.base.is_some())?;
    let mut report = args.selection.analyze(&project, if args.allow_unsafe { Fixes::All } else { Fixes::Safe })?;
    let inherited = report.findings.extract_if(.., |finding| finding.inherited).count();
    let fixable: Vec<_> = report.findings.extract_if(.., |finding| finding.fix.is_some()).collect();
    let combined = combine(&project.tree, fixable.iter().filter_map(|finding| finding.fix.as_ref()))?;
    for (path, contents) in &combined.files {
        fs::write(project.root.join(path), contents).with_context(|| format!("cannot write {path}"))?;
    }
    let (left, fixed): (Vec<_>, Vec<_>) =
        fixable.into_iter().enumerate().partition(|(index, _)| combined.skipped.contains(index));
    report.findings.extend(left.into_iter().map(|(_, finding)| finding));

    print(|out| {
        for (_, finding) in &fixed {
            let title = finding.fix.as_ref().map_or("", |fix| &fix.title);
            writeln!(out, "{}", printable(&format!("{}: {title} [{}]", finding.location, finding.rule)))?;
        }
        write!(out, "Fixed {} in {}", count(fixed.len(), "finding"), count(combined.files.len(), "file"))?;
        match report.findings.len() {
            0 => writeln!(out, "."),
            left if args.allow_unsafe => writeln!(out, "; {left} left, with no verified patch."),
            left => writeln!(out, "; {left} left, with no safe patch. `--unsafe` also tries the other kind."),
        }
    })?;
    if inherited > 0 {
        let advice = "left alone, as upstream's; `cmedic check --format diff` prints the patches to send there";
        remark(WARNING, "note", &format!("{} {advice}", count(inherited, "finding")));
    }
    output::caveats(&report).for_each(|(message, _)| remark(WARNING, "warning", &message));
    Ok(check::status(&report))
}
