//! Which libraries are on which link lines.

use std::collections::VecDeque;

use cmedic_cmake::Model;
use cmedic_cmake::model::{Link, TargetId, TargetKind};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

/// A set of one model's targets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TargetSet(FixedBitSet);

impl TargetSet {
    /// Says whether the target is new to the set.
    pub fn insert(&mut self, target: TargetId) -> bool {
        let is_new = !self.contains(target);
        self.0.grow_and_insert(target.0 as usize);
        is_new
    }

    pub fn contains(&self, target: TargetId) -> bool {
        self.0.contains(target.0 as usize)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    pub fn iter(&self) -> impl Iterator<Item = TargetId> {
        self.0.ones().map(|index| TargetId(index as u32))
    }

    pub fn union_with(&mut self, other: &Self) {
        self.0.union_with(&other.0);
    }

    pub fn intersection<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = TargetId> {
        self.0.intersection(&other.0).map(|index| TargetId(index as u32))
    }
}

impl FromIterator<TargetId> for TargetSet {
    fn from_iter<I: IntoIterator<Item = TargetId>>(targets: I) -> Self {
        Self(targets.into_iter().map(|target| target.0 as usize).collect())
    }
}

/// The links between a model's targets, without flags, system libraries and repeats. It can be copied and edited.
#[derive(Clone)]
pub struct LinkGraph {
    nodes: Vec<Node>,
}

#[derive(Clone)]
struct Node {
    kind: TargetKind,
    owner: TargetId,
    links: Vec<TargetId>,
    interface: Vec<TargetId>,
}

impl LinkGraph {
    pub(crate) fn new(model: &Model) -> Self {
        let targets = |links: &[Link]| {
            let mut seen = TargetSet::default();
            let linked = links.iter().filter(|link| !link.compile_only).filter_map(|link| link.target);
            linked.filter(|&target| seen.insert(target)).collect()
        };
        let node = |id: TargetId| {
            let target = &model[id];
            Node {
                kind: target.kind,
                owner: id,
                links: targets(&target.links),
                interface: targets(&target.interface_links),
            }
        };
        let mut nodes: Vec<Node> = model.target_ids().map(node).collect();
        let outermost =
            |id: TargetId| model.stack(model[id].declared).find(|call| call.caller.is_none()).map(|call| call.span);
        for id in model.target_ids() {
            for objects in model[id].objects.iter().filter_map(|link| link.target) {
                let is_twin = model[objects].name.contains(&*model[id].name) && outermost(objects) == outermost(id);
                if is_twin && nodes[objects.0 as usize].owner == objects {
                    nodes[objects.0 as usize].owner = id;
                }
            }
        }
        Self { nodes }
    }

    fn node(&self, target: TargetId) -> &Node {
        &self.nodes[target.0 as usize]
    }

    /// What the target links directly.
    pub fn links(&self, target: TargetId) -> &[TargetId] {
        &self.node(target).links
    }

    /// What the target passes on to those that link it.
    pub fn interface(&self, target: TargetId) -> &[TargetId] {
        &self.node(target).interface
    }

    /// The library or executable that a helper made an object library for, such as `X` for `obj.X`. Else the target.
    pub fn owner(&self, target: TargetId) -> TargetId {
        self.node(target).owner
    }

    /// Every library on the target's link line.
    pub fn link_line(&self, target: TargetId) -> TargetSet {
        self.closure(self.links(target))
    }

    /// These libraries and all that they pass on.
    pub fn closure(&self, libraries: &[TargetId]) -> TargetSet {
        let mut seen = TargetSet(FixedBitSet::with_capacity(self.nodes.len()));
        let mut pending = libraries.to_vec();
        while let Some(library) = pending.pop() {
            if seen.insert(library) {
                pending.extend(self.interface(library).iter().filter(|next| !seen.contains(**next)));
            }
        }
        seen
    }

    /// A library and all that it passes on, by distance.
    pub fn nearest_first(&self, library: TargetId) -> Vec<TargetId> {
        let (mut found, mut seen, mut index) = (vec![library], TargetSet::from_iter([library]), 0);
        while let Some(&next) = found.get(index) {
            found.extend(self.interface(next).iter().filter(|&&further| seen.insert(further)));
            index += 1;
        }
        found
    }

    /// A shortest way by which `library` gets onto the link line of `target`, with both ends.
    pub fn path(&self, target: TargetId, library: TargetId) -> Option<Vec<TargetId>> {
        self.search(
            target,
            |next| next == library,
            |node| if node == target { self.links(node) } else { self.interface(node) }.to_vec(),
        )
    }

    /// A shortest chain of links of any visibility from `target` to `library`, with both ends. If there is one, a link
    /// from `library` to `target` would close a cycle.
    pub fn dependency_path(&self, target: TargetId, library: TargetId) -> Option<Vec<TargetId>> {
        self.search(target, |next| next == library, |node| [self.links(node), self.interface(node)].concat())
    }

    /// A shortest path of one step or more from `start` to a goal, with both ends.
    pub fn search(
        &self,
        start: TargetId,
        is_goal: impl Fn(TargetId) -> bool,
        successors: impl Fn(TargetId) -> Vec<TargetId>,
    ) -> Option<Vec<TargetId>> {
        let mut previous = FxHashMap::default();
        let mut pending = VecDeque::from([start]);
        while let Some(node) = pending.pop_front() {
            for next in successors(node) {
                if is_goal(next) {
                    let back = std::iter::successors(Some(node), |node| previous.get(node).copied());
                    let mut path: Vec<TargetId> = [next].into_iter().chain(back).collect();
                    path.reverse();
                    return Some(path);
                } else if next != start && !previous.contains_key(&next) {
                    previous.insert(next, node);
                    pending.push_back(next);
                }
            }
        }
        None
    }

    pub fn remove(&mut self, target: TargetId, library: TargetId) {
        let node = &mut self.nodes[target.0 as usize];
        node.links.retain(|other| *other != library);
        node.interface.retain(|other| *other != library);
    }

    pub fn add(&mut self, target: TargetId, library: TargetId, public: bool) {
        let node = &mut self.nodes[target.0 as usize];
        if !node.links.contains(&library) {
            node.links.push(library);
        }
        if (public || node.kind == TargetKind::StaticLibrary) && !node.interface.contains(&library) {
            node.interface.push(library);
        }
    }
}
