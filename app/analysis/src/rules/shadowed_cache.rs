//! The rule `shadowed-cache`.

use cmedic_cmake::model::Shadow;
use cmedic_cmake::truth;

use super::{Family, Rule};
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::finding::Location;
use crate::patch::Edit;
use crate::snapshot::Snapshot;
use crate::source::{Call, is_cmake_file};
use crate::story::{Story, shown};
use crate::{blocks, guards};

pub static RULE: Rule = Rule {
    id: "shadowed-cache",
    severity: crate::finding::Severity::Warning,
    summary: "a plain `set` that silences a user's `-D`",
    explanation: r#"
A plain variable hides the cache entry of the same name. After such a `set`, what a user gave with `-D` does nothing,
though `CMakeCache.txt` still shows it.

```cmake
option(LLD_IS_MINGW "Use the MinGW driver" OFF)
set(LLD_IS_MINGW OFF)
```

An option is what the tree declares, or what a configuration defines.
A `set` is reported if it runs whenever the declaration does, and either nothing ever reads the user's value, or the
directory that declares the option goes on with a constant in its place. So these are left alone: a `set` under a
condition of its own, one that works out an answer from the user's wish, one that is undone later, an override for one
subdirectory, and a value that a parent chooses for a project that it includes.

The patch deletes the `set`, and makes its value the default of the `option`.
"#,
    family: Family::Scripts,
    reads: is_cmake_file,
    check,
    ..Rule::DEFAULT
};

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let mut effects = Vec::new();
    for story in Story::all(snapshot) {
        for shadow in &story.model.scopes.shadows {
            if silences(story, shadow)? {
                effects.push(effect(story, shadow)?);
            }
        }
    }
    Ok(effects)
}

fn silences(story: Story, shadow: &Shadow) -> Result<bool, Error> {
    let (file, offset) = story.place(shadow.plain.call);
    let source = story.snapshot.source(file)?;
    let Some(call) = source.call_at(offset as usize).filter(|call| call.name == "set") else { return Ok(false) };
    let is_constant = call.words.iter().all(|word| !word.text.contains("${"));
    let is_read = story.model.scopes.variables.get(&shadow.variable).is_some_and(|it| it.read || it.mentioned);
    // Where the evaluation stopped early, what would have read the user's value may not have run.
    let is_wasted = !shadow.consulted && is_read && !story.model.halted;
    let later = || source.calls().iter().filter(|other| other.span.start > call.span.start);
    let is_for_included = later()
        .find(|it| it.name != "set")
        .is_some_and(|it| matches!(&*it.name, "add_subdirectory" | "fetchcontent_makeavailable"));
    if !(is_wasted || (shadow.is_beside && is_constant && !is_for_included))
        || blocks::definition(&source, call.span.start).is_some()
    {
        return Ok(false);
    }
    let undoes =
        |it: &&Call| it.name == "unset" || it.name == "set" && it.words.last().is_some_and(|it| it.text.contains("${"));
    let is_undone = blocks::spells(later().filter(undoes), &shadow.variable);
    let declared = shadow.declaration.map(|call| conditions(story, call)).transpose()?.unwrap_or_default();
    Ok(!is_undone && conditions(story, shadow.plain.call)?.iter().all(|condition| declared.contains(condition)))
}

/// The conditions around a command, and around each call that led to it.
fn conditions(story: Story, call: cmedic_cmake::model::CallId) -> Result<Vec<(Location, bool)>, Error> {
    let mut conditions = Vec::new();
    for call in story.model.stack(call) {
        let guards = guards::around(&*story.snapshot.source(story.model.path(call.span))?, call.span.start as usize);
        conditions.extend(guards.into_iter().map(|guard| (guard.location, guard.must_hold)));
    }
    Ok(conditions)
}

fn effect(story: Story, shadow: &Shadow) -> Result<Effect, Error> {
    let (variable, location) = (&*shadow.variable, story.call(shadow.plain.call)?);
    let declared =
        shadow.declaration.map(|call| story.told(call, format!("`{variable}` is declared here for users to set")));
    let extent = if shadow.consulted { "from here on" } else { "at all" };
    let message = format!("this `set` hides the option `{variable}`, so `-D{variable}` has no effect {extent}");
    Ok(Effect {
        detail: location.path.clone(),
        help: format!(
            "The value is {} whatever a user asks for. Change the default instead.",
            shown(&shadow.plain.value)
        ),
        related: declared.transpose()?.unwrap_or_default(),
        proposals: proposal(story, shadow, &location)?.into_iter().collect(),
        ..Effect::new("", variable, story.build.name(), location, message)
    })
}

fn proposal(story: Story, shadow: &Shadow, set: &Location) -> Result<Option<Proposal>, Error> {
    let Some(declaration) = shadow.declaration else { return Ok(None) };
    let (declared, value) = (story.call(declaration)?, shadow.plain.value.as_bytes());
    let (source, written) = (story.snapshot.source(&declared.path)?, story.snapshot.text_at(set)?);
    let Some(call) = source.call_at(declared.start as usize).filter(|_| !written.contains("${")) else {
        return Ok(None);
    };
    let is_on = truth::is_on(value);
    let switch = if is_on { "ON" } else { "OFF" };
    let default = match (&*call.name, &call.words[..]) {
        ("option", [_, help]) => is_on.then(|| (help.span.end..help.span.end, format!(" {switch}"))),
        ("option", [_, _, old]) => (old.text != switch).then(|| (old.span.clone(), switch.to_owned())),
        ("set", [_, old, cache, ..]) if cache.text == "CACHE" => {
            (old.unquoted().as_bytes() != value).then(|| (old.span.clone(), format!("{:?}", shadow.plain.value)))
        }
        _ => return Ok(None),
    };
    let title = if default.is_some() { "make the value the default" } else { "delete the `set`" };
    // Moving the value changes it for what ran before the `set`, and for other directories.
    let safe = default.is_none();
    let edits = default.map(|(bytes, text)| Edit::splice(&declared.path, bytes, text));
    let edits = edits.into_iter().chain([Edit::remove_call(set)]).collect();
    Ok(Some(Proposal { title: title.into(), safe, edits, links: Vec::new() }))
}
