//! `cmedic trace`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use cmedic_analysis::trace::{self, Frame, Step, Trace};
use cmedic_analysis::words;
use cmedic_cmake::model::EventKind;

use super::output::printable;
use super::progress::Progress;
use super::{Format, Status, project};

const EXAMPLES: &str = "\
Examples:
  cmedic trace MLIR_TABLEGEN_EXE --config cross
  cmedic trace LLVM_LINK_COMPONENTS --at llvm/tools/opt/CMakeLists.txt:40";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A CMake variable or cache entry
    variable: String,
    /// Only what happens at this line, and where the value there came from
    #[arg(long, value_name = "FILE:LINE", value_parser = place)]
    at: Option<(PathBuf, u32)>,
    /// Read this commit, and not the files on disk
    #[arg(long)]
    rev: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    project: project::Args,
}

fn place(text: &str) -> Result<(PathBuf, u32), &'static str> {
    let parts = text.rsplit_once(':').and_then(|(file, line)| Some((file.into(), line.parse().ok()?)));
    parts.ok_or("expected FILE:LINE")
}

pub fn run(args: &Args) -> Result<Status> {
    let project = args.project.open(args.rev.as_deref(), false)?;
    let at = args.at.as_ref().map(|(file, line)| (project.path(file), *line));
    let at = at.as_ref().map(|(file, line)| (file.as_str(), *line));
    let progress = Progress::new("evaluating CMake");
    let trace = trace::follow(&project.analyzer, &project.tree, &project.overrides, &args.variable, at)?;
    drop(progress);
    args.format.print(&trace, |out| write(out, &trace))?;
    Ok(Status::Success)
}

fn write(out: &mut dyn Write, trace: &Trace) -> io::Result<()> {
    let mut open: &[Frame] = &[];
    for step in &trace.steps {
        let shared = open.iter().zip(&step.frames).take_while(|(a, b)| a == b).count();
        for (depth, frame) in step.frames.iter().enumerate().skip(shared) {
            writeln!(out, "{}{}", "│ ".repeat(depth), printable(&heading(frame)))?;
        }
        open = &step.frames[..step.frames.len() - usize::from(step.kind == EventKind::Died)];
        let indent = "│ ".repeat(step.frames.len());
        match values(trace, step).as_slice() {
            [only] => writeln!(out, "{indent}{}: {only}", printable(&headline(step)))?,
            several => {
                writeln!(out, "{indent}{}:", printable(&headline(step)))?;
                several.iter().try_for_each(|value| writeln!(out, "{indent}    {value}"))?;
            }
        }
    }
    Ok(())
}

/// A directory's name says well enough where it was entered.
fn heading(Frame { name, is_macro, location }: &Frame) -> String {
    match location.as_ref().filter(|_| !name.ends_with('/')) {
        Some(place) => format!("{}{name}  {place}", if *is_macro { "macro " } else { "" }),
        None => name.clone(),
    }
}

fn headline(step: &Step) -> String {
    let verb = match step.kind {
        EventKind::Set => "set",
        EventKind::Raised => "set in the parent scope",
        EventKind::Cached => "cached",
        EventKind::Read => "read",
        EventKind::Died => return "dies with this scope".to_owned(),
    };
    let place = step.location.as_ref().map_or("by the settings or CMake".to_owned(), |place| format!("at {place}"));
    match step.values.iter().map(|value| value.repeats).max() {
        Some(repeats @ 1..) => format!("{verb} {place}, and {} after this", words::count(repeats, "time")),
        _ => format!("{verb} {place}"),
    }
}

/// Each distinct value, with its configurations unless it has them all.
fn values(trace: &Trace, step: &Step) -> Vec<String> {
    let mut groups: Vec<(&Option<String>, Vec<&str>)> = Vec::new();
    for value in &step.values {
        match groups.iter_mut().find(|(text, _)| **text == value.value) {
            Some((_, configurations)) => configurations.push(&value.configuration),
            None => groups.push((&value.value, vec![&value.configuration])),
        }
    }
    let line = |(value, configurations): (&Option<String>, Vec<&str>)| {
        let value = value.as_ref().map_or("no value".to_owned(), |value| format!("{value:?}"));
        let is_everywhere = configurations.len() == trace.configurations.len();
        printable(&if is_everywhere { value } else { format!("{value}  ({})", configurations.join(", ")) }).to_string()
    };
    groups.into_iter().map(line).collect()
}
