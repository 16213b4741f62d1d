//! `cmedic check`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use cmedic_analysis::{Base, Fixes, Policy, Report, Request, Verdict, combine};
use cmedic_tree::path;

use super::output::{self, WARNING};
use super::progress::Progress;
use super::project::{self, Project};
use super::{Status, print, remark};

const EXAMPLES: &str = "\
Examples:
  cmedic check                                  everything in this checkout
  cmedic check --base origin/main               what this branch and its uncommitted edits would break
  cmedic check --rule unused-link --path mlir   one rule, in one directory
  cmedic check --format diff | git apply        apply every patch, safe or not";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Read this commit, and not the files on disk
    #[arg(long)]
    rev: Option<String>,
    #[command(flatten)]
    selection: Selection,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    project: project::Args,
}

/// Which findings a command is about.
#[derive(clap::Args)]
pub struct Selection {
    /// Only what is new since this commit, as for a pull request against it
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Run only this rule, even if it is switched off
    #[arg(long = "rule", value_name = "ID")]
    rules: Vec<String>,
    /// Only findings whose location starts with this
    #[arg(long = "path", value_name = "PREFIX")]
    prefixes: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// One patch for `git apply`, with every fix, safe or not
    Diff,
}

pub fn run(args: &Args) -> Result<Status> {
    let project = args.project.open(args.rev.as_deref(), args.selection.base.is_some())?;
    let report =
        args.selection.analyze(&project, if args.format == Format::Diff { Fixes::All } else { Fixes::Usual })?;
    match args.format {
        Format::Text => print(|out| output::text::write(out, &project.tree, &report))?,
        Format::Json => print(|out| output::json(out, &report))?,
        Format::Sarif => print(|out| output::json(out, &output::sarif::log(&report)))?,
        Format::Github => print(|out| output::github::write(out, &report))?,
        Format::Diff => {
            let combined = combine(&project.tree, report.findings.iter().filter_map(|finding| finding.fix.as_ref()))?;
            print(|out| out.write_all(combined.patch.as_bytes()))?;
            output::caveats(&report).for_each(|(message, _)| remark(WARNING, "warning", &message));
        }
    }
    Ok(status(&report))
}

pub fn status(report: &Report) -> Status {
    match report.verdict() {
        Verdict::Pass | Verdict::Partial => Status::Success,
        Verdict::Fail => Status::Findings,
        Verdict::Unknown => Status::NotAnalysed,
    }
}

impl Selection {
    pub fn analyze(&self, project: &Project, fixes: Fixes) -> Result<Report> {
        let base = self.base.as_deref().map(|rev| project.other(rev)).transpose()?;
        if let Some((_, None)) = base {
            let advice =
                "no merge base is in this clone, so the two trees are compared as they are; fetch more history";
            remark(WARNING, "warning", advice);
        }
        let base = base.as_ref().map(|(tip, common)| Base { tip, merge_base: common.as_ref().unwrap_or(tip) });

        let branch = Policy::read(base.map_or(&project.tree, |base| base.tip)).ok().and_then(|policy| policy.upstream);
        let upstream = branch.and_then(|branch| {
            let merged = project.other(&branch).or_else(|_| project.other(&format!("origin/{branch}")));
            merged.ok().and_then(|(_, common)| common).or_else(|| {
                let advice = format!("this clone shares no history with `{branch}`, so no finding counts as inherited");
                remark(WARNING, "warning", &advice);
                None
            })
        });

        let paths: Vec<String> = self.prefixes.iter().map(|prefix| project.path(prefix)).collect();
        for prefix in paths.iter().filter(|prefix| !prefix.is_empty()) {
            let entries = project.tree.list(path::parent(prefix))?;
            if !entries.iter().any(|(name, _)| name.starts_with(path::file_name(prefix))) {
                bail!("no path of the tree starts with `{prefix}`");
            }
        }

        let progress = Progress::new("starting");
        let request = Request {
            head: &project.tree,
            base,
            upstream: upstream.as_ref(),
            rules: self.rules.clone(),
            paths,
            overrides: project.overrides.clone(),
            fixes,
            is_future_base: false,
            progress: &|stage| progress.say(stage.description()),
        };
        Ok(project.analyzer.analyze(&request)?)
    }
}
