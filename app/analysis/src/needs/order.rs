//! Which generated files are sure to exist before a target's sources compile.
//!
//! CMake makes a compilation wait for the custom commands of its own target and of every target that this depends on,
//! through links of any visibility, `add_dependencies`, object libraries and the commands' own dependencies.

use cmedic_cmake::model::{CustomCommandId, TargetId};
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
    /// Targets, then commands, each with an edge to what it waits for.
    waits: DiGraph<(), ()>,
    /// For each node, its place in `done`.
    component: Vec<usize>,
    done: Vec<FixedBitSet>,
}

impl Order {
    pub(super) fn new(build: &Build, index: &Index) -> Self {
        let model = &build.model;
        let command_node = |command: usize| NodeIndex::new(model.targets.len() + command);
        let commands = || model.custom_commands.iter().enumerate();
        let by_output: FxHashMap<&str, usize> =
            commands().flat_map(|(id, command)| command.outputs.iter().map(move |output| (&**output, id))).collect();

        let mut waits = DiGraph::new();
        (0..model.targets.len() + model.custom_commands.len()).for_each(|_| _ = waits.add_node(()));
        for id in model.target_ids() {
            let passed_on = build.graph().interface(id).iter().copied();
            let targets = direct_targets(build, id).chain(passed_on).map(target_node);
            let own = model[id].commands.iter().map(|command| command_node(command.0 as usize));
            targets.chain(own).for_each(|next| _ = waits.add_edge(target_node(id), next, ()));
        }
        for (id, command) in commands() {
            let made =
                command.inputs.iter().filter_map(|input| by_output.get(&**input)).map(|&other| command_node(other));
            let next = command.targets.iter().copied().map(target_node).chain(made);
            next.for_each(|next| _ = waits.add_edge(command_node(id), next, ()));
        }

        let (mut producers, mut bits) = (FxHashMap::default(), FxHashMap::default());
        for (file, path) in index.generated_files() {
            if let Some(&command) = by_output.get(path) {
                let count = bits.len();
                producers.insert(
                    file,
                    (CustomCommandId(command as u32), *bits.entry(command_node(command)).or_insert(count)),
                );
            }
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

    fn is_done(&self, node: NodeIndex, bit: usize) -> bool {
        self.done[self.component[node.index()]].contains(bit)
    }

    /// The command that makes an included file, unless the target's compilation waits for it.
    pub fn unordered(&self, target: TargetId, include: &GeneratedInclude) -> Option<CustomCommandId> {
        let &(command, bit) = self.producers.get(&include.file)?;
        (!self.is_done(target_node(target), bit)).then_some(command)
    }

    /// Whether one of the included files would no longer be waited for if the target did not depend on `library`.
    pub fn rests_on(&self, target: TargetId, library: TargetId, includes: &[GeneratedInclude]) -> bool {
        let mut rest = FixedBitSet::new();
        for next in self.waits.neighbors(target_node(target)).filter(|&next| next != target_node(library)) {
            rest.union_with(&self.done[self.component[next.index()]]);
        }
        let mut bits = includes.iter().filter_map(|include| self.producers.get(&include.file)).map(|&(_, bit)| bit);
        bits.any(|bit| !rest.contains(bit) && self.is_done(target_node(target), bit))
    }

    /// Lower for a target than for any that waits for it, outside a cycle.
    pub fn rank(&self, target: TargetId) -> usize {
        self.component[target.0 as usize]
    }

    /// The targets that are built before this one, nearest first.
    pub fn predecessors(&self, target: TargetId) -> impl Iterator<Item = TargetId> {
        let mut search = petgraph::visit::Bfs::new(&self.waits, target_node(target));
        let nodes = std::iter::from_fn(move || search.next(&self.waits)).skip(1);
        nodes.filter(|node| node.index() < self.targets).map(|node| TargetId(node.index() as u32))
    }
}

fn target_node(target: TargetId) -> NodeIndex {
    NodeIndex::new(target.0 as usize)
}

fn direct_targets(build: &Build, id: TargetId) -> impl Iterator<Item = TargetId> {
    let target = &build.model[id];
    [&target.links, &target.dependencies, &target.objects].into_iter().flatten().filter_map(|link| link.target)
}
