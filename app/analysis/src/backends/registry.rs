//! A tree's backends and sites, and how each backend stands at each site.

use cmedic_tree::Tree;

use super::demand::{self, Demand};
use super::outline::{self, Kind, Mention, Role};
use super::roster::{Claim, Member, Roster};
use super::sites::{self, Site};
use super::{Status, inputs};
use crate::analyzer::Analyzer;
use crate::error::Error;
use crate::{llvm, scan};

/// Far more than LLVM has. Sites are compared in pairs.
const MAX_SITES: usize = 2000;

#[derive(Default)]
pub(super) struct Registry {
    pub root: String,
    pub roster: Roster,
    pub sites: Vec<(Site, Option<Demand>)>,
    /// Each `EM_` constant with its number.
    pub machines: Vec<(Claim, u64)>,
}

/// One backend at one site.
pub(super) struct Standing<'a> {
    pub site: &'a Site,
    pub member: &'a Member,
    pub status: Status,
    /// The words that it should add.
    pub lacks: Vec<String>,
    pub reason: String,
}

impl Registry {
    /// Empty for a tree without LLVM.
    pub fn new(analyzer: &Analyzer, tree: &Tree) -> Result<Self, Error> {
        let Some(root) = llvm::root(tree)? else { return Ok(Self::default()) };
        let paths = llvm::walk(tree, &root, inputs::leads_to_input, inputs::is_input)?;
        let outlines = scan::files(analyzer, tree, &"backend outlines", paths, outline::outline)?;
        let roster = Roster::new(tree, &root, &outlines)?;
        let (mut sites, mut machines) = (Vec::new(), Vec::new());
        for (path, outline) in &outlines {
            if inputs::in_backend(path[root.len()..].trim_start_matches('/')).is_none() {
                let too_many =
                    || Error::Request(format!("the tree lists its backends in more than {MAX_SITES} places"));
                sites.extend(sites::find(&roster, path, outline, MAX_SITES - sites.len()).ok_or_else(too_many)?);
                machines.extend(outline.iter().flat_map(|scope| &scope.mentions).filter_map(|m| numbered(path, m)));
            }
        }

        let demands: Vec<_> = sites.iter().map(|site| demand::demand(&roster, &sites, site)).collect();
        let mut sites: Vec<_> = sites.into_iter().zip(demands).collect();
        // What few backends have is a feature of theirs, and no step in porting another.
        sites.retain(|(site, demand)| demand.is_some() || site.backends.len() * 3 >= roster.members.len());
        Ok(Self { root, roster, sites, machines })
    }

    pub fn standings(&self, backend: usize) -> impl Iterator<Item = Standing<'_>> {
        let member = &self.roster.members[backend];
        self.sites.iter().map(move |(site, demand)| {
            let mut lacks: Vec<String> = site.lacks(member).cloned().collect();
            let is_there = site.backends.contains(&backend);
            let demand = demand.as_ref().filter(|demand| demand.cohort.backends.contains(&backend));
            let status = match demand {
                Some(demand) if !lacks.is_empty() && (demand.every_word || !is_there) => Status::Missing,
                _ if is_there => Status::Done,
                _ => Status::Optional,
            };
            if status == Status::Done {
                lacks.clear();
            }
            let (here, all, description) = match demand.map(|demand| &demand.cohort) {
                Some(cohort) => {
                    (cohort.backends.intersection(&site.backends).count(), cohort.backends.len(), &*cohort.description)
                }
                None => (site.backends.len(), self.roster.members.len(), ""),
            };
            let reason = match (here - usize::from(is_there), all - 1) {
                (here, all) if here == all => format!("all {all} other backends{description} are there"),
                (here, all) => format!("{here} of the {all} other backends{description} are there"),
            };
            Standing { site, member, status, lacks, reason }
        })
    }

    /// Another backend's entry to copy from. The simplest backend has the least that is peculiar to it.
    pub fn example<'a>(&'a self, standing: &Standing<'a>) -> Option<(&'a Member, &'a Mention)> {
        let others = self.roster.members.iter().filter(|other| other.name != standing.member.name);
        let entries = others.filter_map(|other| Some((other, standing.site.entries_of(other).next()?)));
        let kinds = [Kind::Architecture, Kind::Machine, Kind::Prefix];
        entries.min_by_key(|(other, _)| (other.machines.is_empty(), kinds.map(|kind| other.words(kind).len())))
    }
}

fn numbered(path: &str, mention: &Mention) -> Option<(Claim, u64)> {
    let written =
        mention.gloss.as_ref().filter(|_| mention.kind == Kind::Machine && mention.role == Role::Declaration)?;
    let claim = Claim { path: path.to_owned(), word: mention.word.clone(), bytes: mention.bytes.clone() };
    Some((claim, llvm::integer(written.replace('\'', "").trim_end_matches(['u', 'U']))?))
}
