//! What targets could not do without, and so what removing a link would cost them.

use std::sync::Arc;

use cmedic_cmake::model::{TargetId, TargetKind};
use cmedic_cxx::UnitId;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Needs;
use crate::error::Error;
use crate::links::{LinkGraph, TargetSet};
use crate::snapshot::{Build, Snapshot};

/// The units that each target may need, less those that some build shows it to link without.
pub struct Wants {
    needs: Arc<Needs>,
    /// For each sound build, by name.
    builds: Vec<(String, Wanted)>,
}

struct Wanted {
    /// For each target, with what the libraries on its link line need and do not link themselves.
    units: Vec<Vec<UnitId>>,
    /// For each library, the targets that want something of it.
    by_library: FxHashMap<TargetId, Vec<TargetId>>,
}

/// A library that a target needs, and that would leave its link line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loss {
    pub target: TargetId,
    pub library: TargetId,
}

impl Wants {
    pub fn of(snapshot: &Snapshot) -> Result<Arc<Self>, Error> {
        snapshot.memo.get(|| {
            let needs = Needs::of(snapshot)?;
            let builds: Vec<&Build> = snapshot.sound_builds().collect();
            let disproved: FxHashSet<_> = builds.iter().flat_map(|build| done_without(&needs, build)).collect();
            let builds =
                builds.par_iter().map(|build| (build.name().to_owned(), wanted(&needs, build, &disproved))).collect();
            Ok(Self { needs, builds })
        })
    }

    fn wanted(&self, build: &Build) -> &Wanted {
        &self.builds.iter().find(|(name, _)| name == build.name()).expect("every sound build has its wants").1
    }

    /// Whether the target may need a symbol of the library, for its own code or for a library that does not link it.
    pub fn includes(&self, build: &Build, target: TargetId, library: TargetId) -> bool {
        self.wanted(build).by_library.get(&library).is_some_and(|targets| targets.binary_search(&target).is_ok())
    }

    /// What is lost when `before` becomes `after`, which differ in the links of `owner`. Targets that others link come
    /// first, since a link given to them may serve those others too.
    pub fn losses(&self, build: &Build, before: &LinkGraph, after: &LinkGraph, owner: TargetId) -> Vec<Loss> {
        let (wanted, linking) = (self.wanted(build), self.needs.linking(build));
        let mut gone = TargetSet::default();
        for lists in [[before.links(owner), after.links(owner)], [before.interface(owner), after.interface(owner)]] {
            let kept = after.closure(lists[1]);
            before
                .closure(lists[0])
                .iter()
                .filter(|&library| !kept.contains(library))
                .for_each(|library| _ = gone.insert(library));
        }
        let exposed = gone.iter().filter_map(|library| wanted.by_library.get(&library)).flatten().copied();
        let exposed: TargetSet =
            exposed.filter(|&target| target == owner || linking.link_line(target).contains(owner)).collect();
        let mut losses = Vec::new();
        for target in exposed.iter() {
            let line = after.link_line(target);
            let mut lacking =
                wanted.units[target.0 as usize].iter().filter(|&&unit| !linking.has(target, &line, &[unit])).peekable();
            if lacking.peek().is_some() {
                let old = before.link_line(target);
                let suppliers = lacking.filter_map(|unit| {
                    linking.holders(std::slice::from_ref(unit)).find(|&holder| old.contains(holder))
                });
                losses.extend(suppliers.map(|library| Loss { target, library }));
            }
        }
        let depth = |target: TargetId| linking.link_line(target).iter().count();
        losses.sort_by_cached_key(|loss| {
            (depth(loss.target), loss.target, std::cmp::Reverse(depth(loss.library)), loss.library)
        });
        losses.dedup();
        losses
    }
}

/// The possible needs that an executable or shared library of this build has no way to meet, and so cannot really have.
fn done_without<'a>(needs: &'a Needs, build: &'a Build) -> impl Iterator<Item = (&'a str, UnitId)> {
    let (model, linking) = (&build.model, needs.linking(build));
    let is_closed = |&id: &TargetId| model[id].kind == TargetKind::Executable || super::forbids_undefined(build, id);
    model.target_ids().filter(is_closed).flat_map(move |id| {
        let units = linking.needs(id).filter(|need| !need.certain).flat_map(|need| &need.suppliers);
        units
            .filter(move |&&unit| !linking.has(id, linking.link_line(id), &[unit]))
            .map(move |&unit| (&*model[id].name, unit))
    })
}

fn wanted(needs: &Needs, build: &Build, disproved: &FxHashSet<(&str, UnitId)>) -> Wanted {
    let (model, linking) = (&build.model, needs.linking(build));
    let own = |id: TargetId| -> Vec<UnitId> {
        if linking.summaries(id).any(|summary| summary.partly_unread || summary.has_opaque_code) {
            let everything = linking.link_line(id).iter().flat_map(|library| linking.units(library)).copied();
            return everything.filter(|_| build.graph().owner(id) == id).collect();
        }
        let needs = linking.needs(id).filter(|_| build.graph().owner(id) == id);
        let units = needs.flat_map(|need| need.suppliers.iter().map(|&unit| (unit, need.certain)));
        units
            .filter(|&(unit, certain)| certain || !disproved.contains(&(&*model[id].name, unit)))
            .map(|(unit, _)| unit)
            .collect()
    };
    let mut units: Vec<Vec<UnitId>> = model.target_ids().map(own).collect();
    let unmet = |id: TargetId| {
        let left =
            units[id.0 as usize].iter().copied().filter(|&unit| !linking.has(id, linking.link_line(id), &[unit]));
        Some((id, left.collect::<Vec<_>>())).filter(|(_, left)| !left.is_empty())
    };
    let unmet: Vec<(TargetId, Vec<UnitId>)> = model.target_ids().filter_map(unmet).collect();
    let mut by_library: FxHashMap<TargetId, Vec<TargetId>> = FxHashMap::default();
    for (id, units) in model.target_ids().zip(&mut units).filter(|(id, _)| model[*id].kind.compiles()) {
        let line = linking.link_line(id);
        if model[id].kind != TargetKind::StaticLibrary {
            units.extend(unmet.iter().filter(|(library, _)| line.contains(*library)).flat_map(|(_, left)| left));
        }
        units.sort_unstable();
        units.dedup();
        for holder in linking.holders(units).filter(|&holder| line.contains(holder)) {
            let targets = by_library.entry(holder).or_default();
            targets.extend((targets.last() != Some(&id)).then_some(id));
        }
    }
    Wanted { units, by_library }
}
