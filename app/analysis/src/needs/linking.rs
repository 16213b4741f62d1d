//! Which targets of one build hold which units of code, and so which link lines meet which needs.

use std::sync::Arc;

use cmedic_cmake::model::{TargetId, TargetKind};
use cmedic_cxx::{Index, Need, Summary, UnitId};

use crate::error::Error;
use crate::links::{Binaries, TargetSet};
use crate::snapshot::Build;

pub struct Linking {
    index: Arc<Index>,
    /// The unit that each target compiles itself.
    compiled: Vec<Option<UnitId>>,
    /// For each target, that unit and those of its object libraries.
    units: Vec<Vec<UnitId>>,
    /// For each unit, the targets that supply it to a link line.
    holders: Vec<Vec<TargetId>>,
    /// For each unit, the targets that it is written for.
    homes: Vec<Vec<TargetId>>,
    lines: Vec<TargetSet>,
}

impl Linking {
    pub(super) fn new(
        build: &Build,
        index: Arc<Index>,
        compiled: Vec<Option<UnitId>>,
        count: usize,
    ) -> Result<Self, Error> {
        let (model, graph, binaries) = (&build.model, build.graph(), Binaries::of(build)?);
        let own = |id: TargetId| -> Vec<UnitId> {
            let linked =
                graph.links(id).iter().copied().filter(|&other| model[other].kind == TargetKind::ObjectLibrary);
            let objects = model[id].objects.iter().filter_map(|link| link.target).chain(linked);
            let parts = [id].into_iter().chain(objects.filter(|_| model[id].kind.compiles()));
            parts.filter_map(|part| compiled[part.0 as usize]).collect()
        };
        let units: Vec<Vec<UnitId>> = model.target_ids().map(own).collect();
        let (mut holders, mut homes) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for id in model.target_ids() {
            let mut held = vec![id];
            if model[id].kind == TargetKind::SharedLibrary {
                held.extend(binaries.archives(id).iter());
            }
            for unit in held.into_iter().flat_map(|part| &units[part.0 as usize]) {
                holders[unit.0 as usize].push(id);
            }
            if let Some(unit) = compiled[id.0 as usize] {
                homes[unit.0 as usize].push(graph.owner(id));
            }
        }
        // An object library with no twin is linked through the first library that takes it in.
        for (homes, holders) in homes.iter_mut().zip(&holders) {
            let is_library =
                |id: &&TargetId| matches!(model[**id].kind, TargetKind::StaticLibrary | TargetKind::SharedLibrary);
            for home in homes.iter_mut().filter(|home| model[**home].kind == TargetKind::ObjectLibrary) {
                let takes = |id: &&TargetId| model[**id].objects.iter().any(|link| link.target == Some(*home));
                *home = holders.iter().filter(is_library).find(takes).copied().unwrap_or(*home);
            }
        }
        let line = |id: TargetId| if model[id].kind.compiles() { graph.link_line(id) } else { TargetSet::default() };
        Ok(Self { index, compiled, units, holders, homes, lines: model.target_ids().map(line).collect() })
    }

    pub fn link_line(&self, target: TargetId) -> &TargetSet {
        &self.lines[target.0 as usize]
    }

    /// What the target compiles itself, leaving out its object libraries.
    pub fn compiled(&self, target: TargetId) -> Option<&Summary> {
        self.compiled[target.0 as usize].map(|unit| self.index.unit(unit))
    }

    /// All the code that goes into the target, apart from the libraries that it links.
    pub fn summaries(&self, target: TargetId) -> impl Iterator<Item = &Summary> {
        self.units[target.0 as usize].iter().map(|&unit| self.index.unit(unit))
    }

    pub fn units(&self, target: TargetId) -> &[UnitId] {
        &self.units[target.0 as usize]
    }

    /// The needs of a target's code that it does not meet itself.
    pub fn needs(&self, target: TargetId) -> impl Iterator<Item = &Need> {
        let own = &self.units[target.0 as usize];
        let all = self.summaries(target).flat_map(|summary| &summary.needs);
        all.filter(|need| !(need.certain && need.suppliers.iter().any(|unit| own.contains(unit))))
    }

    pub fn needs_of(&self, target: TargetId, library: TargetId) -> impl Iterator<Item = &Need> {
        self.needs(target).filter(move |need| self.holders(&need.suppliers).any(|holder| holder == library))
    }

    pub fn holders<'a>(&'a self, units: &'a [UnitId]) -> impl Iterator<Item = TargetId> + 'a {
        units.iter().flat_map(|unit| &self.holders[unit.0 as usize]).copied()
    }

    /// Whether `target`, linked with `line`, has one of these units.
    pub fn has(&self, target: TargetId, line: &TargetSet, units: &[UnitId]) -> bool {
        self.holders(units).any(|holder| holder == target || line.contains(holder))
    }

    /// The library to link for one of these units, if there is just one.
    pub fn library_for(&self, build: &Build, units: &[UnitId]) -> Option<TargetId> {
        let is_linkable =
            |&id: &TargetId| !matches!(build.model[id].kind, TargetKind::Executable | TargetKind::ModuleLibrary);
        let mut homes = units.iter().flat_map(|unit| &self.homes[unit.0 as usize]).copied().filter(is_linkable);
        let first = homes.next()?;
        homes.all(|other| other == first).then_some(first)
    }
}
