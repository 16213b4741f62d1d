//! The rule `unused-link`.

use std::collections::BTreeMap;

use cmedic_cmake::model::{Link, TargetId, TargetKind};
use cmedic_tree::path;
use rustc_hash::FxHashSet;

use super::Rule;
use crate::causes::Cause;
use crate::effect::{Effect, LinkAction, LinkChange, Proposal};
use crate::error::Error;
use crate::finding::Location;
use crate::links::{self, Binaries, Draft, TargetSet};
use crate::needs::{self, Linking, Needs, Order, Wants};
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

A word that serves several targets must be unused by all. An entry that a comment in its list explains is left alone,
and so are whole archives and the links of an executable that exports its symbols to plugins.

The patch removes the word, and its keyword if nothing else is left under it. Where the target or its dependents counted
on a library that came with the link, the patch gives them that library directly. It rests on a reading of C++ without
a compiler, so it is unsafe: build it before you merge it.
"#,
    reads: needs::reads,
    consults: &["duplicate-runtime"],
    check,
    fix,
    ..Rule::DEFAULT
};

/// A patch that has to add more links than this is no tidying.
const MAX_MOVED_LINKS: usize = 6;

/// A link in the list of `owner` that puts `library` on the link line of `consumer`. The two differ where the list is
/// an interface library's.
#[derive(Clone, Copy)]
struct Entry<'a> {
    consumer: TargetId,
    owner: TargetId,
    library: TargetId,
    link: &'a Link,
}

fn entries(build: &Build) -> Vec<Entry<'_>> {
    let (model, mut entries) = (&build.model, Vec::new());
    let is_consumer =
        |&id: &TargetId| model[id].kind.compiles() && !model[id].imported && build.graph().owner(id) == id;
    for consumer in model.target_ids().filter(is_consumer) {
        let (mut lists, mut seen) = (vec![(consumer, &model[consumer].links)], TargetSet::default());
        while let Some((owner, list)) = lists.pop() {
            for (link, library) in list.iter().filter_map(|link| Some((link, link.target?))) {
                match model[library].kind {
                    _ if model[library].imported => {}
                    TargetKind::InterfaceLibrary => {
                        lists.extend(seen.insert(library).then(|| (library, &model[library].interface_links)))
                    }
                    _ => entries.push(Entry { consumer, owner, library, link }),
                }
            }
        }
    }
    entries
}

struct Judge<'a> {
    build: &'a Build,
    linking: &'a Linking,
    wants: &'a Wants,
    order: Order<'a>,
    binaries: &'a Binaries,
}

impl Judge<'_> {
    fn is_idle(&self, entry: &Entry) -> bool {
        let Entry { consumer, library, .. } = *entry;
        !self.wants.includes(self.build, consumer, library)
            && self.can_tell(entry)
            && !self.is_wanted_whole(consumer, library)
            && !self.orders_a_header(entry)
            && !self.supplies_usage(entry)
    }

    fn can_tell(&self, &Entry { consumer, library, link, .. }: &Entry) -> bool {
        let (model, linking) = (&self.build.model, self.linking);
        let is_known = |id: TargetId| linking.summaries(id).any(|summary| summary.has_code);
        matches!(model[library].kind, TargetKind::StaticLibrary | TargetKind::SharedLibrary)
            && !link.compile_only
            && is_known(consumer)
            && is_known(library)
            && !linking.summaries(library).next().is_some_and(|summary| summary.partly_unread)
    }

    /// Whether the library is there for something other than the consumer's own calls.
    fn is_wanted_whole(&self, consumer: TargetId, library: TargetId) -> bool {
        let (target, code) = (&self.build.model[consumer], |id| self.linking.summaries(id));
        let has_main = |id| code(id).any(|summary| summary.defines_main);
        let is_executable = target.kind == TargetKind::Executable;
        self.binaries.whole(consumer).contains(library)
            || (is_executable && target.is_on("ENABLE_EXPORTS"))
            || (has_main(library) && !has_main(consumer))
            || code(library).flat_map(|summary| &summary.registrations).any(|registration| registration.standalone)
    }

    fn compilers(&self, consumer: TargetId) -> impl Iterator<Item = TargetId> {
        self.build.model[consumer].objects.iter().filter_map(|link| link.target).chain([consumer])
    }

    fn orders_a_header(&self, entry: &Entry) -> bool {
        let first_step = if entry.owner == entry.consumer { entry.library } else { entry.owner };
        self.compilers(entry.consumer).any(|compiler| {
            let includes = self.linking.compiled(compiler).map_or(&[][..], |summary| &summary.generated);
            self.order.rests_on(compiler, first_step, includes)
                && (entry.owner == entry.consumer || self.order.rests_on(entry.owner, entry.library, includes))
        })
    }

    /// Whether a definition, or an include directory that is read from, would go with the link.
    fn supplies_usage(&self, entry: &Entry) -> bool {
        let (model, graph) = (&self.build.model, self.build.graph());
        let is_read = |directory: &&_| {
            self.linking.summaries(entry.consumer).any(|summary| summary.read_directories.contains(directory))
        };
        let usage = |id: TargetId| {
            model[id].interface_definitions.iter().chain(model[id].interface_include_directories.iter().filter(is_read))
        };
        let brought = graph.closure(&[entry.library]);
        if brought.iter().all(|id| usage(id).next().is_none()) {
            return false;
        }
        let others =
            |owner: TargetId| graph.links(owner).iter().copied().filter(|&id| id != entry.library && id != entry.owner);
        let kept = graph.closure(&others(entry.consumer).collect::<Vec<_>>());
        let still: FxHashSet<_> = kept.iter().chain([entry.consumer, entry.owner]).flat_map(usage).collect();
        let compiles_with = |word: &&_| {
            self.compilers(entry.consumer)
                .any(|id| model[id].definitions.contains(word) || model[id].include_directories.contains(word))
        };
        brought.iter().flat_map(usage).filter(compiles_with).any(|word| !still.contains(word))
    }
}

/// One build's entries, split by whether anything is known to need them.
struct Verdicts<'a> {
    build: &'a Build,
    idle: Vec<(Location, Entry<'a>)>,
    /// By library.
    used: BTreeMap<&'a str, Vec<Entry<'a>>>,
}

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    use rayon::prelude::*;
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
        if is_explained(&*snapshot.source(&word.path)?, word) || serves_another(snapshot, &verdicts, word, library)? {
            continue;
        }
        for (build, entry) in entries {
            let (owner, consumer) = (&*build.model[entry.owner].name, &*build.model[entry.consumer].name);
            let message = format!("`{consumer}` links `{library}`, but uses nothing of it");
            effects.push(Effect {
                cause: format!("{}\n{library}", first_build.model[first.owner].name),
                help: format!("Remove `{}` from the list.", snapshot.text_at(word)?),
                ..Effect::new(owner, library, build.name(), word.clone(), message)
            });
        }
    }
    Ok(effects)
}

fn judge<'a>(snapshot: &Snapshot, build: &'a Build, needs: &Needs, wants: &Wants) -> Result<Verdicts<'a>, Error> {
    let binaries = Binaries::of(build)?;
    let judge =
        Judge { build, linking: needs.linking(build), wants, order: Order::new(build, needs), binaries: &binaries };
    let mut verdicts = Verdicts { build, idle: Vec::new(), used: BTreeMap::new() };
    for entry in entries(build) {
        if !judge.is_idle(&entry) {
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

fn fix(draft: &Draft, cause: &Cause) -> Result<Vec<Proposal>, Error> {
    let (snapshot, wants) = (draft.snapshot, Wants::of(draft.snapshot)?);
    let Some(mut proposal) = links::removal(draft, &cause.lead.location)? else { return Ok(Vec::new()) };
    let removals = proposal.links.clone();
    let mut trial = Draft { snapshot, graphs: draft.graphs.clone() };
    removals.iter().for_each(|change| trial.apply(change));
    let mut moved = Vec::new();
    while let Some((target, library)) = first_loss(draft, &trial, &wants, &removals) {
        let was_removed = removals.iter().any(|change| change.target == target && change.library == library);
        let addition = links::add_link(snapshot, target, library)?.into_iter().next();
        let Some(addition) = addition.filter(|_| moved.len() < MAX_MOVED_LINKS && !was_removed) else {
            return Ok(Vec::new());
        };
        let action = if addition.public { LinkAction::AddPublic } else { LinkAction::AddPrivate };
        let change = LinkChange::new(action, target, library);
        trial.apply(&change);
        proposal.links.push(change);
        proposal.edits.push(addition.edit);
        moved.push(format!("`{target}` to `{library}`"));
    }
    if !moved.is_empty() {
        proposal.title = format!("{}, and link {}", proposal.title, moved.join(", "));
    }
    Ok(vec![proposal])
}

/// A target that the removals leave without a library that it needs, and that library.
fn first_loss<'a>(
    before: &Draft<'a>,
    after: &Draft,
    wants: &Wants,
    removals: &[LinkChange],
) -> Option<(&'a str, &'a str)> {
    before.graphs.iter().zip(&after.graphs).find_map(|((build, before), (_, after))| {
        let mut owners = removals.iter().filter_map(|change| build.model.find(&change.target));
        let loss = owners.find_map(|owner| wants.losses(build, before, after, owner).first().copied())?;
        Some((&*build.model[loss.target].name, &*build.model[loss.library].name))
    })
}
