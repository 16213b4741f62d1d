//! Which patches of a batch could have caused what an experiment showed.

use std::collections::{BTreeMap, BTreeSet};

use cmedic_cmake::model::{TargetId, TargetKind};

use crate::effect::{Effect, LinkChange, Proposal};
use crate::finding::Location;
use crate::links::TargetSet;
use crate::needs::Needs;
use crate::snapshot::Snapshot;

/// A batch that breaks this much is not told apart any better by looking at the rest.
const EXAMINED: usize = 2000;

/// For each harm, the positions of the proposals that show its most telling sign, or of all if none shows any.
pub(super) fn suspects(snapshot: &Snapshot, proposals: &[&Proposal], harm: &[Effect]) -> Vec<Vec<usize>> {
    // Patches that do one harm together, as by closing a cycle, may each be harmless alone.
    let mut by_cause: BTreeMap<(&str, &str), BTreeSet<usize>> = BTreeMap::new();
    for one in harm.iter().take(EXAMINED) {
        let place = if one.cause.is_empty() { &*one.location.path } else { "" };
        by_cause.entry((&one.cause, place)).or_default().extend(of(snapshot, proposals, one));
    }
    let mut sets: BTreeSet<Vec<usize>> = by_cause.into_values().map(Vec::from_iter).collect();
    if harm.len() > EXAMINED {
        sets.insert((0..proposals.len()).collect());
    }
    sets.into_iter().collect()
}

fn of(snapshot: &Snapshot, proposals: &[&Proposal], harm: &Effect) -> Vec<usize> {
    let build = harm.configurations.first().and_then(|name| snapshot.build(name)).or(snapshot.sound_builds().next());
    let find = |name: &str| build.and_then(|build| build.model.find(name));
    let closure = |start: &[TargetId]| build.map(|build| build.graph().closure(start)).unwrap_or_default();
    let line: TargetSet =
        build.zip(find(&harm.target)).map(|(build, id)| build.graph().link_line(id)).unwrap_or_default();
    let brings_subject = |link: &LinkChange| {
        find(&link.library)
            .zip(find(&harm.subject))
            .is_some_and(|(library, subject)| closure(&[library]).contains(subject))
    };
    let edits = |proposal: &Proposal, place: &Location| proposal.edits.iter().any(|edit| edit.path == place.path);

    // A link that goes can also take away the wait for a target that generates a header.
    let generator = build.zip(find(&harm.subject)).filter(|&(build, id)| build.model[id].kind == TargetKind::Utility);
    let needs = generator.and_then(|_| Needs::of(snapshot).ok());
    let before = |name: &str| -> TargetSet {
        let known = build.zip(needs.as_deref()).zip(find(name)).filter(|((build, _), _)| build.is_sound());
        known.into_iter().flat_map(|((build, needs), id)| needs.order(build).predecessors(id).chain([id])).collect()
    };
    let awaited = before(&harm.target);
    let led_to_generator = |link: &LinkChange| {
        find(&link.target).is_some_and(|id| awaited.contains(id))
            && generator.is_some_and(|(_, id)| before(&link.library).contains(id))
    };

    let signs: [&dyn Fn(&Proposal) -> bool; 6] = [
        &|proposal| proposal.links.iter().any(|link| link.target == harm.target && link.library == harm.subject),
        &|proposal| proposal.links.iter().any(|link| link.target == harm.target && brings_subject(link)),
        &|proposal| {
            proposal
                .links
                .iter()
                .any(|link| find(&link.target).is_some_and(|id| line.contains(id)) && brings_subject(link))
        },
        &|proposal| proposal.links.iter().any(led_to_generator),
        &|proposal| edits(proposal, &harm.location),
        &|proposal| harm.places().any(|place| edits(proposal, place)),
    ];
    let showing =
        |sign: &&dyn Fn(&Proposal) -> bool| Vec::from_iter((0..proposals.len()).filter(|&at| sign(proposals[at])));
    signs.iter().map(showing).find(|blamed| !blamed.is_empty()).unwrap_or_else(|| (0..proposals.len()).collect())
}
