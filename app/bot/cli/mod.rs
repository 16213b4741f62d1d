//! The command line. Each command is a file with its arguments and a `run`; results go to standard output, and
//! progress and remarks to standard error.

mod backend;
mod check;
mod completions;
mod fix;
mod graph;
mod init;
mod output;
mod progress;
mod project;
mod rules;
mod trace;
mod why;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anstream::eprintln;
use clap::{Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  cmedic check                       everything in this checkout
  cmedic check --base origin/main    what this branch and its uncommitted edits would break
  cmedic fix --base origin/main      apply the safe patches for that
  cmedic why opt LLVMSupport         how a library gets onto a link line

Exit status: 0, or 1 for findings at or above `fail_on`, or 2 when the analysis could not be done.";

/// Finds what a change breaks in the shared, dylib and cross builds of an llvm-project fork.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Report what is wrong with a tree, or with a change to it
    Check(check::Args),
    /// Apply verified patches to the files on disk
    Fix(fix::Args),
    /// Print one configuration's targets and links
    Graph(graph::Args),
    /// Show every way that a library reaches a target, and what needs it
    Why(why::Args),
    /// Show where a variable is set, lost and read
    Trace(trace::Args),
    /// Show a backend's porting checklist, and where common code names it
    Backend(backend::Args),
    /// List the rules, or explain one
    Rules(rules::Args),
    /// Write a .cmedic.toml that covers this tree
    Init(init::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    #[cfg(feature = "server")]
    #[command(flatten)]
    Server(Box<crate::server::Command>),
}

/// How a command ended.
#[derive(Clone, Copy)]
enum Status {
    Success = 0,
    Findings = 1,
    NotAnalysed = 2,
}

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Check(args) => check::run(&args),
        Command::Fix(args) => fix::run(&args),
        Command::Graph(args) => graph::run(&args),
        Command::Why(args) => why::run(&args),
        Command::Trace(args) => trace::run(&args),
        Command::Backend(args) => backend::run(&args),
        Command::Rules(args) => rules::run(&args),
        Command::Init(args) => init::run(&args),
        Command::Completions(args) => completions::run(&args),
        #[cfg(feature = "server")]
        Command::Server(command) => command.run().map(|()| Status::Success),
    };
    let status = result.unwrap_or_else(|error| {
        remark(output::ERROR, "error", &format!("{error:#}"));
        Status::NotAnalysed
    });
    ExitCode::from(status as u8)
}

/// Writes a command's result. A reader that stops early, as `head` does, is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn remark(style: anstyle::Style, label: &str, message: &str) {
    eprintln!("{style}{label}{style:#}: {}", output::printable(message));
}

/// How a command that answers one question prints its answer.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Format {
    fn print(
        self,
        answer: &impl serde::Serialize,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        match self {
            Self::Text => print(text),
            Self::Json => print(|out| output::json(out, answer)),
        }
    }
}
