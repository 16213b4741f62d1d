//! Which generated files are sure to exist before a target's sources compile.
//!
//! CMake makes a compilation wait for the custom commands of its own target and of every target that this depends on:
//! the libraries on its link line, `add_dependencies`, object libraries and the commands' own dependencies. A target
//! does not wait for the links that it only passes on.

use cmedic_cmake::model::{CustomCommandId, Link, TargetId, TargetKind};
use cmedic_cxx::{GeneratedInclude, Index};
use fixedbitset::FixedBitSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use crate::snapshot::Build;

pub struct Order {
    targets: usize,
    /// By the index's number for a generated file: its command, and its bit in the sets below.
    producers: FxHashMap<u32, (CustomCommandId, usize)>,
    /// The [`built`] and [`linked`] node of each target, then commands, then lists of dependencies, which many
    /// targets may share. Each has an edge to what it waits for.
    waits: DiGraph<(), ()>,
    /// For each node, its place in `done`.
    component: Vec<usize>,
    done: Vec<FixedBitSet>,
}

fn built(target: TargetId) -> NodeIndex {
    NodeIndex::new(2 * target.0 as usize)
}

/// A target with all that it passes on.
fn linked(target: TargetId) -> NodeIndex {
    NodeIndex::new(2 * target.0 as usize + 1)
}

fn targets(links: &[Link]) -> impl Iterator<Item = TargetId> {
    links.iter().filter_map(|link| link.target)
}

impl Order {
    pub(super) fn new(build: &Build, index: &Index) -> Self {
        let model = &build.model;
        let command_node = |command: usize| NodeIndex::new(2 * model.targets.len() + command);
        let commands = || model.custom_commands.iter().enumerate();
        let by_output: FxHashMap<&str, usize> =
            commands().flat_map(|(id, command)| command.outputs.iter().map(move |output| (&**output, id))).collect();

        let mut waits = DiGraph::new();
        (0..command_node(model.custom_commands.len()).index()).for_each(|_| _ = waits.add_node(()));
        let mut lists = FxHashMap::default();
        for (id, target) in model.target_ids().zip(&model.targets) {
            let own = target.commands.iter().map(|command| command_node(command.0 as usize));
            let list = *lists.entry(target.dependencies.as_ptr()).or_insert_with(|| {
                let list = waits.add_node(());
                targets(&target.dependencies).for_each(|next| _ = waits.add_edge(list, built(next), ()));
                list
            });
            let others = [list].into_iter().chain(targets(&target.objects).map(built));
            for next in own.chain(others).chain(targets(&target.links).map(linked)) {
                waits.add_edge(built(id), next, ());
            }
            for next in targets(&target.interface_links).map(linked).chain([built(id)]) {
                waits.add_edge(linked(id), next, ());
            }
        }
        for (id, command) in commands() {
            let made =
                command.inputs.iter().filter_map(|input| by_output.get(&**input)).map(|&other| command_node(other));
            let next = command.targets.iter().copied().map(built).chain(made);
            next.for_each(|next| _ = waits.add_edge(command_node(id), next, ()));
        }

        let (mut producers, mut bits) = (FxHashMap::default(), FxHashMap::default());
        for (file, &command) in index.generated_files().filter_map(|(file, path)| Some((file, by_output.get(path)?))) {
            let count = bits.len();
            producers
                .insert(file, (CustomCommandId(command as u32), *bits.entry(command_node(command)).or_insert(count)));
        }
        // Components come after all that they wait for.
        let (mut component, mut done) = (vec![0; waits.node_count()], vec![FixedBitSet::new()]);
        for members in kosaraju_scc(&waits) {
            let mut set = FixedBitSet::new();
            for &member in &members {
                waits.neighbors(member).for_each(|next| set.union_with(&done[component[next.index()]]));
                bits.get(&member).into_iter().for_each(|&bit| set.grow_and_insert(bit));
            }
            members.iter().for_each(|member| component[member.index()] = done.len());
            done.push(set);
        }
        Self { targets: model.targets.len(), producers, waits, component, done }
    }

    fn done(&self, node: NodeIndex) -> &FixedBitSet {
        &self.done[self.component[node.index()]]
    }

    /// The command that makes an included file, unless the target's compilation waits for it.
    pub fn unordered(&self, target: TargetId, include: &GeneratedInclude) -> Option<CustomCommandId> {
        let &(command, bit) = self.producers.get(&include.file)?;
        (!self.done(built(target)).contains(bit)).then_some(command)
    }

    /// Whether one of the included files would no longer be waited for if the target did not link `library`.
    pub fn rests_on(&self, build: &Build, target: TargetId, library: TargetId, includes: &[GeneratedInclude]) -> bool {
        let node =
            if build.model[target].kind == TargetKind::InterfaceLibrary { linked(target) } else { built(target) };
        let mut rest = FixedBitSet::new();
        self.waits
            .neighbors(node)
            .filter(|&next| next != linked(library))
            .for_each(|next| rest.union_with(self.done(next)));
        let mut bits = includes.iter().filter_map(|include| self.producers.get(&include.file)).map(|&(_, bit)| bit);
        bits.any(|bit| !rest.contains(bit) && self.done(node).contains(bit))
    }

    /// Lower for a target than for any that waits for it, outside a cycle.
    pub fn rank(&self, target: TargetId) -> usize {
        self.component[built(target).index()]
    }

    /// The targets that are built before this one.
    pub fn predecessors(&self, target: TargetId) -> impl Iterator<Item = TargetId> {
        let mut search = petgraph::visit::Bfs::new(&self.waits, built(target));
        let nodes = std::iter::from_fn(move || search.next(&self.waits)).skip(1).map(NodeIndex::index);
        nodes.filter(|node| node % 2 == 0 && node / 2 < self.targets).map(|node| TargetId(node as u32 / 2))
    }
}
