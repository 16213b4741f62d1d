//! `cmedic init`.

use std::fs;
use std::io::Write;

use anyhow::{Context, Result, bail};
use cmedic_analysis::config;

use super::output::printable;
use super::progress::Progress;
use super::{Status, print, project};

const EXAMPLES: &str = "\
Examples:
  cmedic init
  cmedic init -C clang/cmake/caches/Release.cmake -DLLVM_ENABLE_ASSERTIONS=ON";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    project: project::Args,
}

pub fn run(args: &Args) -> Result<Status> {
    let project = args.project.open(None, false)?;
    let path = project.root.join(config::PATH);
    if path.symlink_metadata().is_ok() {
        bail!("{} exists already; move it away to start afresh", path.display());
    }
    let progress = Progress::new("evaluating CMake");
    let starter = config::starter(&project.analyzer, &project.tree, &project.overrides)?;
    drop(progress);
    let written = fs::File::create_new(&path).and_then(|mut file| file.write_all(starter.text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    print(|out| {
        let share = 100 * starter.reached / starter.files.max(1);
        writeln!(out, "Wrote {}.", path.display())?;
        writeln!(out, "Its configurations reach {} of {} CMake files ({share}%).", starter.reached, starter.files)?;
        for (directory, files) in starter.unreached.iter().take(8) {
            writeln!(out, "  {files:>5} not reached in {}", printable(directory))?;
        }
        Ok(())
    })?;
    Ok(Status::Success)
}
