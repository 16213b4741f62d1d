//! The rule `undefined-variable`.

mod early;
mod keywords;
mod likeness;
mod names;
mod renamed;
mod slips;

use bstr::ByteSlice;

use super::{Family, Rule};
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::finding::{Location, Severity};
use crate::patch::Edit;
use crate::snapshot::Snapshot;
use crate::source::{is_cmake_file, whole_words};
use crate::story::Story;

pub static RULE: Rule = Rule {
    id: "undefined-variable",
    severity: Severity::Warning,
    summary: "a misspelt name, or a read before the definition",
    explanation: r#"
CMake reads a variable that does not exist as an empty string, and takes it as false. The text of every script that ran
is searched, so a fault is found in a branch that no configuration takes too.

```cmake
target_include_directories(Linker PRIVATE ${LLVM_MAIN_INCLUDES_DIR})
```

Most names that nothing sets are a user's optional `-D`, CMake's own, or a package's results. So a name is reported only
if no script or neighbouring module could set it, and:

- it differs from a variable that exists by its letter case, or by a slip within one word;
- it is never tested, and differs from one by an abbreviation, a whole word or the prefix of another of the tree's projects;
- it is in lower case, as no setting is;
- it is a keyword that the function's `cmake_parse_arguments` does not declare, or one without its prefix; or
- a pull request took away its definition and left this read behind.

The templates of `configure_file` count for the first and the last of these. A name that is put together, as in
`${${project}_FLAGS}`, is reported only for a slip in its written part or in the `set` that was meant for it.

Also reported are a misspelt `set`, which nothing reads, of one of the tree's variables or of CMake's common ones, and a
read that comes before the definition. That is harmless, and is left alone, if the later value is off or empty, or the
read only asks whether to supply a default. A helper's read is too early only if its caller sets the variable after the
call, where nothing else can read it.
"#,
    family: Family::Scripts,
    reads: |path| is_cmake_file(path) || names::is_module(path),
    check,
    confirm: renamed::confirm,
    ..Rule::DEFAULT
};

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let names = names::Names::of(snapshot);
    let mut effects = keywords::effects(&names)?;
    effects.extend(slips::effects(&names, &effects)?);
    for story in Story::all(snapshot) {
        for read in &story.model.scopes.early_reads {
            effects.extend(early::effect(story, read)?);
        }
    }
    Ok(effects)
}

/// Whether a place is the name in a `#cmakedefine`, which is also the name of a macro and is often left undefined.
fn is_switch(snapshot: &Snapshot, place: &Location) -> Result<bool, Error> {
    let source = snapshot.source(&place.path)?;
    let line = &source.text()[source.line(place.line)];
    Ok(line.trim_start().starts_with(b"#") && line.contains_str("cmakedefine"))
}

/// Writes `right` for each `wrong` in some arguments.
fn respelling(snapshot: &Snapshot, words: &[Location], wrong: &str, right: &str) -> Result<Proposal, Error> {
    let mut edits = Vec::new();
    for word in words {
        let source = snapshot.source(&word.path)?;
        let found = whole_words(&source.text()[word.bytes()], wrong).map(|at| word.start as usize + at);
        edits.extend(found.map(|start| Edit::splice(&word.path, start..start + wrong.len(), right)));
    }
    edits.dedup();
    Ok(Proposal { title: format!("write `{right}`"), edits, ..Proposal::default() })
}
