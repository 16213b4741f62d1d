//! Code that still uses what a change leaves without a definition.
//!
//! Any tree uses much that nothing visibly defines, since macros, generators and the system supply it. So each such
//! symbol is only a tentative effect, and is reported where the base spelt out a definition and the change brings in
//! nothing that could take its place.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use bstr::ByteSlice;
use cmedic_cmake::model::{Link, Target};
use cmedic_cxx::{Definitions, Need, Symbol};
use cmedic_tree::path;

use super::lacks::Search;
use crate::compare::Past;
use crate::effect::Effect;
use crate::error::Error;
use crate::links::Binaries;
use crate::needs::{self, Needs};
use crate::report::State;
use crate::snapshot::{Build, Snapshot};
use crate::source::{Source, is_cmake_file, is_cxx_source};
use crate::story::is_old;
use crate::{allow, llvm};

/// Looking into a lost definition reads all of the change, and so many say enough of any one change.
const EXAMINED: usize = 20;

/// One effect for each symbol. They have no place until they are confirmed, so no file is read for them.
pub(super) fn candidates(snapshot: &Snapshot, needs: &Needs) -> Vec<Effect> {
    let configurations: Vec<String> = snapshot.sound_builds().map(|build| build.name().to_owned()).collect();
    let effect = |key: u128| Effect {
        detail: key.to_string(),
        configurations: configurations.clone(),
        is_tentative: true,
        ..Effect::default()
    };
    needs::undefined(needs.index.units()).into_keys().map(effect).collect()
}

pub(super) fn confirm(past: &mut Past, head: &Snapshot, effect: &mut Effect) -> Result<bool, Error> {
    let Some(key) = effect.detail.parse().ok().filter(|_| effect.is_tentative) else { return Ok(true) };
    let needs = Needs::of(head)?;
    let losses = head.memo.get(|| Losses::of(past, head, &needs))?;
    let Some((need, symbol)) = losses.undefined.get(&key).and_then(|need| Some((need, need.symbol?))) else {
        return Ok(false);
    };
    let Some(loss) = losses.files.iter().find(|loss| loss.includes(&symbol)) else { return Ok(false) };
    if losses.examined.fetch_add(1, Ordering::Relaxed) >= EXAMINED {
        return Ok(false);
    }
    let (declared, spelt) = (needs.locate(head, symbol.declared)?, needs.symbol(head, need)?);
    let (header, name) = (head.source(&declared.path)?, spelt.trim_matches('`'));
    // Every program links the C library, which may have come to supply what a shim did.
    let may_be_c = loss.file.ends_with(".c") || header.text().contains_str("extern \"C\"");
    if may_be_c && name.bytes().all(|byte| !byte.is_ascii_uppercase() && byte != b':')
        || is_weak(&header, declared.line)
        || !is_old(past.files(), head, &declared)?
        || !loss.is_final(past, head, name)?
    {
        return Ok(false);
    }

    let is_for_it = |need: &&Need| need.symbol.is_some_and(|symbol| symbol.key() == key);
    let mut failures: Vec<(String, &Target, &Need, &Target)> = Vec::new();
    for build in effect.configurations.iter().filter_map(|name| head.build(name)) {
        let (model, linking, binaries) = (&build.model, needs.linking(build), Binaries::of(build)?);
        let search = Search { build, linking, binaries: &binaries };
        let named = failures.first().and_then(|(_, user, ..)| model.find(&user.name));
        let failure = named.into_iter().chain(search.linked_targets()).find_map(|target| {
            let need = linking.summaries(target).flat_map(|summary| &summary.undefined).find(is_for_it)?;
            Some((build.name().to_owned(), &model[target], need, &model[search.lack(target, need)?.fails?]))
        });
        failures.extend(failure);
    }
    let Some(&(_, user, need, _)) = failures.first() else { return Ok(false) };
    // A test may have had a stub of its own.
    let had_it = |build: &Build| {
        let ids = build.model.find(&user.name).zip(build.model.find(&loss.library));
        ids.is_some_and(|(user, library)| user == library || needs.linking(build).link_line(user).contains(library))
    };
    if !head.sound_builds().any(had_it) {
        return Ok(false);
    }
    let outcome = super::outcome(&user.name, failures.iter().map(|(name, .., binary)| (name, *binary)));
    let how = match (head.tree.is_file(&loss.file)?, loss.is_dropped) {
        (false, _) => "deletes",
        (true, true) => "stops compiling",
        (true, false) => "takes it out of",
    };
    let mut confirmed = vec![Effect {
        target: user.name.to_string(),
        subject: loss.library.clone(),
        cause: loss.file.clone(),
        configurations: failures.iter().map(|(name, ..)| name.clone()).collect(),
        location: needs.locate(head, need.used)?,
        message: format!("`{}` uses {spelt}, which nothing defines any more: {outcome}", user.name),
        help: format!("This change {how} `{}`. Bring the definition back, or remove its uses.", loss.file),
        related: vec![(declared, "it is still declared here".to_owned())],
        ..effect.clone()
    }];
    allow::remove_allowed(head, &super::RULE, &mut confirmed)?;
    Ok(confirmed.pop().map(|confirmed| *effect = confirmed).is_some())
}

/// A weak symbol needs no definition. The attribute may stand on the line above the name.
fn is_weak(source: &Source, line: u32) -> bool {
    source.text()[source.line(line.saturating_sub(1)).start..source.line(line).end]
        .to_ascii_lowercase()
        .contains_str("weak")
}

/// What a change may have taken away. It is empty if the change might define something in a way that we cannot see.
#[derive(Default)]
struct Losses {
    files: Vec<Loss>,
    undefined: BTreeMap<u128, Need>,
    examined: AtomicUsize,
}

/// A source that the change edits, deletes or stops compiling.
struct Loss {
    file: String,
    /// What the base compiled it for.
    library: String,
    is_dropped: bool,
    before: Definitions,
    after: Definitions,
}

impl Loss {
    fn includes(&self, symbol: &Symbol) -> bool {
        self.before.include(symbol) && !self.after.may_include(symbol)
    }

    /// Whether the change takes the qualified name out of this file, and nothing suggests that it is defined otherwise.
    fn is_final(&self, past: &Past, head: &Snapshot, spelt: &str) -> Result<bool, Error> {
        let (old, name) = (past.files().source(&self.file)?, spelt.rsplit([':', '~']).next().unwrap_or_default());
        let is_gone = if !self.is_dropped {
            head.source(&self.file)?.mentions(name).count() < old.mentions(name).count()
        } else {
            // One that is still named as often may be copied or included.
            let named: isize = past.gains(head, path::file_name(&self.file), is_build_input)?.iter().sum();
            named < 0 || !head.tree.is_file(&self.file)?
        };
        // A definition that moves out of the index's sight is spelt there. One whose declaration goes was an overload.
        let declares = |file: &str| is_build_input(file) && !is_cxx_source(file);
        // A constant that a header now makes false may leave the use in code that the compiler drops.
        let switches_off = past.gains(head, "false", declares)?.iter().any(|&gain| gain > 0);
        Ok(is_gone
            && !switches_off
            && past.gains(head, name, is_cxx_source)?.iter().all(|&gain| gain <= 0)
            && past.gains(head, name, declares)?.iter().all(|&gain| gain == 0))
    }
}

fn is_build_input(file: &str) -> bool {
    needs::reads(file) || is_cmake_file(file)
}

impl Losses {
    fn of(past: &mut Past, head: &Snapshot, needs: &Needs) -> Result<Self, Error> {
        let is_code = |file: &&str| is_cxx_source(file) || matches!(path::extension(file), Some("h" | "hpp"));
        let (edited, others): (Vec<&str>, Vec<&str>) = past.changed.iter().map(String::as_str).partition(is_code);
        if others.iter().any(|file| needs.reaches(file)) {
            return Ok(Self::default());
        }
        let base = past.builds();
        let (mut libraries, mut dropped) = (BTreeMap::new(), BTreeSet::new());
        for (old, new) in head.sound_builds().filter_map(|new| Some((base.build(new.name())?, new))) {
            if !unread(new).is_subset(&unread(old)) {
                return Ok(Self::default());
            }
            for id in old.model.target_ids() {
                for source in old.model[id].sources.iter().filter(|source| source.compiled && !source.generated) {
                    libraries.entry(&*source.path).or_insert(&*old.model[old.graph().owner(id)].name);
                    if new.state() == State::Complete && !needs.reaches(&source.path) {
                        dropped.insert(&*source.path);
                    }
                }
            }
        }
        let mut files = Vec::new();
        for file in BTreeSet::from_iter(edited.into_iter().chain(dropped.iter().copied())) {
            let (before, is_dropped) = (Definitions::new(base.source(file)?.text()), dropped.contains(file));
            let after = if is_dropped { Definitions::default() } else { Definitions::new(head.source(file)?.text()) };
            if !llvm::is_test(file) && after.hide_more_than(&before) {
                return Ok(Self::default());
            }
            let library = libraries.get(file).map(|&name| name.to_owned());
            files.extend(library.map(|library| Loss { file: file.to_owned(), library, is_dropped, before, after }));
        }
        let undefined = needs::undefined(needs.index.units()).into_iter().map(|(key, need)| (key, need.clone()));
        Ok(Self { files, undefined: undefined.collect(), examined: AtomicUsize::new(0) })
    }
}

/// What a build may take symbols from and the index does not read: libraries from outside, linker options, generated
/// files, and whatever comes of asking the host.
fn unread(build: &Build) -> BTreeSet<&str> {
    let model = &build.model;
    let is_foreign = |link: &&Link| link.target.is_none_or(|id| model[id].imported);
    let links = model.targets.iter().flat_map(|target| &target.links).filter(is_foreign);
    let outputs = model.custom_commands.iter().flat_map(|command| &command.outputs);
    let sources = model.targets.iter().flat_map(|target| &target.sources).filter(|source| source.compiled);
    let sources = sources.filter(|it| it.generated || it.path.starts_with('/') || !is_cxx_source(&it.path));
    let options = model.targets.iter().flat_map(|target| &target.link_options);
    let names = links.map(|link| &link.name).chain(options).chain(outputs).chain(sources.map(|source| &source.path));
    names.map(|name| &**name).chain(model.assumptions.iter().map(|assumption| &*assumption.question)).collect()
}
