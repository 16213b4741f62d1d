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
use crate::source::{Call, Source};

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
        proposals.extend(edit(lost, UP)?.map(|edit| Proposal {
            title,
            safe: true,
            edits: vec![edit],
            links: Vec::new(),
        }));
    }
    // A helper is shared, so what it holds is not put in the cache for all of its callers.
    let is_in_helper = path::file_name(story.file(lost.value.call)) != "CMakeLists.txt";
    let edit = match scope.kind {
        ScopeKind::Directory => edit(lost, EVERYWHERE)?,
        _ if is_in_helper => None,
        _ => in_place(lost, EVERYWHERE)?,
    };
    // A list that grows from its cached self grows again each time that CMake runs.
    let (title, safe) = (format!("export `{}` through the cache", lost.variable), lost.value.how != How::Extended);
    proposals.extend(edit.map(|edit| Proposal { title, safe, edits: vec![edit], links: Vec::new() }));
    Ok(proposals)
}

/// The patch that lets a scope see the value that it gives its parent.
pub(super) fn keeping(lost: Lost) -> Result<Vec<Proposal>, Error> {
    let (source, offset) = written(lost, lost.value.call)?;
    let Some((call, [name, .., last_value, _])) = own_set(lost, &source, offset).map(|call| (call, &call.words[..]))
    else {
        return Ok(Vec::new());
    };
    let text = format!(")\n{}{}", source.indentation(offset), export(&name.text, UP));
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

/// The command at `offset`, if it is a `set` that spells out the variable's name.
fn own_set<'a>(lost: Lost, source: &'a Source, offset: usize) -> Option<&'a Call> {
    source
        .call_at(offset)
        .filter(|call| call.name == "set" && call.words.first().is_some_and(|it| it.text == lost.variable))
}

/// Makes the `set` itself put its value where `how` says.
fn in_place(lost: Lost, how: &str) -> Result<Option<Edit>, Error> {
    let (source, offset) = written(lost, lost.value.call)?;
    Ok(own_set(lost, &source, offset).and_then(|call| call.words.last()).map(|last| match last.text == UP {
        true => Edit::splice(source.path(), last.span.clone(), how),
        false => Edit::splice(source.path(), last.span.end..last.span.end, format!(" {how}")),
    }))
}

/// Exports the value from the text of the scope that held it.
fn edit(lost: Lost, how: &str) -> Result<Option<Edit>, Error> {
    let Some(call) = arrival(lost) else { return Ok(None) };
    let (source, offset) = written(lost, call)?;
    let text = blocks::own_text(&source, offset);
    let is_only = text.iter().filter(|call| blocks::spells([**call], lost.variable)).count() == 1;
    if call == lost.value.call
        && lost.value.how == How::Set
        && !lost.value.used
        && is_only
        && let Some(edit) = in_place(lost, how)?
    {
        return Ok(Some(edit));
    }
    // Where several commands build the value, it is whole only after the block that holds the last of them.
    let last = text.iter().rfind(|call| call.span.start == offset || blocks::spells([**call], lost.variable));
    let leaves_early = text.iter().any(|call| call.name == "return" && call.span.start > offset);
    let after = match last.filter(|_| lost.value.how != How::Raised && !leaves_early) {
        Some(last) => blocks::end_of_statement(&text, last),
        None => source.call_at(offset),
    };
    Ok(after.map(|after| {
        let line = source.line_around(after.span.end - 1);
        let end = line.start + source.text()[line].trim_ascii_end().len();
        let command = format!("\n{}{}", source.indentation(after.span.start), export(lost.variable, how));
        Edit::splice(source.path(), end..end, command)
    }))
}

/// The command in the holding scope's own text during which the value arrived.
fn arrival(lost: Lost) -> Option<CallId> {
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
