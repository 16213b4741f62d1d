//! Follows the edges from one unit's code to the symbols that other units must supply.
//!
//! Where a receiver's type is unknown, a member counts as possibly used once both its name and its class have turned
//! up. The search is breadth first, so the use that it blames for a symbol is the most direct one.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::conditions::Conditions;
use crate::edges::{Certain, Edge, Node, Step};
use crate::facts::{Flags, Kind, Placement, Slot};
use crate::graph::{FileId, Nature, Reach};
use crate::index::{Need, Place, Symbol};
use crate::name::Name;
use crate::program::{Program, View};
use crate::project::UnitId;
use crate::providers::Supply;
use crate::rows::compiled_rows;
use crate::table::{EntityId, RECORDS};

/// How many certain uses are kept for each supplier, to show as examples.
const EXAMPLES: u8 = 3;
/// After this many passes over the waiting members, all of them count. Real code settles in about ten.
const MAX_PASSES: usize = 40;

/// A set that is mostly asked about names that it lacks, which one bit then settles.
struct Names {
    hint: FixedBitSet,
    all: FxHashSet<Name>,
}

impl Default for Names {
    fn default() -> Self {
        Names { hint: FixedBitSet::with_capacity(1 << 17), all: FxHashSet::default() }
    }
}

impl Names {
    fn bit(name: Name) -> usize {
        name.0 as usize >> 15
    }

    fn insert(&mut self, name: Name) {
        self.hint.insert(Self::bit(name));
        self.all.insert(name);
    }

    fn contains(&self, name: Name) -> bool {
        self.hint.contains(Self::bit(name)) && self.all.contains(&name)
    }

    fn clear(&mut self) {
        self.hint.clear();
        self.all.clear();
    }
}

/// The state of one search, kept between units for the sake of its allocations.
pub(crate) struct Search<'a> {
    program: &'a Program<'a>,
    pub scratch: Reach,
    pub own: Reach,
    pub visible: Reach,
    seen: FixedBitSet,
    /// The nodes that earlier searches found to lead to no symbol and no name, whichever unit asks.
    barren: FixedBitSet,
    queue: VecDeque<(Node, Place)>,
    loose: FxHashSet<Name>,
    loose_members: Names,
    waiting: Vec<(EntityId, Name, Place)>,
    unit: UnitId,
    /// Whether each branch that has been asked about is compiled.
    branches: FxHashMap<(FileId, Slot), bool>,
    examples: FxHashMap<u32, u8>,
    needs: Vec<Need>,
    undefined: Vec<Need>,
}

impl<'a> Search<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        let graph = program.table.graph;
        Search {
            program,
            scratch: Reach::new(graph),
            own: Reach::new(graph),
            visible: Reach::new(graph),
            seen: FixedBitSet::with_capacity(program.table.len() * 2),
            barren: FixedBitSet::with_capacity(program.table.len() * 2),
            queue: VecDeque::new(),
            loose: FxHashSet::default(),
            loose_members: Names::default(),
            waiting: Vec::new(),
            unit: UnitId(0),
            branches: FxHashMap::default(),
            examples: FxHashMap::default(),
            needs: Vec::new(),
            undefined: Vec::new(),
        }
    }

    /// Also gives [`Summary::undefined`](crate::Summary::undefined).
    pub fn needs(&mut self, view: &View, unit: UnitId) -> (Vec<Need>, Vec<Need>) {
        let graph = self.program.table.graph;
        let sources = || graph.sources[unit.0 as usize].iter().copied();
        self.unit = unit;
        self.examples.clear();
        self.branches.clear();
        graph.own_files(unit, &mut self.own);
        self.visible.fill(graph, sources(), |inclusion| inclusion.live);
        self.certain(view);
        self.visible.fill_all(graph, sources());
        self.possible(view);
        (std::mem::take(&mut self.needs), std::mem::take(&mut self.undefined))
    }

    /// The entities whose code the unit compiles for sure or possibly: its own, and its headers' initialisers.
    fn roots(&mut self, view: &View) -> Vec<(EntityId, FileId)> {
        let (program, mut roots) = (self.program, Vec::new());
        for &file in &self.visible.files {
            if self.own.contains(file) {
                roots.extend(program.table.ids(file).map(|id| (id, file)));
            } else if program.table.graph.file(file).nature == Nature::Header {
                roots.extend(view.file_edges(file, &mut self.scratch).roots.iter().map(|&id| (id, file)));
            }
        }
        roots
    }

    fn record(&mut self, supply: Supply, id: Option<EntityId>, used: Place, certain: bool) -> Option<&mut Need> {
        if !supply.exists() {
            return None;
        }
        let examples = self.examples.entry(supply.set).or_default();
        if *examples >= if certain { EXAMPLES } else { 1 } {
            return None;
        }
        *examples += 1;
        let suppliers = &self.program.providers.sets[supply.set as usize];
        // A guess at the suppliers rules none of them out, even if the unit itself is among them.
        if !(supply.certain && suppliers.contains(&self.unit)) {
            let defined_in = id.filter(|_| certain).and_then(|id| self.program.defining_file(id));
            let symbol = id.map(|id| Symbol::of(self.program.table, id));
            self.needs.push(Need {
                suppliers: suppliers.iter().copied().filter(|&unit| unit != self.unit).collect(),
                certain,
                used,
                symbol,
                defined_in,
            });
            self.needs.last_mut()
        } else {
            self.examples.insert(supply.set, if certain { EXAMPLES } else { 0 });
            None
        }
    }

    fn push(&mut self, node: Node, used: Place) {
        if !self.seen.put(node.0 as usize) {
            self.queue.push_back((node, used));
        }
    }

    fn certain(&mut self, view: &View) {
        let (program, table) = (self.program, self.program.table);
        self.seen.clear();
        for (root, file) in self.roots(view) {
            let entity = table.entity(root);
            // A template, macro or inline function is compiled only where it is used.
            let is_dormant = entity.is(Flags::TEMPLATE)
                || (entity.kind == Kind::Function
                    && entity.is(Flags::INLINE)
                    && !entity.is(Flags::KEPT)
                    && entity.owner == Slot::NONE
                    && table.class_of(root).is_none())
                || (entity.kind == Kind::Macro && entity.is(Flags::DEFINED))
                || (entity.kind == Kind::Expansion && !self.own.contains(file));
            if !is_dormant && table.graph.file(file).nature != Nature::Fragment {
                for edge in view.edges(root, &mut self.scratch).certain {
                    self.follow_certain(edge, file, Place { file, line: edge.line });
                }
            }
        }
        for row in table.graph.sources[self.unit.0 as usize].iter().flat_map(|&source| compiled_rows(table, source)) {
            let file = table.file_of(row);
            for edge in view.edges(row, &mut self.scratch).certain {
                self.follow_certain(edge, file, Place { file, line: edge.line });
            }
        }
        for compiled in program.generators.compiled[self.unit.0 as usize].iter().filter(|compiled| compiled.defines) {
            if self.visible.contains(compiled.file) {
                if table.entity(compiled.record).kind == Kind::GeneratedFunction {
                    self.push(Node::new(compiled.record, false), Place { file: compiled.file, line: compiled.line });
                }
                for edge in view.edges(compiled.record, &mut self.scratch).certain {
                    self.follow_certain(
                        edge,
                        compiled.file,
                        Place { file: table.file_of(compiled.record), line: edge.line },
                    );
                }
            }
        }
        while let Some((node, used)) = self.queue.pop_front() {
            let supply = program.providers.of(node.id());
            if supply.certain {
                self.record(supply, Some(node.id()), used, true);
            } else if program.providers.is_undefined(node.id()) {
                let symbol = Some(Symbol::of(table, node.id()));
                self.undefined.push(Need {
                    suppliers: Default::default(),
                    certain: true,
                    used,
                    symbol,
                    defined_in: None,
                });
            } else if self.visible.contains(table.file_of(node.id())) {
                for edge in view.edges(node.id(), &mut self.scratch).certain {
                    self.follow_certain(edge, table.file_of(node.id()), used);
                }
            }
        }
    }

    fn follow_certain(&mut self, edge: &Edge<Certain>, file: FileId, used: Place) {
        let (Certain::Entity(_, branch) | Certain::Undeclared(_, branch)) = edge.step;
        let conditions = Conditions { program: self.program, unit: self.unit, visible: &self.visible };
        if branch == Slot::NONE
            || *self.branches.entry((file, branch)).or_insert_with(|| conditions.is_live(file, branch))
        {
            match edge.step {
                Certain::Entity(id, _) => self.push(Node::new(id, false), used),
                Certain::Undeclared(name, _) => {
                    let need = self.record(self.program.providers.pasted[&name], None, used, true);
                    need.into_iter().for_each(|need| need.symbol = Some(Symbol::undeclared(name, used)));
                }
            }
        }
    }

    fn possible(&mut self, view: &View) {
        let (program, table) = (self.program, self.program.table);
        self.seen.clone_from(&self.barren);
        self.loose.clear();
        self.loose_members.clear();
        for (root, file) in self.roots(view) {
            let entity = table.entity(root);
            let is_declaration = matches!(entity.kind, Kind::Forward | Kind::Alias | Kind::UsingNamespace)
                || (matches!(entity.kind, Kind::Function | Kind::Variable) && !entity.is(Flags::DEFINED));
            if entity.kind == Kind::Expansion {
                self.record(program.providers.of(root), None, Place { file, line: entity.line }, false);
            }
            let only_pasted = !self.own.contains(file) && entity.kind != Kind::Variable && !entity.is(Flags::KEPT);
            let edges = view.edges(root, &mut self.scratch);
            if !only_pasted {
                self.wait_for(edges.members, Place { file, line: entity.line });
            }
            for edge in edges.possible.iter().filter(|_| !is_declaration) {
                if !only_pasted || matches!(edge.step, Step::Pasted(_)) {
                    self.follow(edge, true, Place { file, line: edge.line });
                }
            }
        }
        for compiled in &program.generators.compiled[self.unit.0 as usize] {
            self.push(Node::new(compiled.record, false), Place { file: compiled.file, line: compiled.line });
        }
        for index in 0..self.visible.files.len() {
            let file = self.visible.files[index];
            for inclusion in table.graph.file(file).includes.iter().filter(|inclusion| {
                inclusion.placement == Placement::Declarations && table.graph.file(inclusion.file).built
            }) {
                if let Some(&supply) = program.generators.opaque.get(&inclusion.file) {
                    self.record(supply, None, Place { file, line: inclusion.line }, false);
                }
            }
        }
        for pass in 0.. {
            while let Some((node, used)) = self.queue.pop_front() {
                self.visit(view, node, used);
            }
            let mut waiting = std::mem::take(&mut self.waiting);
            waiting.retain(|&(member, name, used)| {
                let is_used = pass >= MAX_PASSES || self.loose_members.contains(name);
                if is_used {
                    self.push(Node::new(member, true), used);
                }
                !is_used
            });
            self.waiting = waiting;
            if self.queue.is_empty() {
                break;
            }
        }
        self.waiting.clear();
    }

    fn visit(&mut self, view: &View, node: Node, used: Place) {
        let (program, table, id) = (self.program, self.program.table, node.id());
        if !self.visible.contains(table.file_of(id)) {
            return;
        }
        let supply = program.providers.of(id);
        if supply.exists() {
            self.record(supply, Some(id), used, false);
        }
        let edges = view.edges(id, &mut self.scratch);
        self.wait_for(edges.members, used);
        for edge in edges.possible {
            self.follow(edge, node.by_value(), used);
        }
        let is_barren = |next: Node| self.barren.contains(next.0 as usize);
        let leads_nowhere = |edge: &Edge<Step>| match edge.step {
            Step::Possible(next) => is_barren(next),
            Step::Alike(next) => is_barren(Node::new(next, node.by_value())),
            Step::WhenMade(next) => !node.by_value() || is_barren(Node::new(next, false)),
            _ => false,
        };
        if !supply.exists() && edges.members.is_empty() && edges.possible.iter().all(leads_nowhere) {
            self.barren.insert(node.0 as usize);
        }
    }

    fn wait_for(&mut self, members: &[(EntityId, Name)], used: Place) {
        let unseen = members.iter().filter(|(member, _)| !self.seen.contains(Node::new(*member, true).0 as usize));
        self.waiting.extend(unseen.map(|&(member, name)| (member, name, used)));
    }

    #[inline(always)]
    fn follow(&mut self, edge: &Edge<Step>, by_value: bool, used: Place) {
        let program = self.program;
        match edge.step {
            Step::Possible(node) => self.push(node, used),
            Step::Alike(id) => self.push(Node::new(id, by_value), used),
            Step::WhenMade(id) if by_value => self.push(Node::new(id, false), used),
            Step::WhenMade(_) => {}
            Step::Completions(id) => {
                for entry in program.table.completions(id) {
                    if self.visible.contains(entry.file) {
                        self.push(Node::new(entry.id, by_value), used);
                    }
                }
            }
            Step::LooseMember(name) => self.loose_members.insert(name),
            Step::Loose(name) => {
                if self.loose.insert(name) {
                    self.loose_members.insert(name);
                    for entry in program.table.named(name).free {
                        if entry.scope != RECORDS && self.visible.contains(entry.file) {
                            self.push(Node::new(entry.id, true), used);
                        }
                    }
                }
            }
            Step::Pasted(letters) => {
                let supply = program.providers.pasted.get(&letters).copied().unwrap_or_default();
                self.record(supply, None, used, false);
            }
        }
    }
}
