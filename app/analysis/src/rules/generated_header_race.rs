//! The rule `generated-header-race`.

use std::collections::BTreeMap;

use cmedic_cmake::model::{CustomCommandId, TargetId, TargetKind};
use cmedic_cxx::GeneratedInclude;
use cmedic_tree::path;
use rustc_hash::FxHashMap;

use super::Rule;
use crate::causes::Cause;
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::finding::Severity;
use crate::links::Draft;
use crate::needs::{self, Needs, Order};
use crate::patch::{Change, Edit};
use crate::snapshot::{Build, Snapshot};

pub static RULE: Rule = Rule {
    id: "generated-header-race",
    severity: Severity::Warning,
    summary: "a source that can compile before a header is generated",
    explanation: r#"
A compiler learns which headers a source includes only by compiling it, so in a clean build nothing but the targets'
dependencies makes a generated header exist in time. Without one the build usually works, by luck of scheduling, and
fails on a machine with more cores or when the target is built alone.

A header is ordered when its custom command belongs to the target, or to any target that it depends on through links,
`add_dependencies` or object libraries, or when the source lists it in `OBJECT_DEPENDS`. An object library has only its
own dependencies, not those of the library made from it. Includes under an `#if` are not reported.

The patch adds the generating target to `DEPENDS`, or else writes `add_dependencies`. Targets that lack the header only
because a library they depend on does are part of the same finding.
"#,
    reads: needs::reads,
    check,
    fix,
    ..Rule::DEFAULT
};

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let needs = Needs::of(snapshot)?;
    snapshot.each_sound_build(|build| {
        let (model, order) = (&build.model, needs.order(build));
        let races = races(build, &needs, order);
        let mut effects = Vec::new();
        for (&(compiler, generator), include) in &races {
            let has_race = |&other: &TargetId| races.contains_key(&(other, generator));
            let lowest = order.predecessors(compiler).filter(has_race).min_by_key(|&other| order.rank(other));
            let (owner, root) = (build.graph().owner(compiler), build.graph().owner(lowest.unwrap_or(compiler)));
            let (name, subject) = (&*model[owner].name, &*model[generator].name);
            let header = path::file_name(needs.index.generated_path(include));
            let message =
                format!("`{name}` includes `{header}` but does not wait for `{subject}`, so a clean build can fail");
            let mut related = Vec::new();
            if include.from != include.at {
                related.push((needs.locate(snapshot, include.from)?, format!("this leads to `{header}`")));
            }
            related.push((needs.locate(snapshot, include.at)?, format!("`{header}` is included here")));
            related.retain(|(place, _)| !place.path.starts_with('/'));
            let suspects = related.iter().map(|(place, _)| place.clone()).collect();
            related.push((
                snapshot.locate(model, build.declaration(generator).span)?,
                format!("`{subject}` generates it"),
            ));
            effects.push(Effect {
                detail: model[compiler].name.to_string(),
                cause: format!("{}\n{subject}", model[root].name),
                rank: u32::from(root != owner),
                suspects,
                related,
                help: format!("Make `{name}` depend on `{subject}`."),
                ..Effect::new(
                    name,
                    subject,
                    build.name(),
                    snapshot.locate(model, build.declaration(owner).span)?,
                    message,
                )
            });
        }
        Ok(effects)
    })
}

/// The first unordered include, by the target that compiles it and the target that generates it.
fn races<'a>(build: &Build, needs: &'a Needs, order: &Order) -> BTreeMap<(TargetId, TargetId), &'a GeneratedInclude> {
    let (model, linking, generators) = (&build.model, needs.linking(build), generators(build));
    let mut races = BTreeMap::new();
    for target in model.target_ids() {
        for include in
            linking.compiled(target).into_iter().flat_map(|summary| &summary.generated).filter(|include| include.live)
        {
            let Some(command) = order.unordered(target, include) else { continue };
            let mut waited_for = model[target].sources.iter().flat_map(|source| &source.depends);
            if let Some(&generator) =
                generators.get(&command).filter(|_| !waited_for.any(|file| model[command].outputs.contains(file)))
            {
                races.entry((target, generator)).or_insert(include);
            }
        }
    }
    races
}

/// For each command the target to depend on: the first utility that runs it, or else the first target of any kind.
fn generators(build: &Build) -> FxHashMap<CustomCommandId, TargetId> {
    let model = &build.model;
    let mut targets: Vec<TargetId> = model.target_ids().collect();
    targets.sort_by_key(|&id| std::cmp::Reverse((model[id].kind != TargetKind::Utility, id)));
    targets.into_iter().flat_map(|id| model[id].commands.iter().map(move |&command| (command, id))).collect()
}

fn fix(draft: &Draft, cause: &Cause) -> Result<Vec<Proposal>, Error> {
    let snapshot = draft.snapshot;
    let root = cause.effects.iter().min_by_key(|effect| effect.rank).unwrap_or(&cause.lead);
    let Some((build, target)) = snapshot.target_of(root) else { return Ok(Vec::new()) };
    let proposal = |edit| Proposal {
        title: format!("depend on `{}`", root.subject),
        safe: true,
        edits: vec![edit],
        links: Vec::new(),
    };
    Ok(dependency(build, target, &root.detail, &root.subject).map(proposal).collect())
}

/// The ways to make `compiler`, which is `target` or its object library, wait for `generator`. The best comes first.
fn dependency(build: &Build, target: TargetId, compiler: &str, generator: &str) -> impl Iterator<Item = Edit> {
    let (call, word) = (build.declaration(target), generator.to_owned());
    let is_helper = !matches!(&*call.command, "add_library" | "add_executable");
    let in_declaration = is_helper.then(|| Change::AddWord {
        call: call.span.start,
        keywords: vec!["DEPENDS".into()],
        word: word.clone(),
    });
    let (command, leading) = ("add_dependencies".to_owned(), vec![compiler.to_owned()]);
    let beside = Change::AddCall { beside: call.span.start, after: true, command, leading, word };
    let path = build.model.path(call.span);
    in_declaration.into_iter().chain([beside]).map(|change| Edit { path: path.to_owned(), change })
}

/// The edits with which a target would wait for its generated headers even if it linked nothing, each with the generator.
pub(super) fn without_links<'a>(
    snapshot: &Snapshot,
    build: &'a Build,
    target: TargetId,
) -> Result<BTreeMap<&'a str, Edit>, Error> {
    let (model, needs, generators) = (&build.model, Needs::of(snapshot)?, generators(build));
    let (order, mut edits) = (needs.order(build), BTreeMap::new());
    let includes = needs.linking(build).compiled(target).into_iter().flat_map(|summary| &summary.generated);
    for include in includes.filter(|include| include.live) {
        let file = needs.index.generated_path(include);
        let makes = |command: &&CustomCommandId| model[**command].outputs.iter().any(|output| &**output == file);
        let mut dependencies = model[target].dependencies.iter().filter_map(|link| link.target);
        if let Some(command) = generators.keys().find(makes).filter(|command| !model[target].commands.contains(command))
            && dependencies.all(|other| order.unordered(other, include).is_some())
        {
            let generator = &*model[generators[command]].name;
            edits
                .extend(dependency(build, target, &model[target].name, generator).next().map(|edit| (generator, edit)));
        }
    }
    Ok(edits)
}
