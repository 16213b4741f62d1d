//! What the rule `incomplete-backend` reports.

use std::collections::BTreeMap;

use cmedic_tree::path;

use super::outline::Kind;
use super::registry::{Registry, Standing};
use super::roster::{Claim, Member};
use super::{Status, entry, line_text};
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::finding::Location;
use crate::llvm;
use crate::snapshot::Snapshot;
use crate::words::quoted_list;

/// Each patch costs a pass over its file. A new backend has a few dozen omissions.
const MAX_PATCHES: usize = 500;

pub(crate) fn faults(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    if llvm::root(&snapshot.tree)?.is_none_or(|root| snapshot.tree.is_mounted(&root)) {
        return Ok(Vec::new());
    }
    let registry = Registry::new(&snapshot.analyzer, &snapshot.tree)?;
    let mut effects = Vec::new();
    for backend in 0..registry.roster.members.len() {
        for standing in registry.standings(backend).filter(|standing| standing.status == Status::Missing) {
            let mut effect = omission(snapshot, &registry, &standing)?;
            if effects.len() < MAX_PATCHES {
                let edit = entry::write(&registry, &standing, &*snapshot.source(&standing.site.path)?);
                let title = format!("add {} to `{}`", quoted_list(&standing.lacks), standing.site.name);
                effect.proposals.extend(edit.map(|edit| Proposal { title, edits: vec![edit], ..Proposal::default() }));
            }
            let file = path::file_name(&standing.site.path);
            effects
                .extend(standing.lacks.iter().map(|key| Effect { detail: format!("{file} {key}"), ..effect.clone() }));
        }
    }
    effects.extend(shared_numbers(snapshot, &registry)?);
    effects.extend(borrowed_machines(snapshot, &registry)?);
    Ok(effects)
}

fn locate(snapshot: &Snapshot, claim: &Claim) -> Result<Location, Error> {
    Ok(snapshot.source(&claim.path)?.locate(claim.bytes.clone()))
}

fn omission(snapshot: &Snapshot, registry: &Registry, standing: &Standing) -> Result<Effect, Error> {
    let Standing { site, member, lacks, reason, .. } = standing;
    let (source, words) = (snapshot.source(&site.path)?, quoted_list(lacks));
    let mut related = Vec::new();
    if let Some((sibling, entry)) = registry.example(standing) {
        let line = line_text(&source, entry.bytes.start);
        related.push((source.locate(entry.bytes.clone()), format!("`{}` has `{line}`", sibling.name)));
    }
    let origin = member.registrations.iter().chain(&member.machines).find(|claim| lacks.contains(&claim.word));
    if let Some(claim) = origin {
        related.push((locate(snapshot, claim)?, format!("`{}` uses `{}` here", member.name, claim.word)));
    }

    Ok(Effect {
        target: member.name.clone(),
        subject: site.name.clone(),
        cause: [&member.name, path::file_name(&site.path), &site.name].join("\n"),
        location: source.locate(site.bytes.clone()),
        message: match site.family.kind {
            Kind::Name => format!("backend `{}` is missing from `{}`", member.name, site.name),
            _ => format!("backend `{}` has no entry for {words} in `{}`", member.name, site.name),
        },
        help: format!(
            "This list is kept by hand, and {reason}. An omission usually compiles and fails when the backend is used. \
             Add the entry; `cmedic backend {}` shows the whole checklist.",
            member.name
        ),
        related,
        ..Effect::default()
    })
}

const ONE_NUMBER_EACH: &str = "Tools tell objects apart by this number alone, so they will take one target's for the \
                               other's. Give the newer target a number that nothing else has.";

/// A backend's machine whose number another constant has too.
fn shared_numbers(snapshot: &Snapshot, registry: &Registry) -> Result<Vec<Effect>, Error> {
    let mut numbers: BTreeMap<u64, Vec<&Claim>> = BTreeMap::new();
    registry.machines.iter().for_each(|(claim, number)| numbers.entry(*number).or_default().push(claim));
    let mut effects = Vec::new();
    for (number, claims) in numbers.iter().filter(|(_, claims)| claims.len() > 1) {
        // Of two that a change did not write, the later is the likelier newcomer.
        for (rank, claim) in claims.iter().rev().enumerate() {
            let Some(member) = registry.roster.owners(Kind::Machine, &claim.word).next() else { continue };
            let Some(other) = claims.iter().find(|other| !member.words(Kind::Machine).contains(&other.word)) else {
                continue;
            };
            let whose = registry
                .roster
                .owners(Kind::Machine, &other.word)
                .next()
                .map(|m| format!(" of `{}`", m.name))
                .unwrap_or_default();
            effects.push(Effect {
                target: member.name.clone(),
                subject: claim.word.clone(),
                detail: other.word.clone(),
                cause: format!("machine {number}"),
                rank: rank as u32,
                location: locate(snapshot, claim)?,
                message: format!(
                    "`{}` of backend `{}` is {number}, and so is `{}`{whose}",
                    claim.word, member.name, other.word
                ),
                help: ONE_NUMBER_EACH.into(),
                related: vec![(locate(snapshot, other)?, format!("`{}` has the same number", other.word))],
                ..Effect::default()
            });
        }
    }
    Ok(effects)
}

/// An object writer that still names the machine of the backend that it was copied from.
fn borrowed_machines(snapshot: &Snapshot, registry: &Registry) -> Result<Vec<Effect>, Error> {
    let mut effects = Vec::new();
    for member in &registry.roster.members {
        let claims: BTreeMap<&str, &Claim> = member.machines.iter().rev().map(|claim| (&*claim.word, claim)).collect();
        for (machine, claim) in claims.into_iter().filter(|(machine, _)| !member.is_namesake_of(machine)) {
            let is_unrelated =
                |other: &&Member| other.words(Kind::Architecture).is_disjoint(member.words(Kind::Architecture));
            let Some(other) = registry.roster.owners(Kind::Machine, machine).find(is_unrelated) else { continue };
            let theirs = other.machines.iter().find(|theirs| theirs.word == machine);
            let theirs = theirs.map(|theirs| locate(snapshot, theirs)).transpose()?;
            effects.push(Effect {
                target: member.name.clone(),
                subject: machine.to_owned(),
                cause: machine.to_owned(),
                location: locate(snapshot, claim)?,
                message: format!(
                    "backend `{}` marks its objects `{machine}`, and so does `{}`",
                    member.name, other.name
                ),
                help: ONE_NUMBER_EACH.into(),
                related: theirs.map(|place| (place, format!("`{}` uses it here", other.name))).into_iter().collect(),
                ..Effect::default()
            });
        }
    }
    Ok(effects)
}
