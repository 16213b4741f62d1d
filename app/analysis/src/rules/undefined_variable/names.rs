//! Names that are read and never set, or set and never read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cmedic_cmake::model::{Reference, Span, Undeclared, Variable};
use cmedic_tree::{Kind, path};
use rayon::prelude::*;

use super::likeness::{Dictionary, Likeness};
use super::respelling;
use crate::blocks;
use crate::effect::{About, Effect, Proposal, Symptom};
use crate::error::Error;
use crate::finding::Location;
use crate::snapshot::Snapshot;
use crate::source::{Source, whole_words};
use crate::spelling;
use crate::story::Story;

/// What the configurations together know of names.
pub(super) struct Names<'a> {
    snapshot: &'a Snapshot,
    stories: Vec<Story<'a>>,
    pub defined: BTreeMap<&'a str, (Story<'a>, &'a Variable)>,
    pub undefined: BTreeMap<&'a str, Uses<'a>>,
}

#[derive(Default)]
pub(super) struct Uses<'a> {
    /// By file and offset.
    places: BTreeMap<(&'a str, u32), (Story<'a>, &'a Reference)>,
    is_spelt: bool,
}

impl Uses<'_> {
    fn sources(&self) -> Result<Vec<Arc<Source>>, Error> {
        let files: BTreeMap<&str, &Story> = self.places.iter().map(|((file, _), (story, _))| (*file, story)).collect();
        files.into_iter().map(|(file, story)| story.snapshot.source(file)).collect()
    }

    /// Whether it is another setting of a family, as `WITH_OPENCL` is beside `WITH_OPENGL`, and no slip.
    fn is_sibling_of(&self, sources: &[Arc<Source>], name: &str, likely: &str) -> bool {
        let is_tested = self.places.values().any(|(_, reference)| reference.is_test);
        let beside = |&(file, start): &(&str, u32)| {
            let source = sources.iter().find(|source| source.path() == file);
            let call = source.and_then(|source| Some(&source.text()[source.call_at(start as usize)?.span.clone()]));
            call.is_some_and(|text| whole_words(text, likely).next().is_some())
        };
        (is_tested && strsim::hamming(name, likely) == Ok(1)) || self.places.keys().any(beside)
    }

    /// Whether a file that reads it looks for a package of its prefix, if only in a branch that is not taken.
    fn is_beside_package(&self, name: &str) -> Result<bool, Error> {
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
    fn is_forwarded(&self, name: &str) -> Result<bool, Error> {
        for (story, reference) in self.places.values() {
            if story.snapshot.text_at(&story.at(reference.word)?)?.contains(&format!("-D{name}=")) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn locations(&self) -> Result<Vec<Location>, Error> {
        self.places.values().map(|(story, reference)| story.at(reference.word)).collect()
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
        }
        names
    }

    /// An effect that is in the text, and so in every configuration.
    fn effect(&self, name: &str, places: &[Location], message: String) -> Effect {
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

    fn definition(&self, name: &str) -> Result<Vec<(Location, String)>, Error> {
        let place = self.defined.get(name).and_then(|(story, variable)| Some(story.at(variable.set_at?)));
        Ok(place.transpose()?.map(|place| (place, format!("`{name}` is set here"))).into_iter().collect())
    }

    /// The modules and templates beside those that ran, where a package's results and settings are written down.
    fn modules(&self) -> Result<Vec<Arc<Source>>, Error> {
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
    fn is_packages(&self, name: &str) -> bool {
        let folded = name.to_ascii_lowercase();
        let mut packages = self.stories.iter().flat_map(|story| &story.model.opaque_packages);
        packages.any(|package| folded.starts_with(&package.to_ascii_lowercase()))
            || ["_SOURCE_DIR", "_BINARY_DIR", "_POPULATED", "_FOUND", "_DIR", "_ROOT"].iter().any(|end| {
                name.strip_suffix(end).is_some_and(|package| package.contains(|letter: char| letter.is_lowercase()))
            })
    }
}

/// The names that a file's text sets or takes as parameters, whether or not that runs.
fn set_in(source: &Source) -> impl Iterator<Item = &str> {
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

pub(super) fn effects(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let names = Names::of(snapshot);
    let mut effects = undeclared(&names)?;
    let dictionary = Dictionary::new(names.defined.keys().copied());
    // What never ran, or what we could not follow, may set any name. Only a close likeness then counts.
    let is_whole = names.stories.iter().any(|story| !story.model.halted && story.model.incomplete.is_empty());
    let modules = names.modules()?;
    let is_in_module = |name: &str| modules.iter().any(|module| module.mentions(name).next().is_some());

    for (&name, uses) in &names.undefined {
        let is_tested = uses.places.values().any(|(_, reference)| reference.is_test);
        let is_loose = !is_whole || is_tested || name.starts_with("CMAKE_") || uses.is_beside_package(name)?;
        let nearby = uses.sources()?;
        let own = Dictionary::new(nearby.iter().filter(|_| !uses.is_spelt).flat_map(|source| set_in(source)));
        let likely = dictionary.likeliest(name).filter(|&(likeness, _)| likeness <= Likeness::Slip || !is_loose);
        let likely = likely.or_else(|| own.likeliest(name).filter(|&(likeness, _)| likeness <= Likeness::Slip));
        if likely.is_some_and(|(_, likely)| uses.is_sibling_of(&nearby, name, likely)) {
            continue;
        }
        // Many commands make names from a prefix that they are given.
        let has_prefix =
            |source: &Arc<Source>| name.match_indices('_').any(|(end, _)| blocks::spells(source.calls(), &name[..end]));
        let is_local = !is_loose && !name.contains(char::is_uppercase) && !nearby.iter().any(has_prefix);
        if (likely.is_some() || is_local)
            && !uses.is_spelt
            && !names.is_packages(name)
            && !is_in_module(name)
            && !uses.is_forwarded(name)?
        {
            effects.push(misread(&names, name, &uses.locations()?, likely)?);
        } else if let Some((story, first)) = uses.places.values().next() {
            let place = [story.at(first.word)?];
            effects.push(Effect {
                is_tentative: true,
                detail: "left behind".into(),
                ..names.effect(name, &place, String::new())
            });
        }
    }
    let is_unread = |variable: &Variable| is_whole && !variable.read && !variable.mentioned && !variable.optional;
    for (&name, &(story, variable)) in names.defined.iter().filter(|(_, (_, variable))| is_unread(variable)) {
        let is_wanted = |other: &str| names.defined[other].1.mentioned || other.starts_with("CMAKE_");
        let likely =
            dictionary.likeliest(name).filter(|&(likeness, other)| likeness <= Likeness::Slip && is_wanted(other));
        if let (Some(set), Some((_, likely))) = (variable.set_at, likely)
            && !is_in_module(name)
            && !effects.iter().any(|effect| !effect.is_tentative && effect.help.contains(&format!("`{name}`")))
        {
            effects.extend(miswritten(&names, story, name, set, likely)?);
        }
    }
    Ok(effects)
}

fn misread(names: &Names, name: &str, places: &[Location], likely: Option<(Likeness, &str)>) -> Result<Effect, Error> {
    let mut effect = names.effect(name, places, format!("nothing sets `{name}`, so it is empty here"));
    effect.explains = names.symptoms(places)?;
    effect.related = places[1..].iter().map(|place| (place.clone(), "and here".to_owned())).collect();
    effect.help = "It may be left over from code that is gone. Set it, or stop reading it.".to_owned();
    if let Some((likeness, likely)) = likely {
        effect.help = format!("Did you mean `{likely}`?");
        effect.related.extend(names.definition(likely)?);
        let proposal = respelling(names.snapshot, places, name, likely)?;
        effect.proposals.push(Proposal { safe: likeness == Likeness::Case, ..proposal });
    }
    Ok(effect)
}

fn miswritten(names: &Names, story: Story, name: &str, set: Span, likely: &str) -> Result<Option<Effect>, Error> {
    let source = names.snapshot.source(story.model.path(set))?;
    let call = source.call_at(set.start as usize).filter(|call| matches!(&*call.name, "set" | "list"));
    let word = call.and_then(|call| call.words.get(call.leading_words() - 1)).filter(|word| word.text == name);
    // One that is spelt again may be read by its name, or be meant for a template.
    let Some(word) = word.filter(|_| source.mentions(name).count() == 1) else { return Ok(None) };
    let places = [source.locate(word.span.clone())];
    let mut effect = Effect {
        help: format!("The value goes nowhere. Did you mean `{likely}`?"),
        proposals: vec![respelling(names.snapshot, &places, name, likely)?],
        ..names.effect(name, &places, format!("nothing reads `{name}`"))
    };
    let beside = story.model.targets.iter().filter(|target| *target.directory == *path::parent(source.path()));
    effect.explains.extend(beside.map(|target| Symptom::new("missing-link", About::Target(target.name.to_string()))));
    Ok(Some(effect))
}

fn undeclared(names: &Names) -> Result<Vec<Effect>, Error> {
    let mut groups: BTreeMap<_, BTreeMap<u32, (Story, &Undeclared)>> = BTreeMap::new();
    let mut inherited = BTreeSet::new();
    for &story in &names.stories {
        for found in &story.model.scopes.undeclared {
            let key = (story.model.path(found.parse), found.parse.start, &*found.reference.variable);
            inherited.extend(found.is_inherited.then_some(key));
            groups.entry(key).or_default().insert(found.reference.word.start, (story, found));
        }
    }
    groups.retain(|key, _| !inherited.contains(key));
    let mut effects = Vec::new();
    for ((file, parse, name), uses) in groups {
        let places: Vec<_> = uses.values().map(|(story, it)| story.at(it.reference.word)).collect::<Result<_, _>>()?;
        let source = names.snapshot.source(file)?;
        let (Some(call), Some(function)) =
            (source.call_at(parse as usize), blocks::definition(&source, parse as usize))
        else {
            continue;
        };
        let Some(prefix) = call.words.iter().find(|word| name.starts_with(&format!("{}_", word.unquoted()))) else {
            continue;
        };
        let (prefix, keyword) = name.split_at(prefix.unquoted().len() + 1);
        let words = function.iter().flat_map(|call| &call.words).flat_map(|word| word.unquoted().split(';'));
        let likely =
            spelling::nearest(keyword, words.chain(["UNPARSED_ARGUMENTS"])).map(|likely| [prefix, likely].concat());
        let function = function[0].words.first().map_or("", |word| &word.text);
        let message = format!("`{function}` declares no keyword `{keyword}`, so `{name}` is empty here");
        let advice = likely
            .as_ref()
            .map_or("Declare the keyword, or stop reading it.".into(), |it| format!("Did you mean `{it}`?"));
        effects.push(Effect {
            cause: format!("{function}\n{name}"),
            detail: function.to_owned(),
            help: advice,
            explains: names.symptoms(&places)?,
            related: vec![(source.locate(call.span.clone()), "the keywords are declared here".to_owned())],
            proposals: likely
                .iter()
                .map(|it| respelling(names.snapshot, &places, name, it))
                .collect::<Result<_, _>>()?,
            ..names.effect(name, &places, message)
        });
    }
    Ok(effects)
}
