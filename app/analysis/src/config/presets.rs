//! Reads the cache variables of a configure preset from `CMakePresets.json`.

use std::collections::{BTreeMap, BTreeSet};

use cmedic_tree::{Tree, path};
use serde::Deserialize;

use crate::error::Error;
use crate::spelling;

/// Macros can refer to each other, so the work of expanding one value is bounded.
const MAX_MACROS: usize = 1000;
/// Any other `$` is text, as in `$ORIGIN`.
const NAMESPACES: [&str; 4] = ["${", "$env{", "$penv{", "$vendor{"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PresetFile {
    include: Vec<String>,
    configure_presets: Vec<Preset>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Preset {
    name: String,
    hidden: bool,
    inherits: Option<Parents>,
    toolchain_file: Option<String>,
    cache_variables: BTreeMap<String, Option<Variable>>,
    environment: BTreeMap<String, Option<String>>,
    #[serde(skip)]
    directory: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Parents {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Variable {
    Text(String),
    Switch(bool),
    Typed { value: Box<Variable> },
}

impl Variable {
    fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Switch(true) => "TRUE",
            Self::Switch(false) => "FALSE",
            Self::Typed { value } => value.text(),
        }
    }
}

/// The presets of a source directory and of the files that it includes. The inner error is for the user.
fn read(tree: &Tree, source_dir: &str) -> Result<Result<Vec<Preset>, String>, Error> {
    let (mut presets, mut seen) = (Vec::new(), BTreeSet::new());
    let mut pending = vec![path::child(source_dir, "CMakePresets.json")];
    while let Some(name) = pending.pop() {
        if !seen.insert(name.clone()) {
            continue;
        }
        let Some(bytes) = tree.read(&name)? else { return Ok(Err(format!("there is no file `{name}`"))) };
        let file: PresetFile = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| {
            Error::File { path: name.clone(), line: error.line() as u32, message: error.to_string() }
        })?;
        let directory = path::parent(&name);
        pending.extend(file.include.iter().filter_map(|included| match included.strip_prefix("${sourceDir}/") {
            Some(included) => path::join(source_dir, included),
            None => path::join(directory, included.trim_start_matches("${fileDir}/")),
        }));
        presets
            .extend(file.configure_presets.into_iter().map(|preset| Preset { directory: directory.into(), ..preset }));
    }
    Ok(Ok(presets))
}

/// The names of the presets that a user can choose.
pub(super) fn names(tree: &Tree, source_dir: &str) -> Result<Vec<String>, Error> {
    let presets = read(tree, source_dir)?.unwrap_or_default();
    Ok(presets.into_iter().filter(|preset| !preset.hidden).map(|preset| preset.name).collect())
}

/// What the preset defines, with paths under `${root}`. The inner error is for the user.
pub(super) fn definitions(
    tree: &Tree,
    source_dir: &str,
    name: &str,
) -> Result<Result<BTreeMap<String, String>, String>, Error> {
    Ok(read(tree, source_dir)?.and_then(|presets| {
        let lineage = lineage(&presets, name)?;
        let mut variables = BTreeMap::new();
        for preset in lineage.iter().rev() {
            let toolchain = preset.toolchain_file.iter().map(|file| ("CMAKE_TOOLCHAIN_FILE", Some(file.as_str())));
            let own =
                preset.cache_variables.iter().map(|(name, value)| (name.as_str(), value.as_ref().map(Variable::text)));
            variables.extend(own.chain(toolchain));
        }
        let set = variables.into_iter().filter_map(|(name, value)| Some((name, value?)));
        set.map(|(name, value)| Ok((name.to_owned(), expand(value, source_dir, &lineage)?))).collect()
    }))
}

/// The preset and all that it inherits from, strongest first.
fn lineage<'a>(presets: &'a [Preset], name: &'a str) -> Result<Vec<&'a Preset>, String> {
    let by_name: BTreeMap<&str, &Preset> = presets.iter().map(|preset| (preset.name.as_str(), preset)).collect();
    let (mut lineage, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), vec![name]);
    while let Some(name) = pending.pop() {
        let preset = *by_name.get(name).ok_or_else(|| {
            format!("no configure preset is called `{name}`{}", spelling::suggestion(name, by_name.keys().copied()))
        })?;
        if seen.insert(name) {
            lineage.push(preset);
            match &preset.inherits {
                Some(Parents::One(parent)) => pending.push(parent),
                Some(Parents::Several(parents)) => pending.extend(parents.iter().rev().map(String::as_str)),
                None => {}
            }
        }
    }
    Ok(lineage)
}

/// Expands a preset's macros. The environment holds only what the presets put in it.
fn expand(value: &str, source_dir: &str, lineage: &[&Preset]) -> Result<String, String> {
    let absolute = |directory: &str| path::child("${root}", directory).trim_end_matches('/').to_owned();
    let (mut expanded, mut pending) = (String::new(), vec![value]);
    for _ in 0..MAX_MACROS {
        let Some(text) = pending.pop() else { return Ok(expanded) };
        let starts_macro = |&at: &usize| NAMESPACES.iter().any(|namespace| text[at..].starts_with(namespace));
        let start = text.match_indices('$').map(|(at, _)| at).find(starts_macro);
        let (before, rest) = text.split_at(start.unwrap_or(text.len()));
        expanded.push_str(before);
        let Some(((namespace, name), after)) =
            rest.split_once('}').and_then(|(m, after)| Some((m.split_once('{')?, after)))
        else {
            expanded.push_str(rest);
            continue;
        };
        pending.push(after);
        match (namespace, name) {
            ("$", "sourceDir") => expanded.push_str(&absolute(source_dir)),
            ("$", "sourceParentDir") => expanded.push_str(&absolute(path::parent(source_dir))),
            ("$", "sourceDirName") => expanded.push_str(path::file_name(source_dir)),
            ("$", "fileDir") => expanded.push_str(&absolute(&lineage[0].directory)),
            ("$", "presetName") => expanded.push_str(&lineage[0].name),
            ("$", "generator") => expanded.push_str("Ninja"),
            ("$", "hostSystemName") => expanded.push_str("Linux"),
            ("$", "pathListSep") => expanded.push(':'),
            ("$", "dollar") => expanded.push('$'),
            ("$env", _) => {
                pending.extend(lineage.iter().find_map(|p| p.environment.get(name)).and_then(Option::as_deref))
            }
            ("$penv", _) => {}
            _ => return Err(format!("the preset uses the unknown macro `{namespace}{{{name}}}`")),
        }
    }
    Err(format!("a value of the preset expands more than the limit of {MAX_MACROS} macros"))
}
