//! The newly unused links that a change need not hear of.

use bstr::ByteSlice;
use cmedic_tree::path;
use rustc_hash::FxHashSet;

use crate::compare::Past;
use crate::effect::Effect;
use crate::error::Error;
use crate::llvm;
use crate::needs::{self, Needs};
use crate::snapshot::Snapshot;
use crate::story::is_old;

pub(super) fn confirm(past: &mut Past, head: &Snapshot, effect: &mut Effect) -> Result<bool, Error> {
    let Some((build, _)) = head.target_of(effect) else { return Ok(true) };
    let Some(library) = build.model.find(&effect.subject).map(|id| &build.model[id]) else { return Ok(true) };
    if !is_old(past.files(), head, &effect.location)? {
        // To link the library of each header that one includes is a policy, even if all that is used of it is inline.
        let included = head.memo.get(|| NewIncludes::of(past, head))?;
        let parts = library.objects.iter().filter_map(|link| link.target).map(|id| &build.model[id]).chain([library]);
        let mut sources = parts.flat_map(|part| &part.sources).filter(|source| source.compiled);
        return Ok(!sources.any(|source| included.0.contains(stem(&source.path))));
    }
    let is_touched = past.changed.iter().any(|file| path::is_within(file, &library.directory));
    Ok(!(is_touched && lost_a_definition(past, head, effect)?))
}

/// The stems of the files that a change newly includes.
struct NewIncludes(FxHashSet<String>);

impl NewIncludes {
    fn of(past: &Past, head: &Snapshot) -> Result<Self, Error> {
        let included = |side: &Snapshot, file: &str| -> Result<FxHashSet<String>, Error> {
            let source = side.source(file)?;
            let lines = source.text().lines().filter_map(|line| line.strip_prefix(b"#include"));
            let names = lines.filter_map(|rest| rest.split(|byte| b"\"<>".contains(byte)).nth(1));
            Ok(names.map(|name| stem(&name.to_str_lossy()).to_owned()).collect())
        };
        let mut stems = FxHashSet::default();
        for file in past.changed.iter().filter(|file| llvm::is_cxx(file)) {
            stems.extend(&included(head, file)? - &included(past.files(), file)?);
        }
        Ok(Self(stems))
    }
}

fn stem(file: &str) -> &str {
    path::file_name(file).split('.').next().unwrap_or_default()
}

/// A call to what nothing defines is no need in the index, but the link is not what is wrong with it.
fn lost_a_definition(past: &mut Past, head: &Snapshot, effect: &Effect) -> Result<bool, Error> {
    let (Some((build, target)), needs) = (head.target_of(effect), Needs::of(head)?) else { return Ok(false) };
    let undefined = needs::undefined(needs.linking(build).summaries(target));
    if undefined.is_empty() {
        return Ok(false);
    }
    let base = past.builds();
    let Some((build, target)) = base.target_of(effect).filter(|(build, _)| build.is_sound()) else { return Ok(false) };
    let Some(library) = build.model.find(&effect.subject) else { return Ok(false) };
    let needs = Needs::of(&base)?;
    let mut symbols = needs.linking(build).needs_of(target, library).filter_map(|need| need.symbol);
    Ok(symbols.any(|symbol| undefined.contains_key(&symbol.key())))
}
