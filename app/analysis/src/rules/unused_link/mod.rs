//! The rule `unused-link`.

mod change;
mod fix;
mod judge;

use std::collections::BTreeMap;

use cmedic_cmake::model::TargetId;
use cmedic_tree::path;
use judge::{Entry, Judge, entries};
use rayon::prelude::*;

use super::Rule;
use crate::effect::Effect;
use crate::error::Error;
use crate::finding::Location;
use crate::links::{self, Binaries};
use crate::needs::{self, Needs, Wants};
use crate::snapshot::{Build, Snapshot};
use crate::source::{Source, is_keyword};

pub static RULE: Rule = Rule {
    id: "unused-link",
    severity: crate::finding::Severity::Note,
    summary: "a written link to one of the tree's libraries that nothing needs",
    explanation: r#"
A link that outlives its last use slows the build and hides the real layering. In a loadable module it can do worse:
the module gets its own copy of the library's globals, and the finding is then a warning.

A link is in use, in any configuration, when the library

- defines a symbol that the target's sources might use, directly or through the inline functions, templates, macros and
  initialisers of their headers, in any branch of an `#if` and in any `assert`;
- has a source that exists only to register something at start-up, or defines the target's `main`;
- supplies a definition, or an include directory that the target reads from; or
- is what makes a generated header exist before the target compiles.

A word that serves several targets must be unused by all.

These links are left alone:

- an entry that a comment in its list explains;
- a whole archive, and the links of an executable that exports its symbols to plugins or of a shared library with a
  list of exports;
- a library that brings a needed one out of a computed list, such as all dialects or all plugins;
- a library that is always shared and has C functions that nothing declares, since they are looked up at run time;
- the links of a target whose `CMakeLists.txt` lists a source that no configuration compiles, or that includes generated
  code that cannot be foreseen;
- on a pull request, a link that it adds along with an `#include` of that library's header, and a library from which it
  deletes a function that the target still calls.

The patch removes the word, and its keyword if nothing else is left under it. Where the target or its dependents counted
on a library that came with the link, the patch gives them that library directly. It rests on a reading of C++ without
a compiler, so it is unsafe: build it before you merge it. There is no patch where more than six links would have to
be added.
"#,
    reads: needs::reads,
    consults: &["duplicate-runtime"],
    check,
    confirm: change::confirm,
    fix: fix::fix,
    ..Rule::DEFAULT
};

/// One build's entries, split by whether anything is known to need them.
struct Verdicts<'a> {
    build: &'a Build,
    idle: Vec<(Location, Entry<'a>)>,
    /// By library.
    used: BTreeMap<&'a str, Vec<Entry<'a>>>,
}

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let (needs, wants) = (Needs::of(snapshot)?, Wants::of(snapshot)?);
    let builds: Vec<&Build> = snapshot.sound_builds().collect();
    let verdicts =
        builds.par_iter().map(|build| judge(snapshot, build, &needs, &wants)).collect::<Result<Vec<_>, _>>()?;
    let mut words: BTreeMap<&Location, Vec<(&Build, &Entry)>> = BTreeMap::new();
    for verdict in &verdicts {
        verdict.idle.iter().for_each(|(word, entry)| words.entry(word).or_default().push((verdict.build, entry)));
    }
    let mut effects = Vec::new();
    for (word, entries) in words {
        let (first_build, first) = entries[0];
        let library = &*first_build.model[first.library].name;
        if is_explained(&*snapshot.source(&word.path)?, word)
            || has_dormant_source(snapshot, &needs, first_build, first.owner)?
            || serves_another(snapshot, &verdicts, word, library)?
        {
            continue;
        }
        for (build, entry) in entries {
            let (owner, consumer) = (&*build.model[entry.owner].name, &*build.model[entry.consumer].name);
            let message = format!("`{consumer}` links `{library}`, but uses nothing of it");
            let is_public = build.model[entry.owner]
                .interface_links
                .iter()
                .any(|link| link.target == Some(entry.library) && !link.link_only);
            let others = if is_public && entry.owner == entry.consumer {
                ", and link it directly where other targets count on it"
            } else {
                ""
            };
            effects.push(Effect {
                cause: format!("{}\n{library}", first_build.model[first.owner].name),
                help: format!("Remove `{}` from the list{others}.", snapshot.text_at(word)?),
                ..Effect::new(owner, library, build.name(), word.clone(), message)
            });
        }
    }
    Ok(effects)
}

fn judge<'a>(snapshot: &Snapshot, build: &'a Build, needs: &Needs, wants: &Wants) -> Result<Verdicts<'a>, Error> {
    let binaries = Binaries::of(build)?;
    let judge =
        Judge { snapshot, build, linking: needs.linking(build), wants, order: needs.order(build), binaries: &binaries };
    let mut verdicts = Verdicts { build, idle: Vec::new(), used: BTreeMap::new() };
    for entry in entries(build) {
        if !judge.is_idle(&entry)? {
            verdicts.used.entry(&build.model[entry.library].name).or_default().push(entry);
        } else if let Some(word) = links::written(snapshot, build, entry.owner, entry.link)? {
            // A word in a shared helper also serves the targets of configurations that we have not seen.
            let declared_in = build.model.path(build.declaration(entry.owner).span);
            if path::file_name(&word.path) == "CMakeLists.txt" || word.path == declared_in {
                verdicts.idle.push((word, entry));
            }
        }
    }
    Ok(verdicts)
}

/// Whether the same word also makes a link that is in use, in any build.
fn serves_another(snapshot: &Snapshot, verdicts: &[Verdicts], word: &Location, library: &str) -> Result<bool, Error> {
    let directory = path::parent(&word.path);
    for Verdicts { build, used, .. } in verdicts {
        for entry in used.get(library).into_iter().flatten() {
            let is_near = entry.link.word.is_some_and(|span| span.start == word.start)
                || path::is_within(&build.model[entry.owner].directory, directory);
            if is_near && links::written(snapshot, build, entry.owner, entry.link)?.as_ref() == Some(word) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Whether the file that declares a target lists a source for other platforms or options, whose needs are unknown.
fn has_dormant_source(snapshot: &Snapshot, needs: &Needs, build: &Build, target: TargetId) -> Result<bool, Error> {
    let source = snapshot.source(build.model.path(build.declaration(target).span))?;
    let lists = source.calls().iter().filter(|call| matches!(&*call.name, "set" | "list" | "target_sources"));
    let words = lists.flat_map(|call| &call.words).map(|word| word.unquoted());
    let sources = words.filter(|word| matches!(path::extension(word), Some("c" | "cc" | "cpp" | "cxx" | "m" | "mm")));
    for file in sources.filter_map(|word| path::join(&build.model[target].directory, word)) {
        if !needs.reaches(&file) && snapshot.tree.is_file(&file)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a comment follows the word on its line, or heads the run of entries that it is in.
fn is_explained(source: &Source, word: &Location) -> bool {
    let start = word.start as usize;
    let Some(call) = source.call_at(start) else { return false };
    let keyword = call.words.iter().rfind(|other| other.span.end <= start && is_keyword(&other.text));
    let list = keyword.map_or(call.span.start, |keyword| keyword.span.end)..source.line_around(start).end;
    source.comments().iter().filter(|comment| list.contains(&comment.start)).any(|comment| {
        let text = String::from_utf8_lossy(&source.text()[comment.clone()]);
        let is_blank = |line: u32| source.text()[source.line(line)].trim_ascii().is_empty();
        let heads = source.starts_line(comment.start) && !(source.line_of(comment.start)..word.line).any(is_blank);
        // An `allow` comment is for another rule, or else it silences this one by itself.
        (heads || comment.start > start) && !text.contains("cmedic:")
    })
}
