//! The rule `lost-variable`.

mod fix;
mod misdirected;
mod missed;
mod stand_in;
mod unheeded;

use cmedic_cmake::model::{Assignment, How, ScopeId, Span};

use super::{Family, Rule};
use crate::blocks;
use crate::effect::Effect;
use crate::error::Error;
use crate::finding::{Chain, Location};
use crate::snapshot::Snapshot;
use crate::source::{Call, is_cmake_file};
use crate::story::{Story, shown};

pub static RULE: Rule = Rule {
    id: "lost-variable",
    summary: "a value that dies before the scope that reads it, or a stand-in that hides this",
    explanation: r#"
Each function call and each directory has its own variables, which end with it. `PARENT_SCOPE` hands a value up one
level, and a function that lies between two directories is a level too. CMake reads what is gone as an empty string.

```cmake
function(pick_libraries)
  set(libraries m)
endfunction()
pick_libraries()
target_link_libraries(Linker PRIVATE ${libraries})
```

These are reported:

- a function sets a variable, and the code that called it reads nothing, or the older value;
- a function sets one of CMake's own variables, such as `CMAKE_CXX_FLAGS`, and ends before CMake reads it. This is a
  warning;
- a function writes `set(out ... PARENT_SCOPE)` for `set(${out} ... PARENT_SCOPE)`;
- `list(APPEND)` in a function or subdirectory changes a copy that nothing reads, and the original is read later;
- a value is given to `PARENT_SCOPE` and read back in the scope that gave it, which never sees it;
- a directory hands a value up, and a directory that it does not reach reads it;
- a directory reads a variable that only a sibling sets. If the sibling uses the value itself, this is a warning, and
  for a name in lower case, or one that many directories use, it is reported only on the change that causes it;
- a directory sets a stand-in for a value that another exports. It agrees in one configuration and differs in another,
  as `$<TARGET_FILE:tool>` does from the native tool of a cross build.

A template of `configure_file` reads variables too. A helper that reads an optional setting of its caller is not
reported, nor is a file that sets the variable in a branch that was not taken.

The patch is the first of these that verifies: `PARENT_SCOPE`, or else `CACHE INTERNAL` in the outermost directory where
the value was alive. A stand-in is deleted.
"#,
    family: Family::Scripts,
    reads: is_cmake_file,
    check,
    confirm: missed::confirm,
    fix: fix::combined,
    ..Rule::DEFAULT
};

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let mut effects = stand_in::effects(snapshot)?;
    for story in Story::all(snapshot) {
        for loss in &story.model.scopes.losses {
            effects.extend(missed::effect(story, loss)?);
        }
        for value in &story.model.scopes.unheeded {
            effects.extend(unheeded::effect(Lost { story, variable: &value.variable, value: &value.lost })?);
        }
        for result in &story.model.scopes.misdirected {
            effects.extend(misdirected::effect(story, result)?);
        }
    }
    Ok(effects)
}

/// A value that did not last, in one build.
#[derive(Clone, Copy)]
struct Lost<'a> {
    story: Story<'a>,
    variable: &'a str,
    value: &'a Assignment,
}

impl Lost<'_> {
    /// Whether a directory handed it up to the one above, which shows that it is meant for others.
    fn is_exported(self) -> bool {
        self.value.how == How::Raised && self.story.is_directory(self.value.by)
    }

    /// Variables that one directory exports are lost together, and mended together. So are a function's results.
    fn cause(self) -> Result<String, Error> {
        let (story, model) = (self.story, self.story.model);
        Ok(match model.stack(self.value.call).last() {
            Some(outermost) if self.is_exported() => model.path(outermost.span).to_owned(),
            _ => format!("{}\n{}\n{}", self.word()?, story.file(self.value.call), story.label(self.value.scope)),
        })
    }

    /// How the text of the scope that held it names the variable. A function may have been given the name, or part of it.
    fn word(self) -> Result<String, Error> {
        let (story, scope) = (self.story, &self.story.model.scopes[self.value.scope]);
        let (Some(head), Some(opened)) = (scope.definition, scope.opened) else { return Ok(self.variable.to_owned()) };
        let words = |span: Span| {
            let source = story.snapshot.source(story.model.path(span))?;
            let words = source.call_at(span.start as usize).into_iter().flat_map(|call| &call.words);
            Ok::<Vec<String>, Error>(words.map(|word| word.unquoted().to_owned()).collect())
        };
        let (parameters, set) = (words(head)?, &story.model[self.value.call]);
        let position = words(story.model[opened].span)?.iter().position(|argument| argument == self.variable);
        Ok(match position.and_then(|position| parameters.get(position + 1)) {
            _ if &*set.command == "set" && set.caller == Some(opened) => {
                words(set.span)?.into_iter().next().unwrap_or_default()
            }
            Some(parameter) => format!("${{{parameter}}}"),
            None => self.variable.to_owned(),
        })
    }

    /// Whether its own scope read it, or would have in a branch that was not taken.
    fn is_used(self) -> Result<bool, Error> {
        let (file, start) = self.story.place(self.value.call);
        let (source, reference) = (self.story.snapshot.source(file)?, format!("${{{}}}", self.variable));
        let reads = |call: &Call| {
            let is_condition = matches!(&*call.name, "if" | "elseif" | "while");
            let mut words = call.words.iter().map(|word| &word.text);
            !blocks::spells([call], self.variable)
                && words.any(|word| word.contains(&reference) || is_condition && word == self.variable)
        };
        let block = blocks::around(&source, start as usize, |name| name == "block").map(Vec::from_iter);
        let text = block.unwrap_or_else(|| blocks::own_text(&source, start as usize));
        let mut later = text.into_iter().filter(|call| call.span.start > start as usize);
        Ok(self.value.used || (self.value.how != How::Raised && later.any(reads)))
    }

    /// The innermost scope that holds both the value's and `reader`.
    fn common_scope(self, reader: ScopeId) -> ScopeId {
        let mut outwards = self.story.model.scopes.chain(self.value.scope);
        outwards.find(|&scope| self.story.encloses(scope, reader)).unwrap_or(reader)
    }

    /// Where it was set, by which calls, and where its scope was opened.
    fn life(self, reader: ScopeId) -> Result<Vec<(Location, String)>, Error> {
        let (story, Assignment { call, value, how, scope, .. }) = (self.story, self.value);
        let (variable, value, holder) = (self.variable, shown(value), story.name(*scope));
        let set = match how {
            How::Raised => format!("`{variable}` is set to {value} here, one level up, in {holder}"),
            How::Extended => format!("`{variable}` becomes {value} here, but only in {holder}"),
            How::Cached => format!("`{variable}` is exported here, as {value}"),
            _ => format!("`{variable}` is set to {value} here, in {holder}"),
        };
        let mut related = story.told(*call, set)?;
        if let Some(opened) = story.model.scopes[*scope].opened.filter(|_| !story.encloses(*scope, reader)) {
            let opened = story.call(opened)?;
            related.retain(|(place, _)| *place != opened);
            related.push((opened, format!("this enters {holder}, and the value dies when that ends")));
        }
        Ok(related)
    }

    /// The ways down from the common scope to the value and to `reader`.
    fn chains(self, reader: ScopeId, what_happens: &str) -> Result<Vec<Chain>, Error> {
        let (story, holder, common) = (self.story, self.value.scope, self.common_scope(reader));
        let fate = if story.encloses(holder, reader) { "gets the value" } else { "the value dies here" };
        let note = |scope| match scope {
            _ if scope == reader => Some(what_happens.to_owned()),
            _ => (scope == holder).then(|| fate.to_owned()),
        };
        let ends = [("where it is set", holder), ("where it is missed", reader)];
        let ends = ends.into_iter().filter(|&(_, end)| end != common);
        ends.map(|(title, end)| story.chain(title, (common, end), note)).collect()
    }
}
