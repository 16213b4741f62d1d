//! The rule `link-cycle`.

use cmedic_cmake::model::{TargetId, TargetKind};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeFiltered;
use rustc_hash::FxHashMap;

use super::Rule;
use crate::causes::Cause;
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::links::{self, Draft, TargetSet};
use crate::snapshot::{Build, Snapshot};

pub static RULE: Rule = Rule {
    id: "link-cycle",
    summary: "a cycle that some configuration cannot build",
    explanation: r#"
CMake allows static libraries to link each other in a circle, so a cycle can pass a static build. It refuses to generate
a build in which a target links itself, or a cycle holds any other kind of target or is made of `add_dependencies` alone.
With `BUILD_SHARED_LIBS` that is every cycle:

```cmake
add_llvm_component_library(LLVMipo ... LINK_COMPONENTS Passes)
add_llvm_component_library(LLVMPasses ... LINK_COMPONENTS IPO)
```

Targets that are tangled together give one finding, which shows the shortest cycle through the edge to cut. On a pull
request that is the edge which the change wrote. Otherwise it is the one whose removal frees the most targets.

The patch removes the link if no source needs it. If one does, move that code into the higher library, or the code that
it calls into a library below both.
"#,
    reads: |_| false,
    check,
    describe,
    fix,
    ..Rule::DEFAULT
};

/// The edges of one cycle that are tried for the best cut. Each try walks the whole tangle.
const TRIED_CUTS: usize = 32;

/// What must be built before what. Node `2n` is the building of target `n`, and node `2n + 1` its link interface,
/// which its consumers wait for but it does not.
struct Order(DiGraph<(), Edge>);

#[derive(Clone, Copy)]
struct Edge {
    from: TargetId,
    to: TargetId,
    /// Not a link, so that even static libraries cannot have a cycle of these.
    strong: bool,
}

fn building(target: TargetId) -> NodeIndex {
    NodeIndex::new(2 * target.0 as usize)
}

fn interface(target: TargetId) -> NodeIndex {
    NodeIndex::new(2 * target.0 as usize + 1)
}

impl Order {
    fn new(build: &Build) -> Self {
        let (model, links, mut graph) = (&build.model, build.graph(), DiGraph::new());
        (0..2 * model.targets.len()).for_each(|_| _ = graph.add_node(()));
        let strong = |from: TargetId| {
            let target = &model[from];
            let listed = target.dependencies.iter().chain(&target.objects).filter_map(|link| link.target);
            listed.chain(target.commands.iter().flat_map(|&command| model[command].targets.iter().copied()))
        };
        // A target that nothing waits for is in no cycle, and most edges are those of such targets.
        let named = |from| strong(from).chain(links.links(from).iter().chain(links.interface(from)).copied());
        let awaited: TargetSet = model.target_ids().flat_map(named).collect();
        for from in awaited.iter() {
            for (node, libraries) in [(building(from), links.links(from)), (interface(from), links.interface(from))] {
                for &to in libraries {
                    graph.add_edge(node, building(to), Edge { from, to, strong: false });
                    graph.add_edge(node, interface(to), Edge { from, to, strong: false });
                }
            }
            for to in strong(from).filter(|&to| to != from) {
                graph.add_edge(building(from), building(to), Edge { from, to, strong: true });
            }
        }
        Self(graph)
    }

    /// Each set of targets that CMake cannot order, with the edges inside it.
    fn tangles(&self, build: &Build) -> Vec<Vec<Edge>> {
        let built = |nodes: &[NodeIndex]| -> Vec<TargetKind> {
            let targets =
                nodes.iter().filter(|node| node.index() % 2 == 0).map(|node| &build.model.targets[node.index() / 2]);
            targets
                .filter(|target| !target.imported && target.kind != TargetKind::InterfaceLibrary)
                .map(|t| t.kind)
                .collect()
        };
        let is_static = |nodes: &[NodeIndex]| built(nodes).iter().all(|kind| *kind == TargetKind::StaticLibrary);
        let (all, mut tangles) = (kosaraju_scc(&self.0), Vec::new());
        if all.len() == self.0.node_count() {
            return tangles;
        }
        let strong = EdgeFiltered::from_fn(&self.0, |edge| edge.weight().strong);
        for (components, only_strong) in [(all, false), (kosaraju_scc(&strong), true)] {
            for mut nodes in components.into_iter().filter(|nodes| nodes.len() > 1) {
                if built(&nodes).len() < 2 || is_static(&nodes) != only_strong {
                    continue;
                }
                nodes.sort_unstable();
                let inside = nodes.iter().flat_map(|&node| self.0.edges(node));
                let inside = inside.filter(|edge| nodes.binary_search(&petgraph::visit::EdgeRef::target(edge)).is_ok());
                let mut edges: Vec<Edge> =
                    inside.map(|edge| *edge.weight()).filter(|edge| edge.strong || !only_strong).collect();
                edges.sort_by_key(|edge| (edge.from, edge.to));
                edges.dedup_by_key(|edge| (edge.from, edge.to));
                tangles.push(edges);
            }
        }
        tangles
    }
}

/// The shortest cycle in a tangle that starts with the edge `from` to `to`, with `from` at both ends.
fn cycle_through(build: &Build, tangle: &[Edge], from: TargetId, to: TargetId) -> Vec<TargetId> {
    let next = |node: TargetId| {
        let own = tangle[tangle.partition_point(|edge| edge.from < node)..].iter().take_while(|edge| edge.from == node);
        own.map(|edge| edge.to).collect()
    };
    [from].into_iter().chain(build.graph().search(to, |node| node == from, next).into_iter().flatten()).collect()
}

/// For the edges of one cycle, how many targets stay tangled without each. An edge that frees them all is on every cycle.
fn cuts(build: &Build, tangle: &[Edge]) -> FxHashMap<(TargetId, TargetId), usize> {
    let mut members: Vec<TargetId> = tangle.iter().map(|edge| edge.from).collect();
    members.dedup();
    let index = |target: TargetId| members.partition_point(|&member| member < target) as u32;
    let cycle = tangle.first().map(|edge| cycle_through(build, tangle, edge.from, edge.to)).unwrap_or_default();
    let without = |pair: &[TargetId]| {
        let kept = tangle.iter().filter(|edge| [edge.from, edge.to] != pair);
        let rest = DiGraph::<(), ()>::from_edges(kept.map(|edge| (index(edge.from), index(edge.to))));
        ((pair[0], pair[1]), kosaraju_scc(&rest).iter().map(Vec::len).filter(|&size| size > 1).sum())
    };
    cycle.windows(2).take(TRIED_CUTS).map(without).collect()
}

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let mut tangles: Vec<(Vec<String>, Vec<Effect>)> = snapshot.each_sound_build(|build| {
        let tangles = Order::new(build).tangles(build);
        tangles.iter().map(|tangle| effects(snapshot, build, tangle)).collect()
    })?;
    // One mistake tangles different targets in different configurations, so tangles that overlap share a cause.
    tangles.sort_by_key(|(members, _)| std::cmp::Reverse(members.len()));
    let mut causes: FxHashMap<String, String> = FxHashMap::default();
    let mut all = Vec::new();
    for (members, effects) in tangles {
        let cause =
            members.iter().find_map(|member| causes.get(member)).or(members.iter().min()).cloned().unwrap_or_default();
        causes.extend(members.into_iter().map(|member| (member, cause.clone())));
        all.extend(effects.into_iter().map(|effect| Effect { cause: cause.clone(), ..effect }));
    }
    all.extend(snapshot.each_sound_build(|build| self_links(snapshot, build))?);
    Ok(all)
}

fn self_links(snapshot: &Snapshot, build: &Build) -> Result<Vec<Effect>, Error> {
    let mut effects = Vec::new();
    for id in build.model.target_ids() {
        let (name, links) = (&*build.model[id].name, &build.model[id].links);
        if let Some(link) = links.iter().find(|link| link.target == Some(id) && &*link.name == name) {
            let location = links::place(snapshot, build, id, link)?;
            effects.push(Effect {
                help: "CMake refuses to generate this build. Remove the link.".into(),
                ..Effect::new(name, name, build.name(), location, format!("`{name}` links itself"))
            });
        }
    }
    Ok(effects)
}

/// The names of a tangle's targets, and an effect for each of its edges.
fn effects(snapshot: &Snapshot, build: &Build, tangle: &[Edge]) -> Result<(Vec<String>, Vec<Effect>), Error> {
    let (model, graph, cuts) = (&build.model, build.graph(), cuts(build, tangle));
    let name = |target: TargetId| &*model[graph.owner(target)].name;
    let mut effects = Vec::new();
    for &Edge { from, to, strong } in tangle.iter().filter(|edge| name(edge.from) != name(edge.to)) {
        let link = links::edge(build, from, to);
        let location = match link {
            Some(link) => links::place(snapshot, build, from, link)?,
            None => snapshot.locate(model, build.declaration(from).span)?,
        };
        let is_linked = !strong || graph.links(graph.owner(from)).contains(&to);
        let verb = if is_linked { "linking" } else { "depending on" };
        let message = format!("`{}` closes a cycle by {verb} `{}`", name(from), name(to));
        // Of equal cuts, take the link to a target that is declared later, as higher layers are.
        let left = cuts.get(&(from, to)).map_or(u32::MAX >> 2, |&left| left as u32);
        effects.push(Effect {
            rank: left << 2 | u32::from(link.is_none()) << 1 | u32::from(to < from),
            help: "CMake refuses to generate this build: only static libraries may link each other in a cycle. \
                   Remove the edge, or move the code that needs it."
                .into(),
            ..Effect::new(name(from), name(to), build.name(), location, message)
        });
    }
    let members: TargetSet = tangle.iter().map(|edge| graph.owner(edge.from)).collect();
    Ok((members.iter().map(|member| name(member).to_owned()).collect(), effects))
}

fn describe(snapshot: &Snapshot, effect: &mut Effect) -> Result<(), Error> {
    let Some((build, target)) = snapshot.target_of(effect) else { return Ok(()) };
    let owner = |id: TargetId| build.graph().owner(id);
    let subject = build.model.find(&effect.subject);
    for tangle in Order::new(build).tangles(build) {
        if let Some(edge) = tangle.iter().find(|edge| owner(edge.from) == target && Some(owner(edge.to)) == subject) {
            return links::tell(
                snapshot,
                build,
                effect,
                "the cycle",
                &cycle_through(build, &tangle, edge.from, edge.to),
            );
        }
    }
    Ok(())
}

fn fix(draft: &Draft, cause: &Cause) -> Result<Vec<Proposal>, Error> {
    Ok(links::removal(draft, &cause.lead.location)?.into_iter().collect())
}
