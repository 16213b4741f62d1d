//! Backends: the places in common code where each must be listed, and the places where it is named.
//!
//! No site is known in advance. The files that speak of targets (`inputs`) are reduced to the words that could stand
//! for a backend (`outline`), each backend's words are read from its own directory (`roster`), a function or list
//! with many backends' words is a site (`sites`), and who else belongs there follows from who is there (`demand`).

mod demand;
mod entry;
mod faults;
mod footprint;
mod inputs;
mod outline;
pub mod recall;
mod registry;
mod roster;
mod sites;
#[cfg(test)]
mod tests;

use cmedic_tree::Tree;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub(crate) use self::faults::faults;
use self::footprint::Footprint;
pub(crate) use self::inputs::reads;
use self::outline::Kind;
use self::registry::Registry;
use crate::analyzer::Analyzer;
use crate::error::Error;
use crate::finding::Location;
use crate::source::Source;
use crate::spelling;

/// A backend's porting checklist and its footprint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backend {
    pub name: String,
    pub directory: String,
    /// Its enumerators of `Triple::ArchType`.
    pub architectures: Vec<String>,
    /// Its `EM_` constants.
    pub machines: Vec<String>,
    /// In the order of paths and lines.
    pub checklist: Vec<Item>,
    /// The files outside its directory that are named after it. No merge touches them.
    pub own_files: Vec<String>,
    /// The common files that name it, which is where a merge can conflict.
    pub footprint: Vec<Touched>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub site: String,
    pub status: Status,
    /// The backend's own entry if it is done, and otherwise the site.
    pub location: Location,
    /// Which other backends are there, as a phrase in lower case.
    pub reason: String,
    /// The backend's words that have no entry.
    pub lacks: Vec<String>,
    pub example: Option<Example>,
    /// After [`Backend::since`]: the status in the base, if that had the backend and the site.
    pub before: Option<Status>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Done,
    /// Comparable backends are there, so it is a finding.
    Missing,
    /// Only some backends are there.
    Optional,
}

/// Another backend's line at a site.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Example {
    pub backend: String,
    pub line: u32,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Touched {
    pub path: String,
    pub places: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub line: u32,
    pub kind: PlaceKind,
    pub text: String,
}

/// What of a backend a line names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PlaceKind {
    Name,
    Intrinsic,
    Type,
}

/// Every backend of a tree, by name. A tree without LLVM has none.
pub fn describe_all(analyzer: &Analyzer, tree: &Tree) -> Result<Vec<Backend>, Error> {
    let registry = Registry::new(analyzer, tree)?;
    if registry.roster.members.is_empty() {
        return Ok(Vec::new());
    }
    let mut sources = FxHashMap::default();
    for (site, _) in &registry.sites {
        if !sources.contains_key(site.path.as_str()) {
            sources.insert(site.path.as_str(), Source::new(&site.path, tree.read(&site.path)?.unwrap_or_default()));
        }
    }
    let footprints = footprint::footprints(analyzer, tree, &registry)?.into_iter().enumerate();
    Ok(footprints.map(|(backend, footprint)| describe(&registry, &sources, backend, footprint)).collect())
}

/// The backend that a user named, by its directory or by an architecture, in any letter case.
pub fn find<'a>(backends: &'a [Backend], name: &str) -> Result<&'a Backend, Error> {
    let is_it = |other: &String| other.eq_ignore_ascii_case(name);
    let found = backends.iter().find(|backend| is_it(&backend.name));
    found.or_else(|| backends.iter().find(|backend| backend.architectures.iter().any(is_it))).ok_or_else(|| {
        let likely = spelling::suggestion(name, backends.iter().map(|backend| backend.name.as_str()));
        let place = format!("no directory of {} registers a target in its TargetInfo", inputs::TARGETS);
        Error::Request(if backends.is_empty() { place } else { format!("no backend is called `{name}`{likely}") })
    })
}

fn describe(registry: &Registry, sources: &FxHashMap<&str, Source>, backend: usize, footprint: Footprint) -> Backend {
    let member = &registry.roster.members[backend];
    let checklist = registry.standings(backend).map(|standing| {
        let (site, is_done) = (standing.site, standing.status == Status::Done);
        let source = &sources[site.path.as_str()];
        let own = site.entries_of(member).next().filter(|_| is_done);
        let example = registry.example(&standing).filter(|_| !is_done).map(|(sibling, entry)| Example {
            backend: sibling.name.clone(),
            line: source.line_of(entry.bytes.start),
            text: line_text(source, entry.bytes.start),
        });
        let location = source.locate(own.map_or(&site.bytes, |entry| &entry.bytes).clone());
        let registry::Standing { status, reason, lacks, .. } = standing;
        Item { site: site.name.clone(), status, location, reason, lacks, example, before: None }
    });
    Backend {
        name: member.name.clone(),
        directory: member.directory.clone(),
        architectures: member.words(Kind::Architecture).iter().cloned().collect(),
        machines: member.words(Kind::Machine).iter().cloned().collect(),
        checklist: checklist.collect(),
        own_files: footprint.own_files,
        footprint: footprint.touched,
    }
}

impl Backend {
    /// What a change did, given the backend as it was before: the footprint and files that are new, and the checklist
    /// with each item's earlier status.
    pub fn since(mut self, base: &Self) -> Self {
        for item in &mut self.checklist {
            let is_same = |old: &&Item| old.site == item.site && old.location.path == item.location.path;
            item.before = base.checklist.iter().find(is_same).map(|old| old.status);
        }
        let mut old: FxHashMap<(&str, &str), usize> = FxHashMap::default();
        for file in &base.footprint {
            file.places.iter().for_each(|place| *old.entry((&file.path, &place.text)).or_default() += 1);
        }
        let is_new = |path: &'_ str, place: &Place, seen: &mut FxHashMap<String, usize>| {
            let count = seen.entry(place.text.clone()).or_default();
            *count += 1;
            *count > old.get(&(path, &*place.text)).copied().unwrap_or(0)
        };
        for Touched { path, places } in &mut self.footprint {
            let mut seen = FxHashMap::default();
            places.retain(|place| is_new(path, place, &mut seen));
        }
        self.footprint.retain(|file| !file.places.is_empty());
        self.own_files.retain(|file| base.own_files.binary_search(file).is_err());
        self
    }
}

/// The line around a byte, with each run of spaces as one, and cut short if it is long.
fn line_text(source: &Source, offset: usize) -> String {
    const MAX_BYTES: usize = 200;
    let line = &source.text()[source.line_around(offset)];
    let line = String::from_utf8_lossy(&line[..line.len().min(MAX_BYTES)]);
    line.trim_start_matches('\u{feff}').split_whitespace().collect::<Vec<_>>().join(" ")
}
