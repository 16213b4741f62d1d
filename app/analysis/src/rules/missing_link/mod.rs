//! The rule `missing-link`.

mod deleted;
mod lacks;

use std::collections::BTreeMap;

use cmedic_cmake::model::{Target, TargetId, TargetKind};
use rustc_hash::FxHashMap;

use self::lacks::{Lack, Search};
use super::Rule;
use crate::causes::Cause;
use crate::effect::{Effect, LinkAction, LinkChange, Proposal};
use crate::error::Error;
use crate::finding::Severity;
use crate::links::{self, Binaries, Draft};
use crate::needs::{self, Needs};
use crate::snapshot::{Build, Snapshot};
use crate::words;

pub static RULE: Rule = Rule {
    id: "missing-link",
    summary: "a needed library that is off the link line in some configuration",
    explanation: r#"
A static build forgives a missing link, since some other library usually brings the same archive along. With
`BUILD_SHARED_LIBS`, or where a dylib wrapper drops a list, the linker stops at an undefined reference.

The finding names a symbol and the line that uses it, directly or through an inline function, a template or a class that
TableGen writes. Only uses with one possible meaning count, and only in code that is sure to be compiled: none in an
`assert`, a debug macro or an `#if`.

- An executable or shared library must have the library on its own link line. Where the platform lets a shared library
  leave symbols undefined and its executables supply them, the finding is a warning.
- A module may also take symbols from its hosts.
- A static library is reported when a binary that needs it lacks the library too.

The patch adds the library to the list where the tree links such libraries. If that would close a cycle there is no
patch: move the code that needs the library, or the code that it needs.

The rule also reports a change that deletes the only definition of a function or variable, or stops compiling its source,
while code that is linked still uses it. That finding is at the use, and has no patch.
"#,
    reads: needs::reads,
    check,
    confirm: deleted::confirm,
    describe,
    fix,
    ..Rule::DEFAULT
};

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let needs = Needs::of(snapshot)?;
    let lacks = snapshot.each_sound_build(|build| {
        let (model, binaries) = (&build.model, Binaries::of(build)?);
        let search = Search { build, linking: needs.linking(build), binaries: &binaries };
        let lacks = search.lacks();
        let mut effects = Vec::new();
        for (&(target, library), lack) in &lacks {
            let root = search.root(&lacks, target, library);
            let effect = Effect {
                cause: format!("{}\n{}", model[root].name, model[library].name),
                rank: u32::from(root != target),
                ..effect(snapshot, &needs, build, target, library, lack)?
            };
            effects.push((effect, lack.fails.map(|binary| &model[binary])));
        }
        Ok(effects)
    })?;
    let mut effects = with_outcomes(&lacks);
    // A target that needs a link of its own in one build is not put down to another target in the rest.
    let own = effects.iter().filter(|effect| effect.rank == 0);
    let own: FxHashMap<_, _> =
        own.map(|effect| ((effect.target.clone(), effect.subject.clone()), effect.cause.clone())).collect();
    for effect in effects.iter_mut().filter(|effect| effect.rank > 0) {
        if let Some(cause) = own.get(&(effect.target.clone(), effect.subject.clone())) {
            effect.cause.clone_from(cause);
        }
    }
    effects.extend(deleted::candidates(snapshot, &needs));
    Ok(effects)
}

/// Ends each message with what fails for want of that link, in all the configurations where something does.
fn with_outcomes(lacks: &[(Effect, Option<&Target>)]) -> Vec<Effect> {
    let mut failures: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (effect, binary) in lacks.iter().filter_map(|(effect, fails)| Some((effect, (*fails)?))) {
        let names = effect.configurations.iter().map(|name| (name, binary));
        failures.entry((&effect.target, &effect.subject)).or_default().extend(names);
    }
    let complete = |(effect, _): &(Effect, _)| {
        let outcome = match failures.get(&(&effect.target, &effect.subject)) {
            Some(all) => outcome(&effect.target, all.iter().copied()),
            None => "only the programs that load it make up for that, which Windows and macOS do not allow".to_owned(),
        };
        Effect { message: format!("{}: {outcome}", effect.message), ..effect.clone() }
    };
    lacks.iter().map(complete).collect()
}

/// Says which binary fails in which configurations, in a sentence about `target`.
fn outcome<'a>(target: &str, failures: impl Iterator<Item = (&'a String, &'a Target)>) -> String {
    let mut all: BTreeMap<(&str, &str), Vec<String>> = BTreeMap::new();
    for (configuration, binary) in failures {
        let step = if binary.kind == TargetKind::ModuleLibrary { "link or load" } else { "link" };
        all.entry((&binary.name, step)).or_default().push(configuration.clone());
    }
    let clauses = all.iter().map(|(&(binary, step), names)| {
        let who = if all.len() == 1 && binary == target { "it".into() } else { format!("`{binary}`") };
        format!("{who} will fail to {step} in {}", words::list(names))
    });
    Vec::from_iter(clauses).join(", and ")
}

fn effect(
    snapshot: &Snapshot,
    needs: &Needs,
    build: &Build,
    target: TargetId,
    library: TargetId,
    lack: &Lack,
) -> Result<Effect, Error> {
    let (name, subject) = (&*build.model[target].name, &*build.model[library].name);
    let message = format!("`{name}` uses {} but does not link `{subject}`", needs.symbol(snapshot, lack.need)?);
    let used = needs.tell(snapshot, lack.need)?;
    let location = snapshot.locate(&build.model, build.declaration(target).span)?;
    let is_in_tree = !used.location.path.starts_with('/');
    Ok(Effect {
        suspects: is_in_tree.then(|| used.location.clone()).into_iter().collect(),
        related: is_in_tree.then_some((used.location, used.message)).into_iter().collect(),
        help: format!("Link `{name}` to `{subject}`."),
        passes_on: Some(Severity::Error),
        at_most: lack.fails.is_none().then_some(Severity::Warning),
        ..Effect::new(name, subject, build.name(), location, message)
    })
}

fn describe(snapshot: &Snapshot, effect: &mut Effect) -> Result<(), Error> {
    let Some((build, target)) = snapshot.target_of(effect).filter(|_| !effect.is_tentative) else { return Ok(()) };
    let declared = snapshot.locate(&build.model, build.declaration(target).span)?;
    if declared != effect.location {
        effect.related.retain(|(place, _)| *place != effect.location);
        effect.related.push((declared, format!("`{}` is declared here", effect.target)));
    }
    for other in snapshot.sound_builds() {
        let Some((target, library)) = other.model.find(&effect.target).zip(other.model.find(&effect.subject)) else {
            continue;
        };
        if let Some(cycle) = other.graph().dependency_path(library, target) {
            effect.help = format!(
                "`{}` already depends on `{}`, so linking it would close a cycle. Move the code that needs it, or the code that is needed.",
                effect.subject, effect.target
            );
            return links::tell(snapshot, other, effect, "the way back", &cycle);
        }
        if let Some(link) =
            links::edge(other, target, library).filter(|_| other.graph().links(target).contains(&library))
        {
            let message = format!("this link is made in {}, but dropped in {}", other.name(), build.name());
            effect.help = format!("Move `{}` to a list that every configuration links.", effect.subject);
            effect.related.push((links::place(snapshot, other, target, link)?, message));
            return Ok(());
        }
    }
    let graph = build.graph();
    let library = build.model.find(&effect.subject);
    let keeps = |&id: &TargetId| library.is_some_and(|library| graph.links(id).contains(&library));
    if let Some((holder, link)) =
        graph.links(target).iter().copied().find(keeps).and_then(|id| Some((id, links::edge(build, id, library?)?)))
    {
        let message = format!("`{}` links it privately, which does not pass it on", build.model[holder].name);
        effect.related.push((links::place(snapshot, build, holder, link)?, message));
    }
    Ok(())
}

fn fix(draft: &Draft, cause: &Cause) -> Result<Vec<Proposal>, Error> {
    if cause.lead.is_tentative {
        return Ok(Vec::new());
    }
    let snapshot = draft.snapshot;
    let root = cause.effects.iter().min_by_key(|effect| effect.rank).unwrap_or(&cause.lead);
    let (target, library) = (&*root.target, &*root.subject);
    let mut dropped = None;
    for (build, graph) in &draft.graphs {
        let Some((from, to)) = build.model.find(target).zip(build.model.find(library)) else { continue };
        if graph.dependency_path(to, from).is_some() {
            return Ok(Vec::new());
        }
        if let Some(link) = build.model[from].links.iter().find(|link| link.target == Some(to)) {
            dropped = dropped.or(links::written(snapshot, build, from, link)?);
        }
    }
    let mut additions = links::add_link(snapshot, target, library)?;
    if cause.effects.iter().any(|effect| effect.target != target) {
        additions.sort_by_key(|addition| !addition.public);
    }
    let proposals = additions.into_iter().map(|addition| {
        let action = if addition.public { LinkAction::AddPublic } else { LinkAction::AddPrivate };
        let removal = dropped.as_ref().map(crate::patch::Edit::remove_word);
        Proposal {
            title: format!("{} `{}`", if removal.is_some() { "move" } else { "link" }, addition.word),
            safe: false,
            edits: removal.into_iter().chain([addition.edit]).collect(),
            links: vec![LinkChange::new(action, target, library)],
        }
    });
    Ok(proposals.collect())
}
