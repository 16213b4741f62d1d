//! The patches of `duplicate-runtime`: a raw name becomes a component or goes into its wrapper, and a plugin leaves to
//! its host what the host has.

use std::collections::{BTreeMap, BTreeSet};

use cmedic_cmake::model::TargetId;

use super::copies::{Meeting, Processes, Route};
use crate::causes::Cause;
use crate::effect::{LinkAction, LinkChange, Proposal};
use crate::error::Error;
use crate::finding::Location;
use crate::links::{self, Draft};
use crate::patch::{Change, Edit};
use crate::rules::generated_header_race;
use crate::snapshot::{Build, Snapshot};
use crate::words::quoted_list;

/// How many of the lists that could take a moved link are tried.
const ALTERNATIVES: usize = 2;

/// Every word by which the owner takes in a copy must go, or the finding stays.
pub fn fix(draft: &Draft, cause: &Cause) -> Result<Vec<Proposal>, Error> {
    let snapshot = draft.snapshot;
    let mut words: BTreeMap<Location, (Processes, Route)> = BTreeMap::new();
    let mut victims: Vec<_> = cause.effects.iter().filter_map(|effect| snapshot.target_of(effect)).collect();
    victims.dedup_by_key(|(build, binary)| (build.name(), *binary));
    for (build, binary) in victims {
        let routes = Processes::of(snapshot, build)?.routes(binary);
        for route in routes.into_iter().filter(|route| *build.model[route.owner].name == cause.lead.detail) {
            let link = links::edge(build, route.owner, route.entry);
            let word = link.map(|link| links::written(snapshot, build, route.owner, link)).transpose()?.flatten();
            let Some(word) = word else { return Ok(Vec::new()) };
            words.entry(word).or_insert((Processes::of(snapshot, build)?, route));
        }
    }
    let is_plugin = |(processes, route): &(Processes, Route)| {
        matches!(route.meeting, Meeting::Host(_)) && !processes.hides(route.binary)
    };
    if words.values().all(|(_, route)| route.meeting == Meeting::Linked && route.keeper_has_entry) {
        (0..ALTERNATIVES).filter_map(|choice| move_links(snapshot, &words, choice).transpose()).collect()
    } else if words.values().any(is_plugin) {
        Ok(leave_to_host(snapshot, &words)?.into_iter().collect())
    } else {
        Ok(Vec::new())
    }
}

/// Safe, because the other builds keep their link lines and in this one the dylib has every object.
fn move_links(
    snapshot: &Snapshot,
    words: &BTreeMap<Location, (Processes, Route)>,
    choice: usize,
) -> Result<Option<Proposal>, Error> {
    let (mut edits, mut moved, mut keeper) = (Vec::new(), Vec::new(), "");
    for (word, (processes, route)) in words {
        let name = |id: TargetId| &*processes.build.model[id].name;
        keeper = name(route.keeper);
        edits.push(Edit::remove_word(word));
        if choice == 0 && is_linked_twice(snapshot, name(route.owner), name(route.entry)) {
            continue;
        }
        let source = snapshot.source(&word.path)?;
        let Some(call) = source.call_at(word.start as usize) else { return Ok(None) };
        let list = call.keywords_over(call.words.partition_point(|other| other.span.start < word.start as usize));
        let is_same_list = |change: &Change| matches!(change, Change::AddWord { call: at, keywords, .. } if *at as usize == call.span.start && *keywords == list);
        let additions = links::add_link(snapshot, name(route.owner), name(route.entry))?;
        let mut additions =
            additions.into_iter().filter(|addition| !addition.plain && !is_same_list(&addition.edit.change));
        let Some(addition) = additions.nth(choice) else { return Ok(None) };
        edits.push(addition.edit);
        moved.push(name(route.entry));
    }
    let title = match moved.is_empty() {
        true => format!("leave the library to the list that gives way to `{keeper}`"),
        false => format!("move {} to the list that gives way to `{keeper}`", quoted_list(&moved)),
    };
    Ok(Some(Proposal { title, safe: true, edits, links: Vec::new() }))
}

/// Whether a second word gives the target this library in every build but one, which then is the dylib's.
fn is_linked_twice(snapshot: &Snapshot, target: &str, library: &str) -> bool {
    let counts = snapshot.sound_builds().filter_map(|build| {
        let links = build.model[build.model.find(target)?].links.iter().filter(|link| &*link.name == library);
        Some(links.map(|link| link.word).collect::<BTreeSet<_>>().len())
    });
    let (twice, once): (Vec<usize>, Vec<usize>) = counts.partition(|&words| words > 1);
    !twice.is_empty() && once.len() == 1
}

/// Unsafe, because a host that links statically exports only the objects that it uses itself.
fn leave_to_host(
    snapshot: &Snapshot,
    words: &BTreeMap<Location, (Processes, Route)>,
) -> Result<Option<Proposal>, Error> {
    let (mut proposal, mut removed) = (Proposal::default(), Vec::new());
    for (word, (processes, route)) in words {
        let (build, graph) = (processes.build, processes.build.graph());
        let name = |id: TargetId| &*build.model[id].name;
        let change = |action, library| LinkChange::new(action, name(route.owner), name(library));
        proposal.links.push(change(LinkAction::Remove, route.entry));
        removed.push(name(route.entry));
        let has_objects = processes.shares_objects(route.binary, route.entry);
        let mut kept = Vec::new();
        if processes.is_flavour_of(route.binary, route.entry) {
            if !has_objects {
                let Some(objects) = twin(build, route.entry) else { return Ok(None) };
                proposal.edits.push(add_objects(snapshot, build, route.binary, name(objects))?);
            }
            // What lies under a runtime is part of it, and comes from the host with it.
            let (runtimes, others): (Vec<TargetId>, Vec<TargetId>) =
                graph.interface(route.entry).iter().partition(|&&library| processes.brings_runtime(library));
            let supplied = graph.closure(&runtimes);
            let is_kept =
                |&library: &TargetId| !supplied.contains(library) && !graph.links(route.owner).contains(&library);
            kept.extend(others.into_iter().filter(is_kept));
        } else if !processes.binaries.holds(route.keeper, route.entry) {
            return Ok(None);
        }
        proposal.links.extend(kept.iter().map(|&library| change(LinkAction::AddPrivate, library)));
        proposal.edits.push(match kept.into_iter().map(name).collect::<Vec<_>>().join(" ") {
            kept if kept.is_empty() => Edit::remove_word(word),
            kept => Edit::replace(word, kept),
        });
    }
    proposal.title = format!("stop linking {} into the module", quoted_list(&removed));
    // The links may be all that made its generated headers exist in time.
    let Some((processes, route)) = words.values().next() else { return Ok(None) };
    let (generators, edits): (Vec<&str>, Vec<Edit>) =
        generated_header_race::without_links(snapshot, processes.build, route.binary)?.into_iter().unzip();
    if !generators.is_empty() {
        proposal.title += &format!(", and depend on {}", quoted_list(&generators));
        proposal.edits.extend(edits);
    }
    Ok(Some(proposal))
}

/// The object library that holds a library's code.
pub fn twin(build: &Build, library: TargetId) -> Option<TargetId> {
    build.model[library].objects.iter().find_map(|link| link.target)
}

fn add_objects(snapshot: &Snapshot, build: &Build, module: TargetId, objects: &str) -> Result<Edit, Error> {
    let declared = snapshot.locate(&build.model, build.declaration(module).span)?;
    let leading = vec![build.model[module].name.to_string(), "PRIVATE".into()];
    let (beside, word) = (declared.start, format!("$<TARGET_OBJECTS:{objects}>"));
    Ok(Edit {
        path: declared.path,
        change: Change::AddCall { beside, after: true, command: "target_sources".into(), leading, word },
    })
}
