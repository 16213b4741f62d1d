//! Works out each configuration's settings. Later layers win: what is built in, `[defaults]`, the configurations that
//! it extends, its own table, the command line.

use std::collections::BTreeMap;

use cmedic_cmake::{Platform, Settings};
use cmedic_tree::{Tree, path};
use serde::Serialize;
use toml::Spanned;

use super::file::{ConfigFile, Table};
use super::{defaults, downstream, presets};
use crate::error::Error;
use crate::spelling;

/// The configuration with no settings of its own. It is evaluated only when asked for.
const PLAIN: &str = "plain";
/// Each configuration costs an evaluation, so a repository cannot ask for any number.
const MAX_CONFIGURATIONS: usize = 32;

/// One way of building the tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Configuration {
    pub name: String,
    pub settings: Settings,
}

/// What the command line changes about the configurations. Paths are relative to the repository's root.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// The configurations to report on. Empty for all that are enabled.
    pub configurations: Vec<String>,
    pub source_dir: Option<String>,
    pub cache_files: Vec<String>,
    pub defines: Vec<(String, String)>,
}

impl Configuration {
    /// The configurations of a tree: those that `overrides` names, or else all that are enabled.
    pub fn read(tree: &Tree, overrides: &Overrides) -> Result<Vec<Self>, Error> {
        ConfigFile::read(tree)?.configurations(tree, overrides)
    }
}

impl ConfigFile {
    pub fn configurations(&self, tree: &Tree, overrides: &Overrides) -> Result<Vec<Configuration>, Error> {
        let source_dir = self.source_dir(tree, overrides, &[&self.defaults])?;
        let built_in = defaults::variants(tree, &source_dir)?;
        let mut known: Vec<&str> = built_in.iter().map(|(name, _)| *name).collect();
        let mut written: Vec<_> = self.configurations.keys().collect();
        written.sort_by_key(|name| name.span().start);
        if let Some(extra) = written.get(MAX_CONFIGURATIONS) {
            return Err(self.mistake(extra, format!("over the limit of {MAX_CONFIGURATIONS} configurations")));
        }
        for name in written {
            if !known.contains(&name.get_ref().as_str()) {
                let is_near = spelling::nearest(name.get_ref(), built_in.iter().map(|(name, _)| *name)).is_some();
                if is_near && self.configurations[name].sets_nothing() {
                    return Err(self.mistake(name, no_such(name.get_ref(), &known)));
                }
                known.push(name.get_ref());
            }
        }
        let enabled = |name: &&str| {
            let own = self.configurations.get(*name).and_then(|table| table.enabled.as_ref());
            own.or(self.defaults.enabled.as_ref()).is_none_or(|enabled| *enabled.get_ref())
        };
        let mut wanted: Vec<&str> = match overrides.configurations.as_slice() {
            [] => known.iter().copied().filter(enabled).collect(),
            named => named.iter().map(String::as_str).collect(),
        };
        known.push(PLAIN);
        if let Some(name) = wanted.iter().find(|name| !known.contains(name)) {
            return Err(Error::Request(no_such(name, &known)));
        }
        wanted.sort_by_key(|name| known.iter().position(|other| other == name));
        wanted.dedup();
        if wanted.is_empty() {
            return Err(Error::Request(format!("{} enables no configuration", super::PATH)));
        }

        let resolve = |name: &str| {
            let (root, tables) = self.lineage(name, &known)?;
            let variant = built_in.iter().find(|(other, _)| *other == root).map(|(_, defines)| defines.as_slice());
            Ok(Configuration { name: name.to_owned(), settings: self.settings(tree, overrides, variant, &tables)? })
        };
        wanted.into_iter().map(resolve).collect()
    }

    /// The configuration at the far end of `extends`, and the tables that apply, weakest first.
    fn lineage<'a>(&'a self, mut name: &'a str, known: &[&str]) -> Result<(&'a str, Vec<&'a Table>), Error> {
        let mut tables = Vec::new();
        while let Some(table) = self.configurations.get(name) {
            tables.push(table);
            let Some(parent) = &table.extends else { break };
            name = parent.get_ref();
            if !known.contains(&name) {
                return Err(self.mistake(parent, no_such(name, known)));
            } else if tables.len() > self.configurations.len() {
                return Err(self.mistake(parent, format!("`{name}` extends itself")));
            }
        }
        tables.push(&self.defaults);
        tables.reverse();
        Ok((name, tables))
    }

    fn settings(
        &self,
        tree: &Tree,
        overrides: &Overrides,
        built_in: Option<&[(String, String)]>,
        tables: &[&Table],
    ) -> Result<Settings, Error> {
        let source_dir = self.source_dir(tree, overrides, tables)?;
        let platform = tables.iter().rev().find_map(|table| table.platform).unwrap_or(Platform::Linux);
        let mut defines = BTreeMap::new();
        let mut cache_files = Vec::new();
        if built_in.is_some() {
            defines.extend(defaults::common(tree, &source_dir, platform)?);
        }
        for (index, table) in tables.iter().enumerate() {
            if let Some(name) = &table.preset {
                let preset = presets::definitions(tree, &source_dir, name.get_ref());
                defines.extend(preset?.map_err(|message| self.mistake(name, message))?);
            }
            defines.extend(table.defines.iter().map(|(name, value)| (name.clone(), value.to_cmake())));
            // What sets a built-in configuration apart must outweigh `[defaults]`, or they would all be one.
            if index == 0 {
                defines.extend(built_in.into_iter().flatten().cloned());
            }
            for file in &table.cache_files {
                cache_files.push(existing(tree, file.get_ref(), "")?.map_err(|message| self.mistake(file, message))?);
            }
        }
        for file in &overrides.cache_files {
            cache_files.push(existing(tree, file, "")?.map_err(Error::Request)?);
        }
        for (name, value) in &overrides.defines {
            let untyped = |name: &str| name.split(':').next().map(str::to_owned);
            defines.retain(|other, _| untyped(other) != untyped(name));
            defines.insert(name.clone(), value.clone());
        }
        let defines =
            defines.into_iter().map(|(name, value)| (name, value.replace("${root}", cmedic_cmake::SOURCE_ROOT)));
        Ok(Settings { source_dir, defines: defines.collect(), cache_files, platform })
    }

    fn source_dir(&self, tree: &Tree, overrides: &Overrides, tables: &[&Table]) -> Result<String, Error> {
        let written: Option<&Spanned<String>> = tables.iter().rev().find_map(|table| table.source_dir.as_ref());
        let check = |directory: &str| existing(tree, directory, "CMakeLists.txt");
        match (&overrides.source_dir, written) {
            (Some(directory), _) => check(directory)?.map_err(Error::Request),
            (None, Some(directory)) => check(directory.get_ref())?.map_err(|message| self.mistake(directory, message)),
            (None, None) => check(&defaults::source_dir(tree)?)?.map_err(|_| {
                let advice = format!("name its directory with `source_dir` in {} or with `--source-dir`", super::PATH);
                Error::Request(format!("there is no CMakeLists.txt at the top or in llvm/; {advice}"))
            }),
        }
    }
}

/// `written` as a path of the tree, if `file` is found there. The inner error is for the user.
fn existing(tree: &Tree, written: &str, file: &str) -> Result<Result<String, String>, Error> {
    let relative = written.strip_prefix("${root}/").unwrap_or(written).replace('\\', "/");
    let Some((found, wanted)) =
        path::join("", &relative).and_then(|found| path::join(&found, file).map(|p| (found, p)))
    else {
        return Ok(Err(format!("`{written}` is outside the repository; give a path relative to its root")));
    };
    if tree.is_file(&wanted)? {
        return Ok(Ok(found));
    }
    Ok(Err(match tree.submodules()?.into_iter().find(|(submodule, _)| path::is_within(&wanted, submodule)) {
        Some((submodule, _)) => downstream::absent(&submodule),
        None => format!("there is no file `{wanted}`"),
    }))
}

fn no_such(name: &str, known: &[&str]) -> String {
    match spelling::nearest(name, known.iter().copied()) {
        Some(likely) => format!("no configuration is called `{name}`; did you mean `{likely}`?"),
        None => format!("no configuration is called `{name}`; there are {}", crate::words::quoted_list(known)),
    }
}
