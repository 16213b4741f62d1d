//! Writes a first `.cmedic.toml` for a tree, and measures how much of the tree it reaches.

use std::collections::{BTreeMap, BTreeSet};

use cmedic_tree::{Tree, path};
use toml::Value;

use super::{Configuration, Overrides, PATH, defaults, presets};
use crate::analyzer::Analyzer;
use crate::error::Error;
use crate::rules;
use crate::source::is_cmake_file;

/// The directories at the top of upstream's llvm-project. Any other that has a `CMakeLists.txt` is the fork's own.
const UPSTREAM: &str = "bolt clang clang-tools-extra cmake compiler-rt cross-project-tests debuginfo-tests flang \
    flang-rt libc libclc libcxx libcxxabi libsycl libunwind lld lldb llvm llvm-libgcc mlir offload openmp orc-rt \
    parallel-libs polly pstl runtimes third-party utils";

const RUNTIMES: [&str; 4] = ["compiler-rt", "libcxx", "libcxxabi", "libunwind"];

pub struct Starter {
    pub text: String,
    /// How many CMake files the tree has, and how many of them some configuration runs.
    pub files: usize,
    pub reached: usize,
    /// How many are not reached in each top-level directory, most first.
    pub unreached: Vec<(String, usize)>,
}

/// `overrides` become the file's `[defaults]`.
pub fn starter(analyzer: &Analyzer, tree: &Tree, overrides: &Overrides) -> Result<Starter, Error> {
    let mut files = tree.files_named("", is_cmake_file)?;
    files.retain(|file| !tree.is_mounted(file));
    let text = text(tree, overrides, &files)?;
    let snapshot = analyzer.snapshot(&tree.with_edits([(PATH, Some(&text))])?, &Overrides::default())?;
    let read: BTreeSet<&str> = snapshot.builds.iter().flat_map(|build| build.model.inputs.files_read()).collect();
    let mut unreached: BTreeMap<String, usize> = BTreeMap::new();
    for file in files.iter().filter(|file| !read.contains(file.as_str())) {
        *unreached.entry(file.split_inclusive('/').next().unwrap_or(file).to_owned()).or_default() += 1;
    }
    let reached = files.len() - unreached.values().sum::<usize>();
    let mut unreached: Vec<_> = unreached.into_iter().collect();
    unreached.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    Ok(Starter { text, files: files.len(), reached, unreached })
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// Names from the tree go into comments too, where a line break would end the comment.
fn commented(text: &str) -> String {
    text.lines().map(|line| format!("# {}\n", line.replace(char::is_control, " "))).collect()
}

fn text(tree: &Tree, overrides: &Overrides, cmake_files: &[String]) -> Result<String, Error> {
    let configurations = Configuration::read(tree, &Overrides { configurations: Vec::new(), ..overrides.clone() })?;
    let settings = &configurations[0].settings;
    let names: Vec<&str> = configurations.iter().map(|configuration| configuration.name.as_str()).collect();

    let mut text = commented("Settings for cmedic. Every key is optional.");
    text += "\n# mode = \"review\"       # or \"check\" for no comments, or \"silent\" for the dashboard only\n";
    text += "# push = \"on-request\"   # or \"never\", or \"safe\" to push safe fixes unasked\n";
    text += "# fail_on = \"error\"\n# upstream = \"upstream/main\"\n# ignore = [\"third-party\"]\n\n[rules]\n";
    for rule in rules::ALL {
        text += &commented(&format!("{} = \"{}\"", rule.id, rule.severity));
    }

    text += &format!("\n{}", commented(&format!("The built-in configurations are {}. They share:", names.join(", "))));
    for (name, value) in defaults::common(tree, &settings.source_dir, settings.platform)? {
        text += &commented(&format!("  {name}={value}"));
    }
    text += "[defaults]\n";
    if overrides.source_dir.is_some() {
        text += &format!("source_dir = {}\n", quoted(&settings.source_dir));
    }
    if !settings.cache_files.is_empty() {
        text += &format!("cache_files = {}\n", Value::from(settings.cache_files.clone()));
    }
    let defines: BTreeMap<_, _> =
        own_projects(tree, &settings.source_dir)?.into_iter().chain(overrides.defines.clone()).collect();
    if !defines.is_empty() {
        text += "\n[defaults.defines]\n";
        text += &toml::to_string(&defines).map_err(|error| Error::Request(error.to_string()))?;
    }

    text += &format!("\n{}", commented("[configurations.windows]\nextends = \"static\"\nplatform = \"windows\""));
    if settings.source_dir == "llvm" && tree.is_file("runtimes/CMakeLists.txt")? {
        let mut runtimes = defaults::subprojects(tree, "")?;
        runtimes.retain(|name| RUNTIMES.contains(name));
        let table = format!(
            "The runtimes are a configure run of their own.\n[configurations.runtimes]\nsource_dir = \"runtimes\"\n\
             defines = {{ LLVM_ENABLE_RUNTIMES = {} }}",
            Value::from(runtimes)
        );
        text += &format!("\n{}", commented(&table));
    }
    for preset in presets::names(tree, &settings.source_dir)?.iter().map(|name| quoted(name)) {
        text += &format!("\n{}", commented(&format!("[configurations.{preset}]\npreset = {preset}")));
    }
    let caches: Vec<&String> =
        cmake_files.iter().filter(|file| path::file_name(path::parent(file)) == "caches").collect();
    if let Some(first) = caches.first() {
        let directories: BTreeSet<&str> = caches.iter().map(|file| path::parent(file)).collect();
        let directories = Vec::from_iter(directories).join(", ");
        let example = format!("[configurations.release]\nextends = \"static\"\ncache_files = [{}]", quoted(first));
        text += &format!(
            "\n{}",
            commented(&format!(
                "If you configure with -C, name your file. This tree has some in {directories}.\n{example}"
            ))
        );
    }
    Ok(text)
}

/// The definitions that build an LLVM fork's own top-level directories as external projects.
fn own_projects(tree: &Tree, source_dir: &str) -> Result<Vec<(String, String)>, Error> {
    if source_dir != "llvm" || !defaults::is_llvm(tree, source_dir)? {
        return Ok(Vec::new());
    }
    let mut projects = defaults::subprojects(tree, "")?;
    projects.retain(|name| UPSTREAM.split(' ').all(|upstream| upstream != *name));
    Ok(defaults::external_projects(&Vec::from_iter(
        projects.into_iter().map(|name| (name, format!("${{root}}/{name}"))),
    )))
}
