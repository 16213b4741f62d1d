//! Configures a checkout with real CMake, and compares every target that is no utility with the model's.
//!
//! `cargo run --release -p cmedic-cmake --example agreement -- CHECKOUT SOURCE_DIR [-C FILE | -DNAME=VALUE]...`
//!
//! Unlike cmedic itself, this runs the checkout's code.

#[path = "../tests/cmake/codemodel.rs"]
mod codemodel;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use cmedic_cmake::model::{Link, TargetKind};
use cmedic_cmake::{Model, SOURCE_ROOT, Settings};
use cmedic_tree::{Tree, path};
use codemodel::{items, names, text};

const USAGE: &str = "usage: agreement CHECKOUT SOURCE_DIR [-C FILE | -DNAME=VALUE]...";
const LINKS: &str = "links";
const PASSES_ON: &str = "passes on";

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// For each target, a set of what it is, links, passes on and compiles.
type Targets = BTreeMap<String, BTreeSet<(&'static str, String)>>;

fn main() -> Result<ExitCode> {
    let mut arguments = std::env::args().skip(1);
    let root = Path::new(&arguments.next().ok_or(USAGE)?).canonicalize()?;
    let root = root.to_str().ok_or("the checkout's path is not UTF-8")?;
    let source_dir = arguments.next().and_then(|given| path::join("", &given)).ok_or(USAGE)?;
    let mut settings = Settings { source_dir, ..Settings::default() };
    while let Some(argument) = arguments.next() {
        match argument.strip_prefix("-D").and_then(|rest| rest.split_once('=')) {
            Some((name, value)) => settings.defines.push((name.into(), value.replace(root, SOURCE_ROOT))),
            None => settings.cache_files.push(arguments.next().filter(|_| argument == "-C").ok_or(USAGE)?),
        }
    }
    let mut sides = [real(root, &settings)?, ours(&cmedic_cmake::evaluate(&Tree::folder(root.as_ref())?, &settings))];
    // Which system libraries and packages are linked depends on the machine.
    let all: BTreeSet<String> = sides.iter().flat_map(|side| side.keys().cloned()).collect();
    for facts in sides.iter_mut().flat_map(|side| side.values_mut()) {
        facts.retain(|(what, name)| ![LINKS, PASSES_ON].contains(what) || all.contains(name));
    }
    let differing: Vec<&String> = all.iter().filter(|&name| sides[0].get(name) != sides[1].get(name)).collect();
    for &name in &differing {
        let [real, ours] = sides.each_ref().map(|side| side.get(name).cloned().unwrap_or_default());
        let [real, ours] = [&real - &ours, &ours - &real].map(|only| only.into_iter().take(3).collect::<Vec<_>>());
        println!("{name}: only CMake has {real:?}, only the model has {ours:?}");
    }
    println!("{} of {} targets are exact", all.len() - differing.len(), all.len());
    Ok(u8::from(all.is_empty() || !differing.is_empty()).into())
}

fn real(root: &str, settings: &Settings) -> Result<Targets> {
    let (build, mut cmake) = (tempfile::tempdir()?, Command::new("cmake"));
    codemodel::request(build.path())?;
    cmake.arg("-GNinja").arg("-S").arg(Path::new(root).join(&settings.source_dir)).arg("-B").arg(build.path());
    cmake.args(settings.defines.iter().map(|(name, value)| format!("-D{name}={}", value.replace(SOURCE_ROOT, root))));
    cmake.args(settings.cache_files.iter().map(|file| format!("-C{root}/{file}")));
    let output = cmake.stdout(Stdio::null()).output()?;
    if !output.status.success() {
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        return Err("CMake failed".into());
    }
    let in_tree = |file: &str| match file.strip_prefix(root) {
        Some(inside) => path::join("", inside.strip_prefix('/')?),
        None => path::join(&settings.source_dir, file),
    };
    let describe = |target: &serde_json::Value| {
        let mut facts = BTreeSet::from([("is", text(&target["type"]).to_owned())]);
        for (what, list) in [(LINKS, "linkLibraries"), (PASSES_ON, "interfaceLinkLibraries")] {
            facts.extend(names(target, list).map(|name| (what, name.to_owned())));
        }
        let compiled = items(target, "sources").filter(|source| source["compileGroupIndex"].is_number());
        facts.extend(compiled.filter_map(|source| Some(("compiles", in_tree(text(&source["path"]))?))));
        (text(&target["name"]).to_owned(), facts)
    };
    let targets = codemodel::targets(build.path(), |bytes| String::from_utf8_lossy(bytes).into_owned())?;
    Ok(targets.iter().filter(|target| target["type"] != "UTILITY").map(describe).collect())
}

fn ours(model: &Model) -> Targets {
    let mut targets = Targets::new();
    for target in model.targets.iter().filter(|target| !target.imported && target.kind != TargetKind::Utility) {
        let mut facts = BTreeSet::from([("is", target.kind.name().to_owned())]);
        for (what, links) in [(LINKS, &target.links), (PASSES_ON, &target.interface_links)] {
            let linked = links.iter().filter(|link| !link.compile_only).filter_map(|link: &Link| link.target);
            facts.extend(linked.map(|id| (what, model[id].name.to_string())));
        }
        let compiled = target.sources.iter().filter(|source| source.compiled && !source.path.starts_with('/'));
        facts.extend(compiled.map(|source| ("compiles", source.path.to_string())));
        targets.insert(target.name.to_string(), facts);
    }
    targets
}
