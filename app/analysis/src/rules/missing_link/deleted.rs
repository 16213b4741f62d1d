//! Code that still uses what a change leaves without a definition.
//!
//! Any tree uses much that nothing visibly defines, since macros, generators and the system supply it. So each such
//! symbol is only a tentative effect, and is reported where the base spelt out a definition and the change brings in
//! nothing that could take its place.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use cmedic_cmake::model::{Link, Target};
use cmedic_cxx::{Definitions, Need, Symbol};

use super::lacks::Search;
use crate::compare::Past;
use crate::effect::Effect;
use crate::error::Error;
use crate::links::Binaries;
use crate::needs::{self, Needs};
use crate::report::State;
use crate::snapshot::{Build, Snapshot};
use crate::source::{Source, is_cxx_source};
use crate::story::is_old;
use crate::{allow, llvm};

/// One effect for each symbol. They have no place until they are confirmed, so no file is read for them.
pub(super) fn candidates(snapshot: &Snapshot, needs: &Needs) -> Vec<Effect> {
    let configurations: Vec<String> = snapshot.sound_builds().map(|build| build.name().to_owned()).collect();
    let undefined = needs.index.units().flat_map(|summary| &summary.undefined);
    let symbols: BTreeSet<u128> = undefined.filter_map(|need| Some(need.symbol?.key())).collect();
    let effect = |key: u128| Effect {
        detail: key.to_string(),
        configurations: configurations.clone(),
        is_tentative: true,
        ..Effect::default()
    };
    symbols.into_iter().map(effect).collect()
}

pub(super) fn confirm(past: &mut Past, head: &Snapshot, effect: &mut Effect) -> Result<bool, Error> {
    let Some(key) = effect.detail.parse().ok().filter(|_| effect.is_tentative) else { return Ok(true) };
    let needs = Needs::of(head)?;
    let is_for_it = |need: &&Need| need.symbol.is_some_and(|symbol| symbol.key() == key);
    let Some(need) = needs.index.units().flat_map(|summary| &summary.undefined).find(is_for_it) else {
        return Ok(false);
    };
    let Some(symbol) = &need.symbol else { return Ok(false) };
    let declared = needs.locate(head, symbol.declared)?;
    if !is_old(past.files(), head, &declared)? || is_weak(&*head.source(&declared.path)?, declared.line) {
        return Ok(false);
    }
    let losses = head.memo.get(|| Losses::of(past, head, &needs))?;
    let Some(loss) = losses.0.iter().find(|loss| loss.includes(symbol)) else { return Ok(false) };
    let spelt = needs.symbol(head, need)?;
    let name = spelt.trim_matches('`').rsplit([':', '~']).next().unwrap_or_default();
    // Every program links the C library, which may have come to supply what a shim did.
    if loss.is_c && spelt.bytes().all(|byte| !byte.is_ascii_uppercase() && byte != b':') {
        return Ok(false);
    }
    // A definition that moves to where the index does not follow is spelt there.
    if past.gains(head, name, needs::reads)?.iter().any(|&gain| gain > 0) {
        return Ok(false);
    }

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
    let outcome = super::outcome(&user.name, failures.iter().map(|(name, .., binary)| (name, *binary)));
    let how = match (head.tree.is_file(&loss.file)?, needs.reaches(&loss.file)) {
        (false, _) => "deletes",
        (true, false) => "stops compiling",
        (true, true) => "takes it out of",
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

/// The files that a change edits, deletes or stops compiling. None, if it might define something in a way that we
/// cannot see.
struct Losses(Vec<Loss>);

struct Loss {
    file: String,
    /// What the base compiled it for. Empty for a header.
    library: String,
    /// It may define names with C linkage.
    is_c: bool,
    before: Definitions,
    after: Definitions,
}

impl Loss {
    fn includes(&self, symbol: &Symbol) -> bool {
        self.before.include(symbol) && !self.after.include(symbol)
    }
}

impl Losses {
    fn of(past: &mut Past, head: &Snapshot, needs: &Needs) -> Result<Self, Error> {
        let (edited, others): (Vec<&str>, Vec<&str>) =
            past.changed.iter().map(String::as_str).partition(|file| is_cxx_source(file) || llvm::is_cxx(file));
        if others.iter().any(|file| needs.reaches(file)) {
            return Ok(Self(Vec::new()));
        }
        let base = past.builds();
        let (mut libraries, mut dropped) = (BTreeMap::new(), BTreeSet::new());
        for (old, new) in head.sound_builds().filter_map(|new| Some((base.build(new.name())?, new))) {
            if !unread(new).is_subset(&unread(old)) {
                return Ok(Self(Vec::new()));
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
        let mut losses = Vec::new();
        for file in BTreeSet::from_iter(edited.into_iter().chain(dropped.iter().copied())) {
            let before = Definitions::new(base.source(file)?.text());
            let after = if dropped.contains(file) {
                Definitions::new(b"")
            } else {
                Definitions::new(head.source(file)?.text())
            };
            if !llvm::is_test(file) && after.hide_more_than(&before) {
                return Ok(Self(Vec::new()));
            }
            let is_c = file.ends_with(".c") || base.source(file)?.text().contains_str("extern \"C\"");
            let library = libraries.get(file).copied().unwrap_or_default().to_owned();
            losses.push(Loss { file: file.to_owned(), library, is_c, before, after });
        }
        Ok(Self(losses))
    }
}

/// What a build takes symbols from and the index does not read: libraries from outside, and generated files.
fn unread(build: &Build) -> BTreeSet<&str> {
    let model = &build.model;
    let is_foreign = |link: &&Link| link.target.is_none_or(|id| model[id].imported);
    let links = model.targets.iter().flat_map(|target| &target.links).filter(is_foreign);
    let outputs = model.custom_commands.iter().flat_map(|command| &command.outputs);
    let sources = model.targets.iter().flat_map(|target| &target.sources);
    let sources = sources.filter(|source| source.compiled && (source.generated || !is_cxx_source(&source.path)));
    links.map(|link| &link.name).chain(outputs).chain(sources.map(|source| &source.path)).map(|name| &**name).collect()
}
