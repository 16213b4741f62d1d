//! Finds the certain needs that a link line does not meet, and the binaries that fail for it.

use std::collections::BTreeMap;

use cmedic_cmake::model::{TargetId, TargetKind};
use cmedic_cxx::Need;
use rustc_hash::FxHashSet;

use crate::links::{Binaries, TargetSet};
use crate::needs::{self, Linking};
use crate::snapshot::Build;

/// A target's certain need that its link line does not meet.
pub(super) struct Lack<'a> {
    pub need: &'a Need,
    /// The binary whose link fails. None does where undefined symbols are allowed and turn up in time.
    pub fails: Option<TargetId>,
}

pub(super) struct Search<'a> {
    pub build: &'a Build,
    pub linking: &'a Linking,
    pub binaries: &'a Binaries,
}

impl<'a> Search<'a> {
    /// All but the object libraries, whose code counts as that of the targets that take it in.
    pub fn linked_targets(&self) -> impl Iterator<Item = TargetId> {
        self.build.model.target_ids().filter(|&id| self.build.model[id].kind != TargetKind::ObjectLibrary)
    }

    /// By target and library.
    pub fn lacks(&self) -> BTreeMap<(TargetId, TargetId), Lack<'a>> {
        let (linking, mut lacks) = (self.linking, BTreeMap::new());
        for target in self.linked_targets() {
            let unmet = |need: &&Need| need.certain && !linking.has(target, linking.link_line(target), &need.suppliers);
            let mut seen = TargetSet::default();
            for need in linking.needs(target).filter(unmet) {
                if let Some(library) = linking.library_for(self.build, &need.suppliers).filter(|&id| seen.insert(id)) {
                    lacks.extend(self.lack(target, need).map(|lack| ((target, library), lack)));
                }
            }
        }
        lacks
    }

    /// What comes of a need that the target's link line does not meet. `None` if nothing does.
    pub fn lack<'n>(&self, target: TargetId, need: &'n Need) -> Option<Lack<'n>> {
        let fails = match self.build.model[target].kind {
            TargetKind::Executable => Some(target),
            TargetKind::StaticLibrary => Some(self.failing_binary(target, need)?),
            _ if needs::forbids_undefined(self.build, target) => Some(target),
            TargetKind::ModuleLibrary if self.has_host_with(target, need) => return None,
            TargetKind::ModuleLibrary => Some(target),
            _ => self.failing_executable(target, need),
        };
        Some(Lack { need, fails })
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
    pub fn root(&self, lacks: &BTreeMap<(TargetId, TargetId), Lack>, target: TargetId, library: TargetId) -> TargetId {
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
