//! Names that are read and never set, or set and never read.

use std::collections::BTreeSet;
use std::sync::Arc;

use cmedic_cmake::model::{Span, Variable};
use cmedic_tree::path;
use rustc_hash::FxHashSet;

use super::likeness::{Dictionary, Likeness};
use super::names::{Names, Uses, set_in};
use super::respelling;
use crate::effect::{About, Effect, Proposal, Symptom};
use crate::error::Error;
use crate::finding::Location;
use crate::patch::Edit;
use crate::source::Source;
use crate::story::Story;
use crate::{blocks, builtin};

struct Search<'a> {
    names: &'a Names<'a>,
    defined: Dictionary<'a>,
    builtin: Dictionary<'static>,
    modules: Vec<Arc<Source>>,
    /// What never ran, or what we could not follow, may set any name. Only a close likeness then counts.
    is_whole: bool,
    effects: Vec<Effect>,
    /// The names that a misspelt read was meant to be. That nothing reads them is no second fault.
    suggested: BTreeSet<String>,
}

/// `keywords` are the effects of another search, which may have a better account of a name.
pub(super) fn effects(names: &Names, keywords: &[Effect]) -> Result<Vec<Effect>, Error> {
    let mut search = Search {
        names,
        defined: Dictionary::new(names.defined.keys().copied()),
        builtin: Dictionary::new(builtin::variables()),
        modules: names.modules()?,
        is_whole: names.stories.iter().any(|story| !story.model.halted && story.model.incomplete.is_empty()),
        effects: Vec::new(),
        suggested: BTreeSet::new(),
    };
    let told: BTreeSet<&str> = keywords.iter().map(|effect| &*effect.subject).collect();
    for (name, uses) in names.undefined.iter().filter(|(name, _)| !told.contains(*name)) {
        search.unset(name, uses)?;
    }
    if search.is_whole {
        search.computed()?;
        for (name, &(story, variable)) in names.defined.iter().filter(|(_, (_, variable))| is_unread(variable)) {
            search.unread(story, name, variable)?;
        }
    }
    Ok(search.effects)
}

fn is_unread(variable: &Variable) -> bool {
    !variable.read && !variable.mentioned && !variable.optional
}

fn is_close(&(likeness, _): &(Likeness, &str)) -> bool {
    likeness <= Likeness::Slip
}

impl Search<'_> {
    fn is_in_module(&self, name: &str) -> bool {
        self.modules.iter().any(|module| module.mentions(name).next().is_some())
    }

    fn unset(&mut self, name: &str, uses: &Uses) -> Result<(), Error> {
        let (names, places, nearby) = (self.names, uses.locations(name)?, uses.sources()?);
        let is_loose = !self.is_whole
            || uses.is_tested()
            || uses.is_in_templates()
            || name.starts_with("CMAKE_")
            || uses.is_beside_package(name)?;
        let own = Dictionary::new(nearby.iter().filter(|_| !uses.is_spelt).flat_map(|source| set_in(source)));
        let likely = self.defined.likeliest(name).filter(|likely| is_close(likely) || !is_loose);
        // A name in lower case is some script's own, and not what a template that asks for a setting means.
        let is_shared =
            |&(_, other): &(Likeness, &str)| other.contains(char::is_uppercase) || !name.contains(char::is_uppercase);
        let likely = likely.filter(|likely| !uses.is_in_templates() || is_shared(likely));
        let likely = likely.or_else(|| own.likeliest(name).filter(is_close));
        if places.is_empty() || likely.is_some_and(|(_, likely)| uses.is_sibling_of(&nearby, name, likely)) {
            return Ok(());
        }
        // Many commands make names from a prefix that they are given.
        let has_prefix =
            |source: &Arc<Source>| name.match_indices('_').any(|(end, _)| blocks::spells(source.calls(), &name[..end]));
        let is_local = !is_loose && !name.contains(char::is_uppercase) && !nearby.iter().any(has_prefix);
        let is_switch = uses.is_in_templates() && super::is_switch(names.snapshot, &places[0])?;
        let is_fault = (likely.is_some() || is_local)
            && !uses.is_spelt
            && !is_switch
            && !names.is_packages(name)
            && !self.is_in_module(name)
            && !uses.is_forwarded(name)?;
        self.suggested.extend(likely.filter(|_| is_fault).map(|(_, likely)| likely.to_owned()));
        self.effects.push(match is_fault {
            true => misread(names, name, &places, likely)?,
            false => Effect {
                is_tentative: true,
                // One that a branch not taken sets becomes a new effect when that `set` goes.
                detail: if uses.is_spelt { "spelt" } else { "left behind" }.into(),
                ..names.effect(name, &places[..1], String::new())
            },
        });
        Ok(())
    }

    /// Most names that are put together, as in `${${project}_FLAGS}`, are optional. One is a slip if its written part
    /// is in the name of no variable, or if its near twin is set and never read.
    fn computed(&mut self) -> Result<(), Error> {
        let (names, mut seen, mut places) = (self.names, FxHashSet::default(), BTreeSet::new());
        let reads = names.stories.iter().flat_map(|it| it.model.scopes.computed.iter().map(move |read| (it, read)));
        for (story, read) in reads.filter(|(_, read)| seen.insert(&*read.variable)) {
            let name = &*read.variable;
            let Some((_, likely)) = self.defined.likeliest(name).filter(is_close) else { continue };
            let is_known = names.defined.contains_key(name) || names.undefined.contains_key(name);
            if is_known || self.is_in_module(name) || names.is_packages(name) {
                continue;
            }
            let (place, (setter, variable)) = (story.at(read.word)?, names.defined[likely]);
            let text = names.snapshot.text_at(&place)?;
            let is_wrong = |(word, _): &(&str, &str)| {
                let mut parts = text.split(['$', '{', '}', '"']).filter(|part| name.contains(part));
                let part = parts.find(|part| part.split('_').any(|it| it == *word));
                let is_in =
                    |part: &str, other: &str| other.ends_with(part) || (!name.ends_with(part) && other.contains(part));
                part.is_some_and(|part| !names.defined.keys().any(|other| is_in(part, other)))
            };
            let differing = name.split('_').zip(likely.split('_')).find(|(ours, theirs)| ours != theirs);
            if let Some((wrong, right)) = differing.filter(is_wrong) {
                self.suggested.insert(likely.to_owned());
                if places.insert(place.clone()) {
                    let edits = vec![Edit::replace(&place, text.replace(wrong, right))];
                    let proposals = vec![Proposal { title: format!("write `{right}`"), edits, ..Proposal::default() }];
                    let effect = misread(names, name, &[place], Some((Likeness::Slip, likely)))?;
                    self.effects.push(Effect { proposals, ..effect });
                }
            } else if let Some(set) = variable.set_at.filter(|_| is_unread(variable))
                && self.suggested.insert(likely.to_owned())
            {
                let related = vec![(place, format!("`{name}` is read here, and nothing sets it"))];
                self.effects.extend(miswritten(names, setter, likely, set, name)?.map(|it| Effect { related, ..it }));
            }
        }
        Ok(())
    }

    fn unread(&mut self, story: Story, name: &str, variable: &Variable) -> Result<(), Error> {
        let is_wanted =
            |&(_, other): &(Likeness, &str)| self.names.defined[other].1.mentioned || other.starts_with("CMAKE_");
        let likely = self.defined.likeliest(name).filter(is_wanted).filter(is_close);
        let likely = likely.or_else(|| self.builtin.likeliest(name).filter(is_close));
        if let (Some(set), Some((_, likely))) = (variable.set_at, likely)
            && !builtin::variables().any(|known| known == name)
            && !self.is_in_module(name)
            && !self.suggested.contains(name)
        {
            self.effects.extend(miswritten(self.names, story, name, set, likely)?);
        }
        Ok(())
    }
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

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn the_variables_that_cmake_documents_are_no_slips_of_the_common_ones() {
        let printed = Command::new("cmake").arg("--help-variable-list").output().unwrap().stdout;
        let printed = String::from_utf8(printed).unwrap().replace("<CONFIG>", "DEBUG");
        let languages = ["ASM", "C", "CXX", "CUDA", "Fortran", "HIP", "OBJC"];
        let documented: BTreeSet<String> =
            printed.lines().flat_map(|name| languages.map(|language| name.replace("<LANG>", language))).collect();
        let (common, dictionary) = (BTreeSet::from_iter(builtin::variables()), Dictionary::new(builtin::variables()));
        // The `check_*` modules document their own.
        assert_eq!(
            common.iter().find(|name| !documented.contains(**name) && !name.starts_with("CMAKE_REQUIRED_")),
            None
        );
        let others = documented.iter().filter(|name| !common.contains(name.as_str()));
        assert_eq!(
            Vec::from_iter(others.filter(|name| dictionary.likeliest(name).is_some_and(|it| is_close(&it)))),
            [""; 0]
        );
    }
}
