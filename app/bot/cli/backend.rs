//! `cmedic backend`.

use std::io::{self, Write};

use anyhow::Result;
use cmedic_analysis::backends::{self, Backend, Item, PlaceKind, Status as Standing};
use cmedic_analysis::words::count;

use super::output::printable;
use super::progress::Progress;
use super::{Format, Status, project};

const EXAMPLES: &str = "\
Examples:
  cmedic backend Xtensa
  cmedic backend riscv64 --base origin/main";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Its directory under llvm/lib/Target, or one of its architectures
    name: String,
    /// Read this commit, and not the files on disk
    #[arg(long)]
    rev: Option<String>,
    /// Show what has been added since this commit
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    project: project::Args,
}

pub fn run(args: &Args) -> Result<Status> {
    let project = args.project.open(args.rev.as_deref(), args.base.is_some())?;
    let base = args.base.as_deref().map(|rev| project.other(rev)).transpose()?;
    let progress = Progress::new("reading the tree");
    let mut backend = backends::find(&backends::describe_all(&project.analyzer, &project.tree)?, &args.name)?.clone();
    if let Some((tip, merge_base)) = base {
        let before = backends::describe_all(&project.analyzer, &merge_base.unwrap_or(tip))?;
        if let Some(before) = before.iter().find(|before| before.name == backend.name) {
            backend = backend.since(before);
        }
    }
    drop(progress);
    args.format.print(&backend, |out| write(out, &backend, args.base.as_deref()))?;
    Ok(Status::Success)
}

fn write(out: &mut dyn Write, backend: &Backend, base: Option<&str>) -> io::Result<()> {
    let mut line = |text: String| writeln!(out, "{}", printable(&text));
    let words = [&backend.architectures[..], &backend.machines].concat().join(", ");
    line(format!("{} ({}): {words}", backend.name, backend.directory))?;
    let since = base.map(|base| format!(" since {base}")).unwrap_or_default();

    for (status, heading) in
        [(Standing::Missing, "Missing"), (Standing::Optional, "Optional"), (Standing::Done, "Done")]
    {
        let all: Vec<&Item> = backend.checklist.iter().filter(|item| item.status == status).collect();
        let changed: Vec<&Item> = all.iter().copied().filter(|item| item.before != Some(status)).collect();
        let new = if base.is_some() { format!(", {}{since}", changed.len()) } else { String::new() };
        line(format!("\n{heading}: {}{new}", all.len()))?;
        for item in if status == Standing::Missing { all } else { changed } {
            line(format!("  {}  {}", item.site, item.location))?;
            if let Some(example) = &item.example {
                line(format!("    {}; {} has `{}`", item.reason, example.backend, example.text))?;
            }
        }
    }

    let places = backend.footprint.iter().map(|file| file.places.len()).sum();
    line(format!(
        "\nFootprint{since}: {} in {}",
        count(places, "line"),
        count(backend.footprint.len(), "common file")
    ))?;
    for file in &backend.footprint {
        line(format!("  {}", file.path))?;
        for place in &file.places {
            let kind = match place.kind {
                PlaceKind::Name => "",
                PlaceKind::Intrinsic => "  (intrinsic)",
                PlaceKind::Type => "  (type)",
            };
            line(format!("  {:>7}  {}{kind}", place.line, place.text))?;
        }
    }
    line(format!("\nIts own files elsewhere{since}: {}", backend.own_files.len()))?;
    backend.own_files.iter().try_for_each(|file| line(format!("  {file}")))
}
