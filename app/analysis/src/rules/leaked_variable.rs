//! The rule `leaked-variable`.

use bstr::ByteSlice;
use cmedic_cmake::Model;
use cmedic_cmake::model::{Assignment, How, Leak, LeakKind};
use cmedic_cmake::truth;

use super::{Family, Rule};
use crate::blocks;
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::finding::Severity;
use crate::patch::Edit;
use crate::snapshot::Snapshot;
use crate::source::{Call, Source, is_cmake_file};
use crate::story::{Story, shown};

pub static RULE: Rule = Rule {
    id: "leaked-variable",
    severity: Severity::Warning,
    summary: "a function that reads its caller's variable by accident, or a macro that clobbers one",
    explanation: r#"
A function starts with a copy of all its caller's variables. One that builds a list without clearing it first, or sets a
variable in only some branches, picks up whatever its caller keeps under that name. A macro has no scope of its own, so
its temporaries, and the keywords that it parses, overwrite its caller's.

```cmake
function(add_widget name)
  list(APPEND srcs ${name}.cpp)
  add_library(${name} ${srcs})
endfunction()
set(srcs main.cpp)
add_widget(button)
```

Passing a variable to a callee on purpose is common, so a function is reported only if it sets the variable too, by
itself or through a function that it calls, and not just as a default. A macro is reported only if it reads the variable itself, is not given
its name, and its caller reads it afterwards. Neither is reported for a name with the prefix of the project's settings,
such as `LLVM_` or `CMAKE_`, nor for a name in capitals that every caller sets.

The patch clears the variable at the top of the function, or gives the macro's temporary a name of its own.
"#,
    family: Family::Scripts,
    reads: is_cmake_file,
    check,
    ..Rule::DEFAULT
};

/// How many cache entries must share a prefix for it to mark the project's settings.
const SETTINGS: usize = 2;

/// The commands in which a bare word can be a variable.
const NAME_TAKERS: &str = "set unset list string math if elseif while foreach get_filename_component cmake_path";

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let mut effects = Vec::new();
    for story in Story::all(snapshot) {
        for leak in story.model.scopes.leaks.iter().filter(|leak| !is_setting(story.model, &leak.variable)) {
            effects.extend(match &leak.kind {
                LeakKind::Inward => inward(story, leak)?,
                LeakKind::Clobbered(temporary) => clobbered(story, leak, temporary)?,
            });
        }
    }
    Ok(effects)
}

fn is_setting(model: &Model, name: &str) -> bool {
    let prefix = name.find('_').filter(|&end| end > 0).map(|end| &name[..=end]);
    let sharing = |prefix: &str| model.cache.keys().filter(|other| other.starts_with(prefix)).take(SETTINGS).count();
    model.scopes.variables.get(name).is_some_and(|variable| variable.optional)
        || prefix.is_some_and(|prefix| sharing(prefix) == SETTINGS)
}

fn is_capital(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

fn inward(story: Story, leak: &Leak) -> Result<Option<Effect>, Error> {
    let (history, variable, read) = (&story.model.scopes, &*leak.variable, &leak.read);
    let Some((scope, head)) = history.chain(read.scope).find_map(|id| Some((id, history[id].definition?))) else {
        return Ok(None);
    };
    let source = story.snapshot.source(story.model.path(head))?;
    let Some(function) = blocks::definition(&source, head.start as usize) else { return Ok(None) };
    let tests = function.iter().filter(|call| call.words.iter().any(|word| word.text.contains(variable)));
    let has_default = tests.into_iter().any(|call| blocks::gives_default(&source, call.span.start, variable));
    // A function that hands the variable back, or passes it down to itself, means to share it.
    let is_returned = blocks::spells(function.iter().filter(|call| call.name == "return"), variable);
    // What one call hands up for the next to build on is meant to travel too.
    let is_shared = is_returned || leak.outer.how == How::Raised;
    // A name in capitals is the project's own, unless the function manages without it at other times.
    let is_projects = is_capital(variable) && !read.found_at_times && !read.missed_at_times;
    if has_default || is_shared || is_projects || history[leak.outer.by].definition == Some(head) {
        return Ok(None);
    }
    let (name, value) = (&history[scope].name, shown(&leak.outer.value));
    let mut related = vec![(story.call(leak.outer.call)?, format!("the caller sets `{variable}` to {value} here"))];
    related.extend(story.callers(read.call)?);
    let note = |id| match id {
        _ if id == scope => Some("reads it as its own".to_owned()),
        _ => (id == leak.outer.scope).then(|| "sets it".to_owned()),
    };
    let message = format!("`{name}` sets `{variable}` for itself, but here reads its caller's");
    Ok(Some(Effect {
        cause: format!("{name}\n{variable}"),
        detail: format!("{name}\n{}", story.file(leak.outer.call)),
        help: format!(
            "The caller's {value} ends up in what the function does. Clear the variable at the top of the function."
        ),
        chains: vec![story.chain("how it gets in", (leak.outer.scope, scope), note)?],
        proposals: vec![clearing(&source, function, variable)],
        related,
        ..Effect::new("", variable, story.build.name(), story.at(read.word)?, message)
    }))
}

fn clearing(source: &Source, function: &[Call], variable: &str) -> Proposal {
    let first = function.get(1).map_or(0, |call| call.span.start);
    let end = source.end_of_line(function[0].span.end - 1);
    let edit = Edit::splice(source.path(), end..end, format!("\n{}set({variable})", source.indentation(first)));
    Proposal { title: format!("clear `{variable}` first"), edits: vec![edit], ..Proposal::default() }
}

fn clobbered(story: Story, leak: &Leak, temporary: &Assignment) -> Result<Option<Effect>, Error> {
    let (model, variable) = (story.model, &*leak.variable);
    // The macro may have had a function set the variable.
    let written = if temporary.how == How::Raised { model.scopes[temporary.by].opened } else { Some(temporary.call) };
    let Some((written, call)) = written.and_then(|written| Some((written, model[written].caller?))) else {
        return Ok(None);
    };
    let location = story.call(written)?;
    let (source, offset) = (story.snapshot.source(&location.path)?, location.start as usize);
    let Some(text) = blocks::definition(&source, offset) else { return Ok(None) };

    let reference = format!("${{{variable}}}");
    let mut after = text.iter().filter(|call| call.span.start > offset).flat_map(|call| &call.words);
    let is_keyword = &*model[written].command == "cmake_parse_arguments";
    let is_temporary = is_keyword
        || blocks::spells(source.call_at(offset), variable)
            && after.any(|word| word.text.contains(&reference) || word.text == variable);
    let (file, start) = story.place(call);
    let is_passed = blocks::spells(story.snapshot.source(file)?.call_at(start as usize), variable);
    // A caller that gives a variable a default, and reads it only afterwards, awaits a result in it.
    let is_awaited = leak.outer.how == How::Set
        && !leak.outer.used
        && (is_capital(variable) && temporary.how != How::Raised || truth::is_off(leak.outer.value.as_bytes()));
    if !is_temporary || is_passed || is_awaited {
        return Ok(None);
    }
    let (name, old, new) = (&story.model[call].command, shown(&leak.outer.value), shown(&temporary.value));
    let mut related = vec![(story.call(leak.outer.call)?, format!("the caller sets `{variable}` to {old} here"))];
    related.extend(story.callers(written)?);
    related.push((story.at(leak.read.word)?, format!("and then reads {new} here")));
    let message = format!("the macro `{name}` overwrites its caller's `{variable}`, which the caller reads afterwards");
    Ok(Some(Effect {
        cause: format!("{name}\n{variable}"),
        detail: format!("{name}\n{}", story.file(leak.outer.call)),
        help: format!(
            "The caller gets {new} instead of {old}. Give the macro's variable a name of its own, or make it a function."
        ),
        proposals: Vec::from_iter(
            (!is_keyword).then(|| renaming(&source, text, offset, variable, &format!("_{name}_{variable}"))),
        ),
        related,
        ..Effect::new("", variable, story.build.name(), location, message)
    }))
}

fn renaming(source: &Source, text: &[Call], setter: usize, old: &str, new: &str) -> Proposal {
    let mut edits = Vec::new();
    let takes_names = |call: &Call| call.span.start == setter || NAME_TAKERS.split(' ').any(|name| name == call.name);
    for (call, word) in text.iter().skip(1).flat_map(|call| call.words.iter().map(move |word| (call, word))) {
        let inner =
            source.text()[word.span.clone()].find_iter(&format!("${{{old}}}")).map(|at| at + 2).collect::<Vec<_>>();
        for start in
            inner.into_iter().chain((word.text == old && takes_names(call)).then_some(0)).map(|at| word.span.start + at)
        {
            edits.push(Edit::splice(source.path(), start..start + old.len(), new));
        }
    }
    Proposal { title: format!("call it `{new}`"), edits, ..Proposal::default() }
}
