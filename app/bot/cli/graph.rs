//! `cmedic graph`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Write};
use std::rc::Rc;

use anyhow::{Result, bail};
use cmedic_analysis::links::TargetSet;
use cmedic_analysis::source::is_cxx_source;
use cmedic_analysis::{Build, Configuration};
use cmedic_cmake::Model;
use cmedic_cmake::model::{Link, Problem, Span, TargetId};
use serde::Serialize;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::output::{self, ERROR, WARNING};
use super::{Status, print, project, remark};

const EXAMPLES: &str = "\
Examples:
  cmedic graph --config dylib > dylib.json
  cmedic graph --target LLVMLinker --format dot | dot -Tsvg > linker.svg";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Read this commit, and not the files on disk
    #[arg(long)]
    rev: Option<String>,
    /// Only this target, what it links and what links it
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    #[arg(long, value_enum, default_value = "json")]
    format: Format,
    #[command(flatten)]
    project: project::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Dot,
    Mermaid,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut project = args.project.open(args.rev.as_deref(), false)?;
    if project.overrides.configurations.len() > 1 {
        bail!("`graph` evaluates one configuration, so give `--config` once");
    }
    let configurations = Configuration::read(&project.tree, &project.overrides)?;
    project.overrides.configurations = configurations.into_iter().take(1).map(|first| first.name).collect();
    let build = &*project.snapshot()?.builds[0];
    let model = &build.model;
    let describe = |problem: &Problem| match problem.span {
        Some(span) => format!("{}:{}: {}", model.path(span), span.line, problem.message),
        None => problem.message.clone(),
    };
    model.errors.iter().for_each(|error| remark(ERROR, "CMake would stop", &describe(error)));
    model.incomplete.iter().for_each(|gap| remark(WARNING, "not evaluated", &describe(gap)));

    let centre = args.target.as_deref().map(|name| build.target(name)).transpose()?;
    let edges: BTreeSet<(TargetId, TargetId)> = (model.target_ids().filter(|&id| !model[id].imported))
        .flat_map(|id| {
            [build.graph().links(id), build.graph().interface(id)].concat().into_iter().map(move |to| (id, to))
        })
        .filter(|&(from, to)| centre.is_none_or(|centre| centre == from || centre == to))
        .collect();
    let linked: BTreeSet<TargetId> = edges.iter().flat_map(|&(from, to)| [from, to]).chain(centre).collect();
    match args.format {
        Format::Json => {
            let listed = model.target_ids().filter(|id| centre.is_none() || linked.contains(id));
            print(|out| write_json(out, build, listed))?;
        }
        Format::Dot | Format::Mermaid => {
            let drawn = model
                .target_ids()
                .filter(|&id| linked.contains(&id) || (centre.is_none() && model[id].kind.compiles()));
            print(|out| draw(out, args.format, build, drawn, &edges))?;
        }
    }
    Ok(match model.errors.is_empty() {
        false => Status::Findings,
        true if build.is_sound() => Status::Success,
        true => Status::NotAnalysed,
    })
}

#[derive(Serialize)]
struct Graph<'a> {
    configuration: &'a Configuration,
    targets: BTreeMap<&'a str, Node<'a>>,
    errors: Vec<serde_json::Value>,
    incomplete: Vec<serde_json::Value>,
    assumptions: Vec<serde_json::Value>,
}

#[derive(Serialize)]
struct Node<'a> {
    r#type: &'static str,
    dir: &'a str,
    links: Vec<&'a str>,
    interface_links: Vec<&'a str>,
    dependencies: Rc<RawValue>,
    sources: BTreeSet<&'a str>,
}

fn write_json(out: &mut dyn Write, build: &Build, listed: impl Iterator<Item = TargetId>) -> io::Result<()> {
    let model = &build.model;
    // Thousands of targets may share one long list, which is then rendered once.
    let mut lists = HashMap::new();
    let node = |id: TargetId| {
        let target = &model[id];
        let render = || to_raw_value(&names(model, &target.dependencies)).expect("strings are valid JSON").into();
        let compiled =
            target.sources.iter().filter(|source| source.compiled && !source.generated && target.kind.compiles());
        let node = Node {
            r#type: target.kind.name(),
            dir: &target.directory,
            links: names(model, &target.links),
            interface_links: names(model, &target.interface_links),
            dependencies: Rc::clone(lists.entry(target.dependencies.as_ptr()).or_insert_with(render)),
            sources: compiled
                .map(|source| &*source.path)
                .filter(|path| !path.starts_with('/') && is_cxx_source(path))
                .collect(),
        };
        (&*target.name, node)
    };
    let location = |span: Option<Span>| span.map(|span| json!({ "path": model.path(span), "line": span.line }));
    let problems =
        |all: &[Problem]| all.iter().map(|p| json!({ "message": p.message, "location": location(p.span) })).collect();
    let graph = Graph {
        configuration: &build.configuration,
        targets: listed.filter(|&id| !model[id].imported).map(node).collect(),
        errors: problems(&model.errors),
        incomplete: problems(&model.incomplete),
        assumptions: (model.assumptions.iter())
            .map(|a| json!({ "question": a.question, "answer": a.answer, "location": location(a.span) }))
            .collect(),
    };
    output::json(out, &graph)
}

/// In order, each once, with aliases resolved and without linker flags.
fn names<'a>(model: &'a Model, links: &'a [Link]) -> Vec<&'a str> {
    let (mut targets, mut others) = (TargetSet::default(), BTreeSet::new());
    let name = |link: &'a Link| match (link.target, &*link.name) {
        (Some(id), _) => targets.insert(id).then(|| &*model[id].name),
        (None, name) => ((!name.starts_with('-') || name.starts_with("-l")) && others.insert(name)).then_some(name),
    };
    links.iter().filter(|link| !link.compile_only).filter_map(name).collect()
}

/// A link that consumers do not get is dashed.
fn draw(
    out: &mut dyn Write,
    format: Format,
    build: &Build,
    nodes: impl Iterator<Item = TargetId>,
    edges: &BTreeSet<(TargetId, TargetId)>,
) -> io::Result<()> {
    let is_dot = matches!(format, Format::Dot);
    writeln!(out, "{}", if is_dot { "digraph links {\n  rankdir=LR;\n  node [shape=box];" } else { "flowchart LR" })?;
    for id in nodes {
        let name = output::printable(&build.model[id].name).replace(['"', '\\', '<', '>', '`', '\n'], "_");
        match is_dot {
            true => writeln!(out, "  n{} [label=\"{name}\"];", id.0)?,
            false => writeln!(out, "  n{}[\"{name}\"]", id.0)?,
        }
    }
    for &(from, to) in edges {
        let (arrow, end) = match (is_dot, build.graph().interface(from).contains(&to)) {
            (true, true) => ("->", ";"),
            (true, false) => ("->", " [style=dashed];"),
            (false, true) => ("-->", ""),
            (false, false) => ("-.->", ""),
        };
        writeln!(out, "  n{} {arrow} n{}{end}", from.0, to.0)?;
    }
    if is_dot { writeln!(out, "}}") } else { Ok(()) }
}
