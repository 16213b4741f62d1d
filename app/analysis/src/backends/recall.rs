//! Measures `incomplete-backend` on a real tree, by deleting entries in memory and seeing which are missed.

use std::ops::Range;

use cmedic_cxx::Tokens;
use cmedic_tree::Tree;
use rayon::prelude::*;

use super::Status;
use super::outline::{self, Mention, Role};
use super::registry::Registry;
use crate::analyzer::Analyzer;
use crate::error::Error;

/// One deletion, and what the rule made of it.
pub struct Trial {
    pub backend: String,
    pub path: String,
    pub site: String,
    /// Whether every backend of the tree is at the site, and not just the comparable ones.
    pub is_universal: bool,
    pub caught: bool,
    /// How many other omissions were reported that the tree did not have before.
    pub spurious: usize,
}

/// Deletes each backend's entry, one at a time, at each site that all comparable backends have.
pub fn measure(analyzer: &Analyzer, tree: &Tree) -> Result<Vec<Trial>, Error> {
    let registry = Registry::new(analyzer, tree)?;
    let (members, before) = (&registry.roster.members, omissions(&registry));
    let mut deletions = Vec::new();
    for (site, demand) in &registry.sites {
        let is_universal = site.backends.len() == members.len();
        let comparable = demand.iter().flat_map(|demand| demand.cohort.backends.intersection(&site.backends));
        let backends = if is_universal { site.backends.iter().collect() } else { Vec::from_iter(comparable) };
        // A backend that is left to a helper has no entry to delete.
        let members =
            backends.into_iter().map(|&index| &members[index]).filter(|m| site.entries_of(m).next().is_some());
        deletions.extend(members.map(|member| (site, member, is_universal)));
    }
    let trials = deletions.into_par_iter().map(|(site, member, is_universal)| {
        let mut text = tree.read(&site.path)?.unwrap_or_default().to_vec();
        let tokens = Tokens::new(&text);
        let cuts: Vec<Range<usize>> = site.entries_of(member).map(|entry| extent(&tokens, entry)).collect();
        cuts.into_iter().for_each(|cut| text[cut].fill(b' '));
        let mut new = omissions(&Registry::new(analyzer, &tree.with_edits([(&site.path, Some(text))])?)?);
        new.retain(|omission| !before.contains(omission));
        let (backend, path, site) = (member.name.clone(), site.path.clone(), site.name.clone());
        let caught = new.iter().any(|new| (&new.0, &new.1, &new.2) == (&backend, &path, &site));
        Ok(Trial { backend, path, site, is_universal, caught, spurious: new.len() - usize::from(caught) })
    });
    trials.collect()
}

/// A label, or else the word with its qualifiers. A statement stays, as it does when other labels share it.
fn extent(tokens: &Tokens, entry: &Mention) -> Range<usize> {
    let key = tokens.at(entry.bytes.start);
    match (entry.role, outline::qualified(tokens, key)) {
        (Role::Label, first) => tokens.bytes(first - 1).start..tokens.bytes(key + 1).end,
        (_, first) => tokens.bytes(first).start.min(entry.bytes.start)..entry.bytes.end,
    }
}

/// The backend, path, site and words of each.
fn omissions(registry: &Registry) -> Vec<(String, String, String, Vec<String>)> {
    let standings = (0..registry.roster.members.len()).flat_map(|backend| registry.standings(backend));
    let missing = standings.filter(|standing| standing.status == Status::Missing);
    missing.map(|one| (one.member.name.clone(), one.site.path.clone(), one.site.name.clone(), one.lacks)).collect()
}
