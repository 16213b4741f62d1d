//! Which names the configurations set, and where those that none sets are read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cmedic_cmake::model::{Reference, Variable};
use cmedic_tree::{Kind, path};
use rayon::prelude::*;

use crate::effect::{About, Effect, Symptom};
use crate::error::Error;
use crate::finding::Location;
use crate::snapshot::Snapshot;
use crate::source::{Source, whole_words};
use crate::story::Story;

/// What the configurations together know of names.
pub(super) struct Names<'a> {
    pub snapshot: &'a Snapshot,
    pub stories: Vec<Story<'a>>,
    pub defined: BTreeMap<&'a str, (Story<'a>, &'a Variable)>,
    pub undefined: BTreeMap<&'a str, Uses<'a>>,
}

#[derive(Default)]
pub(super) struct Uses<'a> {
    /// By file and offset.
    places: BTreeMap<(&'a str, u32), (Story<'a>, &'a Reference)>,
    templates: BTreeMap<&'a str, &'a Snapshot>,
    pub is_spelt: bool,
}

impl Uses<'_> {
    pub fn is_tested(&self) -> bool {
        self.places.values().any(|(_, reference)| reference.is_test)
    }

    /// Whether only templates read it. They are often shared with builds that have more settings.
    pub fn is_in_templates(&self) -> bool {
        self.places.is_empty()
    }

    pub fn sources(&self) -> Result<Vec<Arc<Source>>, Error> {
        let files: BTreeMap<&str, &Story> = self.places.iter().map(|((file, _), (story, _))| (*file, story)).collect();
        files.into_iter().map(|(file, story)| story.snapshot.source(file)).collect()
    }

    /// Whether it is another setting of a family, as `WITH_OPENCL` is beside `WITH_OPENGL`, and no slip.
    pub fn is_sibling_of(&self, sources: &[Arc<Source>], name: &str, likely: &str) -> bool {
        let beside = |&(file, start): &(&str, u32)| {
            let source = sources.iter().find(|source| source.path() == file);
            let call = source.and_then(|source| Some(&source.text()[source.call_at(start as usize)?.span.clone()]));
            call.is_some_and(|text| whole_words(text, likely).next().is_some())
        };
        (self.is_tested() && strsim::hamming(name, likely) == Ok(1)) || self.places.keys().any(beside)
    }

    /// Whether a file that reads it looks for a package of its prefix, if only in a branch that is not taken.
    pub fn is_beside_package(&self, name: &str) -> Result<bool, Error> {
        for source in self.sources()? {
            let searches = source
                .calls()
                .iter()
                .filter(|call| matches!(&*call.name, "find_package" | "pkg_check_modules" | "pkg_search_module"));
            let is_prefix = |package: &str| name.to_lowercase().starts_with(&format!("{}_", package.to_lowercase()));
            if searches.filter_map(|call| call.words.first()).any(|word| is_prefix(word.unquoted())) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether it is passed on to another run of CMake under its own name, as a user's setting is.
    pub fn is_forwarded(&self, name: &str) -> Result<bool, Error> {
        for (story, reference) in self.places.values() {
            if story.snapshot.text_at(&story.at(reference.word)?)?.contains(&format!("-D{name}=")) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// In scripts, then in templates.
    pub fn locations(&self, name: &str) -> Result<Vec<Location>, Error> {
        let in_scripts = self.places.values().map(|(story, reference)| story.at(reference.word));
        let mut places = in_scripts.collect::<Result<Vec<_>, _>>()?;
        for (template, snapshot) in &self.templates {
            places.extend(snapshot.source(template)?.placeholders(name));
        }
        Ok(places)
    }
}

impl<'a> Names<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let stories: Vec<Story> = Story::all(snapshot).collect();
        let mut names = Self { snapshot, stories, defined: BTreeMap::new(), undefined: BTreeMap::new() };
        for &story in &names.stories {
            for (name, variable) in &story.model.scopes.variables {
                let known = names.defined.entry(name).or_insert((story, variable));
                *known = if variable.read && !known.1.read { (story, variable) } else { *known };
            }
        }
        for &story in &names.stories {
            for undefined in &story.model.scopes.undefined {
                let Reference { variable, word, .. } = &undefined.reference;
                if !names.defined.contains_key(&**variable) {
                    let uses = names.undefined.entry(variable).or_default();
                    uses.places.entry((story.model.path(*word), word.start)).or_insert((story, &undefined.reference));
                    uses.is_spelt |= undefined.is_spelt;
                }
            }
            for blank in story.model.scopes.blanks.iter().filter(|blank| !blank.template.starts_with('/')) {
                if !names.defined.contains_key(&*blank.variable) {
                    names.undefined.entry(&blank.variable).or_default().templates.insert(&blank.template, snapshot);
                }
            }
        }
        names
    }

    /// An effect that is in the text, and so in every configuration.
    pub fn effect(&self, name: &str, places: &[Location], message: String) -> Effect {
        Effect {
            cause: name.to_owned(),
            configurations: self.stories.iter().map(|story| story.build.name().to_owned()).collect(),
            suspects: places[1..].to_vec(),
            ..Effect::new("", name, "", places[0].clone(), message)
        }
    }

    /// What may come of an empty value at these places: a failure, or a target that lacks a link.
    pub fn symptoms(&self, places: &[Location]) -> Result<Vec<Symptom>, Error> {
        let mut symptoms = Vec::new();
        for (story, place) in
            self.stories.first().into_iter().flat_map(|story| places.iter().map(move |it| (story, it)))
        {
            symptoms.extend(story.failures(place, None)?);
            let source = self.snapshot.source(&place.path)?;
            let target = source.call_at(place.start as usize).and_then(|call| call.words.first());
            symptoms.extend(target.map(|target| Symptom::new("missing-link", About::Target(target.text.clone()))));
        }
        Ok(symptoms)
    }

    pub fn definition(&self, name: &str) -> Result<Vec<(Location, String)>, Error> {
        let place = self.defined.get(name).and_then(|(story, variable)| Some(story.at(variable.set_at?)));
        Ok(place.transpose()?.map(|place| (place, format!("`{name}` is set here"))).into_iter().collect())
    }

    /// The modules and templates beside those that ran, where a package's results and settings are written down.
    pub fn modules(&self) -> Result<Vec<Arc<Source>>, Error> {
        let run: BTreeSet<&str> =
            self.stories.iter().flat_map(|story| &story.model.files).map(|file| &**file).collect();
        let directories: BTreeSet<&str> =
            run.iter().filter(|file| file.ends_with(".cmake")).map(|file| path::parent(file)).collect();
        let mut files = Vec::new();
        for directory in directories {
            let entries = self.snapshot.tree.list(directory)?.into_iter();
            let modules = entries.filter(|(name, kind)| *kind == Kind::File && is_module(name));
            files.extend(modules.map(|(name, _)| path::child(directory, name)).filter(|file| !run.contains(&**file)));
        }
        files.par_iter().map(|file| self.snapshot.source(file)).collect()
    }

    /// Whether a package that we do not read may have a variable of this name.
    pub fn is_packages(&self, name: &str) -> bool {
        let folded = name.to_ascii_lowercase();
        let mut packages = self.stories.iter().flat_map(|story| &story.model.opaque_packages);
        packages.any(|package| folded.starts_with(&package.to_ascii_lowercase()))
            || ["_SOURCE_DIR", "_BINARY_DIR", "_POPULATED", "_FOUND", "_DIR", "_ROOT"].iter().any(|end| {
                name.strip_suffix(end).is_some_and(|package| package.contains(|letter: char| letter.is_lowercase()))
            })
    }
}

/// The names that a file's text sets or takes as parameters, whether or not that runs.
pub(super) fn set_in(source: &Source) -> impl Iterator<Item = &str> {
    let named = source.calls().iter().flat_map(|call| match &*call.name {
        "set" | "foreach" => call.words.get(..1),
        "list" => call.words.get(1..2),
        "function" | "macro" => call.words.get(1..),
        _ => None,
    });
    named.flatten().map(|word| word.unquoted()).filter(|name| !name.contains('$'))
}

pub(super) fn is_module(path: &str) -> bool {
    path.ends_with(".cmake") || path.ends_with(".cmake.in")
}
