//! The rule `missing-link`.

use std::collections::BTreeMap;

use cmedic_cmake::model::{TargetId, TargetKind, Text};
use cmedic_cxx::Need;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Rule;
use crate::causes::Cause;
use crate::effect::{Effect, LinkAction, LinkChange, Proposal};
use crate::error::Error;
use crate::finding::Severity;
use crate::links::{self, Binaries, Draft, TargetSet};
use crate::needs::{self, Linking, Needs};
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
"#,
    reads: needs::reads,
    check,
    describe,
    fix,
    ..Rule::DEFAULT
};

/// A target's certain need that its link line does not meet.
struct Lack<'a> {
    need: &'a Need,
    /// The binary whose link fails. None does where undefined symbols are allowed and turn up in time.
    fails: Option<TargetId>,
}

struct Search<'a> {
    build: &'a Build,
    linking: &'a Linking,
    binaries: &'a Binaries,
}

impl<'a> Search<'a> {
    /// By target and library.
    fn lacks(&self) -> BTreeMap<(TargetId, TargetId), Lack<'a>> {
        let (model, linking) = (&self.build.model, self.linking);
        let mut lacks = BTreeMap::new();
        for target in model.target_ids().filter(|&id| model[id].kind != TargetKind::ObjectLibrary) {
            let unmet = |need: &&Need| need.certain && !linking.has(target, linking.link_line(target), &need.suppliers);
            let mut seen = TargetSet::default();
            for need in linking.needs(target).filter(unmet) {
                let Some(library) = linking.library_for(self.build, &need.suppliers).filter(|&id| seen.insert(id))
                else {
                    continue;
                };
                let fails = match model[target].kind {
                    TargetKind::Executable => Some(target),
                    TargetKind::StaticLibrary => match self.failing_binary(target, need) {
                        None => continue,
                        binary => binary,
                    },
                    _ if needs::forbids_undefined(self.build, target) => Some(target),
                    TargetKind::ModuleLibrary if self.has_host_with(target, need) => continue,
                    TargetKind::ModuleLibrary => Some(target),
                    _ => self.failing_executable(target, need),
                };
                lacks.insert((target, library), Lack { need, fails });
            }
        }
        lacks
    }

    fn is_in_process(&self, executable: TargetId, need: &Need) -> bool {
        let mut process = [executable].into_iter().chain(self.binaries.loaded(executable));
        process.any(|binary| self.linking.has(binary, self.linking.link_line(binary), &need.suppliers))
    }

    fn has_host_with(&self, module: TargetId, need: &Need) -> bool {
        let hosts = self.binaries.hosts(self.build, module);
        hosts.into_iter().chain([module]).any(|host| self.is_in_process(host, need))
    }

    fn failing_executable(&self, library: TargetId, need: &Need) -> Option<TargetId> {
        let model = &self.build.model;
        let mut users = model.target_ids().filter(|&id| model[id].kind == TargetKind::Executable);
        users.find(|&id| self.linking.link_line(id).contains(library) && !self.is_in_process(id, need))
    }

    /// A binary that surely takes the object with the need out of the archive, and has nothing to meet it with.
    fn failing_binary(&self, archive: TargetId, need: &Need) -> Option<TargetId> {
        let (model, linking) = (&self.build.model, self.linking);
        model.target_ids().find(|&id| {
            self.binaries.holds(id, archive)
                && (model[id].kind == TargetKind::Executable || needs::forbids_undefined(self.build, id))
                && !linking.has(id, linking.link_line(id), &need.suppliers)
                && (self.binaries.whole(id).contains(archive) || self.pulls_in(id, archive, need))
        })
    }

    /// Follows certain needs from a binary's own code through the objects that they take out of its archives.
    fn pulls_in(&self, binary: TargetId, archive: TargetId, need: &Need) -> bool {
        let linking = self.linking;
        let mut pending: Vec<&Need> = linking.needs(binary).filter(|need| need.certain).collect();
        let mut taken = FxHashSet::default();
        while let Some(next) = pending.pop() {
            let Some(object) = next.defined_in.filter(|&object| taken.insert(object)) else { continue };
            for holder in linking.holders(&next.suppliers).filter(|&holder| self.binaries.holds(binary, holder)) {
                if holder == archive && object == need.used.file {
                    return true;
                }
                pending.extend(linking.needs(holder).filter(|further| further.certain && further.used.file == object));
            }
        }
        false
    }

    /// The lowest library on the target's link line that lacks the same one and would pass it on. A link there serves both.
    fn root(&self, lacks: &BTreeMap<(TargetId, TargetId), Lack>, target: TargetId, library: TargetId) -> TargetId {
        let (model, graph) = (&self.build.model, self.build.graph());
        let passes_on = |id: TargetId| {
            let mut own = graph.links(id).iter().filter(|&&other| !model[other].imported).peekable();
            model[id].kind == TargetKind::StaticLibrary
                || (own.peek().is_some() && own.all(|other| graph.interface(id).contains(other)))
        };
        let lower =
            self.linking.link_line(target).iter().filter(|&id| lacks.contains_key(&(id, library)) && passes_on(id));
        lower.min_by_key(|&id| self.linking.link_line(id).iter().count()).unwrap_or(target)
    }
}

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
            effects.push((effect, lack.fails.map(|binary| (model[binary].name.clone(), model[binary].kind))));
        }
        Ok(effects)
    })?;
    let mut effects = with_outcomes(lacks);
    // A target that needs a link of its own in one build is not put down to another target in the rest.
    let own = effects.iter().filter(|effect| effect.rank == 0);
    let own: FxHashMap<_, _> =
        own.map(|effect| ((effect.target.clone(), effect.subject.clone()), effect.cause.clone())).collect();
    for effect in effects.iter_mut().filter(|effect| effect.rank > 0) {
        if let Some(cause) = own.get(&(effect.target.clone(), effect.subject.clone())) {
            effect.cause.clone_from(cause);
        }
    }
    Ok(effects)
}

/// Ends each message with what fails for want of that link, in all the configurations where something does.
fn with_outcomes(lacks: Vec<(Effect, Option<(Text, TargetKind)>)>) -> Vec<Effect> {
    let key = |effect: &Effect| (effect.target.clone(), effect.subject.clone());
    let mut failures: FxHashMap<_, BTreeMap<(Text, &str), Vec<String>>> = FxHashMap::default();
    for (effect, (binary, kind)) in lacks.iter().filter_map(|(effect, fails)| Some((effect, fails.clone()?))) {
        let step = if kind == TargetKind::ModuleLibrary { "link or load" } else { "link" };
        failures
            .entry(key(effect))
            .or_default()
            .entry((binary, step))
            .or_default()
            .extend(effect.configurations.clone());
    }
    let complete = |(effect, _): (Effect, _)| {
        let outcome = match failures.get(&key(&effect)) {
            Some(all) => {
                let clauses = all.iter().map(|((binary, step), names)| {
                    let who =
                        if all.len() == 1 && **binary == effect.target { "it".into() } else { format!("`{binary}`") };
                    format!("{who} will fail to {step} in {}", words::list(names))
                });
                Vec::from_iter(clauses).join(", and ")
            }
            None => "only the programs that load it make up for that, which Windows and macOS do not allow".to_owned(),
        };
        Effect { message: format!("{}: {outcome}", effect.message), ..effect }
    };
    lacks.into_iter().map(complete).collect()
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
    let Some((build, target)) = snapshot.target_of(effect) else { return Ok(()) };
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
