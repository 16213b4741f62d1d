//! How a maintainer would write one more link.
//!
//! A project has several kinds of list: components without their prefix, wrappers that a dylib build drops, plain
//! links. Which one a library belongs in is learnt from how the tree links it, and libraries like it, elsewhere.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cmedic_cmake::model::{Link, TargetId};
use cmedic_tree::path;

use super::binaries::Binaries;
use super::words::written;
use crate::error::Error;
use crate::patch::{Change, Edit};
use crate::snapshot::{Build, Snapshot};

/// How many other targets are looked at to learn a habit.
const SAMPLE: usize = 60;

/// One way of writing a link.
#[derive(Clone, Debug, PartialEq)]
pub struct Addition {
    pub edit: Edit,
    /// The library as that list spells it.
    pub word: String,
    /// Whether the list says `PUBLIC`.
    pub public: bool,
    /// Whether the list is that of `target_link_libraries` itself, which no build drops.
    pub plain: bool,
}

/// A kind of list.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Style {
    form: Form,
    keywords: Vec<String>,
    /// What the list leaves off the front of each name.
    prefix: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    /// In the command that declares the target.
    Declaration,
    /// In a variable of this name.
    Variable(String),
    /// In another command, of this name.
    Command(String),
}

/// A link as it is written.
struct Entry {
    style: Style,
    /// The start of the command that holds it, in the file that declares its target.
    call: u32,
}

/// The ways of making `target` link `library`, likeliest first. The last is plain `target_link_libraries`.
pub fn add_link(snapshot: &Snapshot, target: &str, library: &str) -> Result<Vec<Addition>, Error> {
    let ends = |build: &'_ Build| build.model.find(target).zip(build.model.find(library));
    let Some((build, (target, library))) = snapshot.sound_builds().find_map(|build| Some((build, ends(build)?))) else {
        return Ok(Vec::new());
    };
    let lists = Lists { snapshot, build, target, library };
    let habits = lists.habits()?;
    let prefix = habits.first().map_or("", |(style, _)| &style.prefix);

    let mut additions: Vec<Addition> = Vec::new();
    let usual = habits.iter().filter(|(_, same_helper)| *same_helper).map(|(style, _)| style.clone());
    let plain = |keywords: &[&str]| Style {
        form: Form::Command("target_link_libraries".into()),
        keywords: keywords.iter().map(|&keyword| keyword.into()).collect(),
        prefix: String::new(),
    };
    let own = lists.own(prefix)?.into_iter().take(2).map(|entry| (entry.style, Some(entry.call)));
    for (style, call) in own.chain(usual.take(2).chain([plain(&["PRIVATE"]), plain(&[])]).map(|style| (style, None))) {
        additions.extend(lists.write(&style, call)?.filter(|addition| !additions.contains(addition)));
    }
    Ok(additions)
}

struct Lists<'a> {
    snapshot: &'a Snapshot,
    build: &'a Build,
    target: TargetId,
    library: TargetId,
}

impl Lists<'_> {
    fn entry(&self, target: TargetId, link: &Link) -> Result<Option<Entry>, Error> {
        let declared = self.build.declaration(target).span;
        let word = written(self.snapshot, self.build, target, link)?;
        let Some(word) = word.filter(|word| word.path == self.build.model.path(declared)) else { return Ok(None) };
        let source = self.snapshot.source(&word.path)?;
        let Some(call) = source.call_at(word.start as usize) else { return Ok(None) };
        let index = call.words.partition_point(|other| other.span.start < word.start as usize);
        let form = match call.name.as_str() {
            _ if call.span.start == declared.start as usize => Form::Declaration,
            "set" | "list" => Form::Variable(call.words[call.leading_words().min(index + 1) - 1].text.clone()),
            name => Form::Command(name.to_owned()),
        };
        let spelt = call.words.get(index).map_or(0, |word| word.unquoted().len());
        let prefix = link.name.get(..link.name.len().saturating_sub(spelt)).unwrap_or_default().to_owned();
        Ok(Some(Entry {
            style: Style { form, keywords: call.keywords_over(index), prefix },
            call: call.span.start as u32,
        }))
    }

    /// The shared library that stands in for a library in some build. Libraries that agree in it go in one list.
    fn umbrella(&self, library: TargetId) -> Result<Option<&str>, Error> {
        let mut largest = None;
        for build in self.snapshot.sound_builds() {
            let binaries = Binaries::of(build)?;
            let umbrella =
                build.model.find(&self.build.model[library].name).and_then(|id| binaries.umbrella(build, id));
            largest = largest.max(umbrella.map(|id| (binaries.whole(id).iter().count(), &*build.model[id].name)));
        }
        Ok(largest.map(|(_, name)| name))
    }

    /// Whether some build has the target without its link to `library`.
    fn is_dropped(&self, target: TargetId, library: &str) -> bool {
        self.snapshot.sound_builds().any(|build| {
            let target = build.model.find(&self.build.model[target].name);
            target.is_some_and(|target| build.model[target].links.iter().all(|link| &*link.name != library))
        })
    }

    /// The target's own lists that suit the library, best first.
    fn own(&self, prefix: &str) -> Result<Vec<Entry>, Error> {
        let umbrella = self.umbrella(self.library)?;
        let mut lists: BTreeMap<(u32, Style), (bool, usize, usize)> = BTreeMap::new();
        for link in &self.build.model[self.target].links {
            let Some(sibling) = link.target.filter(|&sibling| !self.build.model[sibling].imported) else { continue };
            if let Some(entry) = self.entry(self.target, link)?.filter(|entry| {
                // Where a list is not dropped, the spelling decides whether a dylib stands in for the library.
                let stands_in = || umbrella.is_some() && self.is_dropped(self.target, &link.name);
                entry.style.prefix == prefix || stands_in()
            }) {
                let (dropped, alike, all) = lists.entry((entry.call, entry.style)).or_default();
                *dropped |= self.is_dropped(self.target, &link.name);
                *alike += usize::from(self.umbrella(sibling)? == umbrella);
                *all += 1;
            }
        }
        // A list that a dylib build drops suits only what that dylib holds.
        let mut lists: Vec<_> = lists.into_iter().filter(|(_, (dropped, alike, _))| *alike > 0 || !dropped).collect();
        lists.sort_by_key(|&(_, (dropped, alike, all))| Reverse((dropped == umbrella.is_some(), alike, all)));
        Ok(lists.into_iter().map(|((call, style), _)| Entry { style, call }).collect())
    }

    /// How others link the library or, failing that, those that the same helper declares. Each style comes with
    /// whether a target that is declared like ours uses it. The best comes first.
    fn habits(&self) -> Result<Vec<(Style, bool)>, Error> {
        let (model, helper) = (&self.build.model, |id: TargetId| &self.build.declaration(id).command);
        let umbrella = self.umbrella(self.library)?;
        let mut votes: BTreeMap<Style, [usize; 4]> = BTreeMap::new();
        for (tier, (same_helper, same_library)) in
            [(true, true), (true, false), (false, true), (false, false)].into_iter().enumerate()
        {
            let peers = model.target_ids().filter(|&id| model[id].kind.compiles() && id != self.target);
            let peers = peers.filter(|&id| (helper(id) == helper(self.target)) == same_helper);
            let is_wanted = |other: TargetId| match same_library {
                true => other == self.library,
                false => other != self.library && helper(other) == helper(self.library),
            };
            let links = peers
                .filter_map(|id| Some((id, model[id].links.iter().find(|link| link.target.is_some_and(is_wanted))?)));
            for (peer, link) in links.take(SAMPLE) {
                let is_alike = same_library || link.target.map(|id| self.umbrella(id)).transpose()? == Some(umbrella);
                let entry = self
                    .entry(peer, link)?
                    .filter(|entry| is_alike && model[self.library].name.starts_with(&entry.style.prefix));
                entry.into_iter().for_each(|entry| votes.entry(entry.style).or_default()[tier] += 1);
            }
        }
        let mut votes: Vec<_> = votes.into_iter().collect();
        votes.sort_by_key(|&(_, [a, b, c, d])| Reverse((a + b, c, d)));
        Ok(votes.into_iter().map(|(style, [a, b, ..])| (style, a + b > 0)).collect())
    }

    /// Whether a script, or that of a directory above it, gives the variable a value, which a `set` would throw away.
    fn may_have_value(&self, script: &str, variable: &str) -> Result<bool, Error> {
        let above = script.match_indices('/').map(|(slash, _)| &script[..slash]).chain([""]);
        for script in above.map(|directory| path::child(directory, "CMakeLists.txt")).chain([script.to_owned()]) {
            let source = self.snapshot.source(&script)?;
            let writers = source.calls().iter().filter(|call| matches!(&*call.name, "set" | "list"));
            if writers.filter_map(|call| call.words.get(call.leading_words() - 1)).any(|word| word.text == variable) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Writes the link in a style, in the command at `call` or else in one that it finds or adds.
    fn write(&self, style: &Style, call: Option<u32>) -> Result<Option<Addition>, Error> {
        let (model, declared) = (&self.build.model, self.build.declaration(self.target).span);
        let source = self.snapshot.source(model.path(declared))?;
        let Some(word) = model[self.library].name.strip_prefix(&style.prefix).map(str::to_owned) else {
            return Ok(None);
        };
        let (name, keywords) = (&*model[self.target].name, style.keywords.clone());
        let is_for =
            |call: &crate::source::Call, first: &str| call.words.first().is_some_and(|word| word.unquoted() == first);
        let (earlier, later) =
            source.calls().split_at(source.calls().partition_point(|c| c.span.end <= declared.start as usize));
        let found = match &style.form {
            Form::Declaration => later.first(),
            Form::Variable(variable) => earlier.iter().rfind(|call| call.name == "set" && is_for(call, variable)),
            Form::Command(command) => later.iter().find(|call| call.name == *command && is_for(call, name)),
        };
        let (beside, public) = (declared.start, keywords.iter().any(|keyword| keyword == "PUBLIC"));
        let change = match (call.or(found.map(|call| call.span.start as u32)), style.form.clone()) {
            (Some(call), _) => Change::AddWord { call, keywords, word: word.clone() },
            (None, Form::Declaration) => return Ok(None),
            (None, Form::Variable(variable)) => {
                let (command, leading) = match self.may_have_value(source.path(), &variable)? {
                    true => ("list".into(), vec!["APPEND".into(), variable]),
                    false => ("set".into(), vec![variable]),
                };
                Change::AddCall { beside, after: false, command, leading, word: word.clone() }
            }
            (None, Form::Command(command)) => {
                let leading = [name.to_owned()].into_iter().chain(keywords).collect();
                Change::AddCall { beside, after: true, command, leading, word: word.clone() }
            }
        };
        let plain = style.form == Form::Command("target_link_libraries".into());
        Ok(Some(Addition { edit: Edit { path: source.path().to_owned(), change }, word, public, plain }))
    }
}
