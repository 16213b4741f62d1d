//! `cmedic why`.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::Result;
use cmedic_analysis::why::{self, Answer, Edge, Use};

use super::output::printable;
use super::{Format, Status, project};

const EXAMPLES: &str = "\
Examples:
  cmedic why opt LLVMSupport
  cmedic why opt m
  cmedic why mlir-opt MLIRIR --config dylib";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The executable or library whose link line is in question
    target: String,
    /// One of the tree's libraries, or one of the system's, such as `m` or `ZLIB::ZLIB`
    library: String,
    /// Read this commit, and not the files on disk
    #[arg(long)]
    rev: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    project: project::Args,
}

pub fn run(args: &Args) -> Result<Status> {
    let snapshot = args.project.open(args.rev.as_deref(), false)?.snapshot()?;
    let answer = why::ask(snapshot, &args.target, &args.library)?;
    args.format.print(&answer, |out| write(out, &answer))?;
    Ok(Status::Success)
}

fn write(out: &mut dyn Write, answer: &Answer) -> io::Result<()> {
    let (target, library) = (printable(&answer.target), printable(&answer.library));
    for routes in &answer.routes {
        writeln!(out, "In {}:", printable(&routes.configurations.join(", ")))?;
        match routes.edges.is_empty() {
            true => writeln!(out, "  `{library}` does not reach `{target}`.")?,
            false => write_tree(out, &answer.target, &routes.edges)?,
        }
        writeln!(out)?;
    }
    if !answer.unknown.is_empty() {
        writeln!(out, "Not known in {}: see `cmedic check`.\n", printable(&answer.unknown.join(", ")))?;
    }
    if !answer.external && answer.uses.iter().all(|used| used.target != answer.target) {
        writeln!(out, "No source of `{target}` was seen to use `{library}`.")?;
    }
    for Use { target, place } in &answer.uses {
        writeln!(out, "{}", printable(&format!("{}: `{target}` {}", place.location, place.message)))?;
    }
    Ok(())
}

/// Prints each edge once. A library whose own links were shown before is marked `(*)`.
fn write_tree(out: &mut dyn Write, root: &str, edges: &[Edge]) -> io::Result<()> {
    let children = |name: &str, indent: &str| -> Vec<(&Edge, String, bool)> {
        let own = edges.iter().rev().filter(|edge| edge.from == name);
        own.enumerate().map(|(index, edge)| (edge, indent.to_owned(), index == 0)).collect()
    };
    writeln!(out, "  {}", printable(root))?;
    let (mut pending, mut shown) = (children(root, "  "), BTreeSet::from([root]));
    while let Some((edge, indent, is_last)) = pending.pop() {
        let mut below = children(&edge.to, &format!("{indent}{}", if is_last { "   " } else { "│  " }));
        let repeated = !shown.insert(&edge.to) && !below.is_empty();
        let (branch, mark) = (if is_last { "└─" } else { "├─" }, if repeated { " (*)" } else { "" });
        let how = if edge.private { " (private)" } else { "" };
        writeln!(out, "{indent}{branch} {}", printable(&format!("{}{mark}{how}  {}", edge.to, edge.location)))?;
        if !repeated {
            pending.append(&mut below);
        }
    }
    Ok(())
}
