//! The rule `forbidden-link`.

use cmedic_cmake::model::{TargetId, TargetKind};

use super::Rule;
use crate::causes::Cause;
use crate::config::{self, Forbid};
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::links::{self, Draft, TargetSet};
use crate::snapshot::{Build, Snapshot};
use crate::spelling;

pub static RULE: Rule = Rule {
    id: "forbidden-link",
    summary: "a link that the repository's policy bans",
    explanation: r#"
A dependency that took work to remove comes back with one word in a link list. Each `[[forbid]]` table in
`.cmedic.toml` keeps some libraries off the link lines of some targets:

```toml
[[forbid]]
targets = ["MLIRPythonModules.extension.*"]
libraries = ["LLVM*"]
reason = "Python extensions use the C API only."
```

Both lists hold glob patterns. `libraries` matches targets and system libraries. A library counts whether it is linked
directly or passed on by another, but not when it is a shared library's private link, which stays off the link line.

The finding points at the word in the target's own list that lets the library in, and quotes the reason. The patch
removes that word if none of the target's sources needs what it brings.
"#,
    reads: |_| false,
    check,
    describe,
    fix,
    ..Rule::DEFAULT
};

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    check_spelling(snapshot);
    snapshot.each_sound_build(|build| {
        let (model, mut effects) = (&build.model, Vec::new());
        for ban in &snapshot.policy.forbid {
            let carriers: TargetSet = model.target_ids().filter(|&id| banned_link(build, ban, id).is_some()).collect();
            for target in model.target_ids().filter(|&id| build.graph().owner(id) == id && !model[id].imported) {
                if ban.targets.matches(&model[target].name) {
                    effects.extend(breaches(snapshot, build, ban, target, &carriers)?);
                }
            }
        }
        Ok(effects)
    })
}

/// A ban may outlive its target, but one that is a letter away from a target was meant for it, and protects nothing.
fn check_spelling(snapshot: &Snapshot) {
    let names = || snapshot.sound_builds().flat_map(|build| build.model.names.keys()).map(|name| &**name);
    for name in snapshot.policy.forbid.iter().flat_map(|ban| ban.targets.literals().chain(ban.libraries.literals())) {
        if name.len() > 3
            && names().all(|other| other != name)
            && let Some(likely) =
                spelling::nearest(name, names()).filter(|likely| spelling::distance(name, likely) <= 1)
        {
            let message =
                format!("a ban in {} names `{name}`, which is no target; did you mean `{likely}`?", config::PATH);
            snapshot.report_gap(RULE.id, message, None);
        }
    }
}

/// The first banned name among what a target gives to its consumers.
fn banned_link<'a>(build: &'a Build, ban: &Forbid, target: TargetId) -> Option<&'a str> {
    let links = &build.model[target].interface_links;
    links
        .iter()
        .filter(|link| !link.compile_only)
        .map(|link| links::name(build, link))
        .find(|name| is_banned(ban, name))
}

fn is_banned(ban: &Forbid, name: &str) -> bool {
    ban.libraries.matches(name.strip_prefix("-l").unwrap_or(name))
}

/// One effect for each of the target's own words by which a banned library arrives. An interface library has no code,
/// so its list counts as the target's own.
fn breaches(
    snapshot: &Snapshot,
    build: &Build,
    ban: &Forbid,
    target: TargetId,
    carriers: &TargetSet,
) -> Result<Vec<Effect>, Error> {
    let (model, graph, mut effects) = (&build.model, build.graph(), Vec::new());
    let (mut owners, mut seen) = (vec![target], TargetSet::from_iter([target]));
    while let Some(owner) = owners.pop() {
        let list = if model[owner].kind.compiles() { &model[owner].links } else { &model[owner].interface_links };
        for link in list.iter().filter(|link| !link.compile_only) {
            let first = links::name(build, link);
            let (library, route) = match link.target {
                _ if is_banned(ban, first) => (first, Vec::new()),
                Some(next) if model[next].kind == TargetKind::InterfaceLibrary && !model[next].imported => {
                    owners.extend(seen.insert(next).then_some(next));
                    continue;
                }
                Some(next) => {
                    let further = || graph.search(next, |id| carriers.contains(id), |id| graph.interface(id).to_vec());
                    let Some(route) = carriers.contains(next).then(|| vec![next]).or_else(further) else { continue };
                    let Some(library) = route.last().and_then(|&last| banned_link(build, ban, last)) else { continue };
                    (library, route)
                }
                None => continue,
            };
            let mut suspects = links::places_along(snapshot, build, &route)?;
            if let Some(&last) = route.last() {
                let entry = model[last].interface_links.iter().find(|link| links::name(build, link) == library);
                suspects.extend(entry.map(|link| links::place(snapshot, build, last, link)).transpose()?);
            }
            let through = if route.is_empty() { String::new() } else { format!(" through `{first}`") };
            let message =
                format!("`{}` links `{library}`{through}, which {} forbids", model[target].name, config::PATH);
            let location = links::place(snapshot, build, owner, link)?;
            effects.push(Effect {
                detail: first.to_owned(),
                cause: format!("{}\n{first}", model[owner].name),
                suspects,
                help: ban.reason.clone(),
                ..Effect::new(&model[target].name, library, build.name(), location, message)
            });
        }
    }
    Ok(effects)
}

fn describe(snapshot: &Snapshot, effect: &mut Effect) -> Result<(), Error> {
    let Some((build, target)) = snapshot.target_of(effect) else { return Ok(()) };
    let (model, graph) = (&build.model, build.graph());
    let Some((first, library)) = model.find(&effect.detail).zip(model.find(&effect.subject)) else { return Ok(()) };
    let mut path = graph.path(target, first).unwrap_or_default();
    if first != library {
        let rest = graph.search(first, |id| id == library, |id| graph.interface(id).to_vec());
        path.extend(rest.into_iter().flatten().skip(1));
    }
    if path.len() > 2 {
        links::tell(snapshot, build, effect, "the way in", &path)?;
    }
    Ok(())
}

fn fix(draft: &Draft, cause: &Cause) -> Result<Vec<Proposal>, Error> {
    Ok(links::removal(draft, &cause.lead.location)?.into_iter().collect())
}
