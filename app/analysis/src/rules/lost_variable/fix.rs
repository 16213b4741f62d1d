//! The ways to keep a value alive, smallest first.

use std::collections::BTreeMap;
use std::sync::Arc;

use cmedic_cmake::model::{CallId, How, ScopeId, ScopeKind};
use cmedic_tree::path;

use super::Lost;
use crate::blocks;
use crate::causes::Cause;
use crate::effect::Proposal;
use crate::error::Error;
use crate::links::Draft;
use crate::patch::Edit;
use crate::source::{Call, Source, Word};
use crate::spelling;

const UP: &str = "PARENT_SCOPE";
const EVERYWHERE: &str = "CACHE INTERNAL \"\"";

/// The first proposals of all the variables of a cause as one, then the second, and so on.
pub(super) fn combined(_: &Draft, cause: &Cause) -> Result<Vec<Proposal>, Error> {
    let mut effects = BTreeMap::new();
    for effect in &cause.effects {
        effects.entry((&effect.subject, &effect.location)).or_insert(effect);
    }
    let combine = |(rank, lead): (usize, &Proposal)| {
        let mut all = Proposal { edits: Vec::new(), ..lead.clone() };
        // The same edit wherever it will do, and else the one that reaches furthest.
        let parts = effects.values().filter_map(|effect| effect.proposals.get(rank).or(effect.proposals.last()));
        for part in parts {
            all.safe &= part.safe;
            part.edits.iter().for_each(|edit| all.edits.extend((!all.edits.contains(edit)).then(|| edit.clone())));
        }
        all
    };
    Ok(cause.lead.proposals.iter().enumerate().map(combine).collect())
}

/// Patches that take a value to `reader`.
pub(super) fn exports(lost: Lost, reader: ScopeId) -> Result<Vec<Proposal>, Error> {
    let (story, holder) = (lost.story, lost.value.scope);
    let scope = &story.model.scopes[holder];
    let mut proposals = Vec::new();
    if scope.parent.is_some_and(|parent| story.encloses(parent, reader)) {
        let title = format!("hand `{}` up with `{UP}`", lost.variable);
        proposals.push(Proposal { title, safe: true, edits: edits(lost, UP)?, links: Vec::new() });
    }
    // A helper is shared, so what it holds is not put in the cache for all of its callers.
    let is_in_helper = path::file_name(story.file(lost.value.call)) != "CMakeLists.txt";
    let edits = match scope.kind {
        ScopeKind::Directory => edits(lost, EVERYWHERE)?,
        _ if is_in_helper => Vec::new(),
        _ => in_place(lost, EVERYWHERE)?,
    };
    // A list that grows from its cached self grows again each time that CMake runs.
    let (title, safe) = (format!("export `{}` through the cache", lost.variable), lost.value.how != How::Extended);
    proposals.push(Proposal { title, safe, edits, links: Vec::new() });
    proposals.retain(|proposal| !proposal.edits.is_empty());
    Ok(proposals)
}

/// The patch that lets a scope see the value that it gives its parent.
pub(super) fn keeping(lost: Lost) -> Result<Vec<Proposal>, Error> {
    let (source, offset) = written(lost, lost.value.call)?;
    let set = source.call_at(offset).filter(|call| call.name == "set");
    let Some((call, [name, .., last_value, _])) = set.map(|call| (call, &call.words[..])) else {
        return Ok(Vec::new());
    };
    let text = format!(")\n{}{}", source.indentation(offset), export(name.unquoted(), UP));
    let edits = vec![Edit::splice(source.path(), last_value.span.end..call.span.end, text)];
    Ok(vec![Proposal {
        title: format!("set `{}` in this scope too", lost.variable),
        safe: true,
        edits,
        links: Vec::new(),
    }])
}

fn export(variable: &str, how: &str) -> String {
    format!("set({variable} \"${{{variable}}}\" {how})")
}

fn written(lost: Lost, call: CallId) -> Result<(Arc<Source>, usize), Error> {
    let (file, offset) = lost.story.place(call);
    Ok((lost.story.snapshot.source(file)?, offset as usize))
}

/// The command at `offset`, if it is a `set` of `word`.
fn own_set<'a>(source: &'a Source, offset: usize, word: &str) -> Option<&'a Call> {
    source
        .call_at(offset)
        .filter(|call| call.name == "set" && call.words.first().is_some_and(|it| it.unquoted() == word))
}

/// Whether an argument is `PARENT_SCOPE`, or was meant to be.
fn is_up(word: &Word) -> bool {
    word.text == UP || spelling::nearest(&word.text, [UP]).is_some()
}

/// Makes the `set` itself put its value where `how` says.
fn in_place(lost: Lost, how: &str) -> Result<Vec<Edit>, Error> {
    let (source, offset) = written(lost, lost.value.call)?;
    let last = own_set(&source, offset, &lost.word()?).and_then(|call| call.words.last());
    Ok(Vec::from_iter(last.map(|last| match is_up(last) {
        true => Edit::splice(source.path(), last.span.clone(), how),
        false => Edit::splice(source.path(), last.span.end..last.span.end, format!(" {how}")),
    })))
}

/// Exports the value from the text of the scope that held it.
fn edits(lost: Lost, how: &str) -> Result<Vec<Edit>, Error> {
    if lost.story.model.scopes[lost.value.scope].kind == ScopeKind::Block {
        return if lost.is_used()? { Ok(Vec::new()) } else { in_place(lost, how) };
    }
    let Some(call) = arrival(lost) else { return Ok(Vec::new()) };
    let ((source, offset), word) = (written(lost, call)?, lost.word()?);
    let text = blocks::own_text(&source, offset);
    let setters = || text.iter().copied().filter(|call| call.span.start == offset || blocks::spells([*call], &word));
    let is_only = call == lost.value.call && lost.value.how == How::Set && setters().count() == 1;
    if is_only && own_set(&source, offset, &word).is_some() && !lost.is_used()? {
        return in_place(lost, how);
    }
    // Where several commands build the value, it is whole only after the block that holds the last of them.
    let leaves_early = text.iter().any(|call| call.name == "return" && call.span.start > offset);
    let after = match setters().next_back().filter(|_| lost.value.how != How::Raised && !leaves_early) {
        Some(last) => blocks::end_of_statement(&text, last),
        None => source.call_at(offset),
    };
    let added = after.map(|after| {
        let end = source.end_of_line(after.span.end - 1);
        Edit::splice(
            source.path(),
            end..end,
            format!("\n{}{}", source.indentation(after.span.start), export(&word, how)),
        )
    });
    // `list` has no `PARENT_SCOPE`, and takes it for an element.
    let strays =
        setters().filter(|call| call.name == "list").filter_map(|call| call.words.last()).filter(|it| is_up(it));
    Ok(strays.map(|stray| Edit::remove_word(&source.locate(stray.span.clone()))).chain(added).collect())
}

/// The command in the holding scope's own text during which the value arrived.
pub(super) fn arrival(lost: Lost) -> Option<CallId> {
    let (story, model) = (lost.story, lost.story.model);
    let scope = &model.scopes[lost.value.scope];
    let outwards = |call: CallId| std::iter::successors(Some(call), |&call| model[call].caller);
    let call = match lost.is_exported() {
        true => model.scopes[lost.value.by].opened?,
        false => lost.value.call,
    };
    match scope.kind {
        ScopeKind::Directory => outwards(call).last().filter(|&call| path::parent(story.file(call)) == &*scope.name),
        ScopeKind::Function if !lost.is_exported() => outwards(call).find(|&call| model[call].caller == scope.opened),
        _ => None,
    }
}
