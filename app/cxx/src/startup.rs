//! Finds the objects that register something when a program starts.
//!
//! Such an object stands outside any function, and its initialiser reaches state that outlives it: a variable that can
//! change, or a function's static. Options, passes and plugin registries all work that way, under any name.

use rustc_hash::FxHashMap;

use crate::edges::Step;
use crate::facts::{Entity, Flags, Kind};
use crate::graph::{FileId, Nature, Reach};
use crate::index::{Place, Registration, Symbol};
use crate::program::Program;
use crate::table::EntityId;

/// How many calls deep the state may lie.
const MAX_CALLS: u8 = 6;

pub(crate) struct Startup<'a> {
    program: &'a Program<'a>,
    scratch: Reach,
    /// By function and the calls left.
    known: FxHashMap<(EntityId, u8), bool>,
}

impl<'a> Startup<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Startup { program, scratch: Reach::new(program.table.graph), known: FxHashMap::default() }
    }

    /// The first registration of each source that has one.
    pub fn registrations(&mut self, sources: &[FileId]) -> Vec<Registration> {
        let (program, table) = (self.program, self.program.table);
        let mut found = Vec::new();
        for &file in sources.iter().filter(|&&file| table.graph.file(file).nature == Nature::Source) {
            let is_global = |&(id, entity): &(EntityId, &Entity)| {
                entity.kind == Kind::Variable && entity.is(Flags::DEFINED) && table.class_of(id).is_none()
            };
            let Some((id, entity)) = table.entities(file).filter(is_global).find(|&(id, _)| self.calls_state(id, MAX_CALLS)) else {
                continue;
            };
            let exports = |(id, entity): (EntityId, &Entity)| {
                let is_function = entity.kind == Kind::Function && entity.is(Flags::DEFINED) && table.class_of(id).is_none();
                let is_local_method = program.shapes.owner(id).is_some_and(|owner| owner.is_in(table, file));
                is_function && !is_local_method && program.providers.is_symbol(table, id)
            };
            let standalone = !table.entities(file).any(exports);
            found.push(Registration { at: Place { file, line: entity.line }, object: Symbol::of(table, id), standalone });
        }
        found
    }

    fn calls_state(&mut self, caller: EntityId, calls: u8) -> bool {
        let table = self.program.table;
        self.program.edges(caller, &mut self.scratch).iter().any(|edge| match edge.step {
            Step::Certain(id) => match table.entity(id) {
                // Taking a variable's address in an initialiser changes nothing.
                entity if entity.kind == Kind::Variable => calls < MAX_CALLS && !entity.is(Flags::CONST),
                entity if entity.kind == Kind::Function => entity.name != crate::name::Name::DESTRUCTOR && self.has_state(id, calls),
                _ => false,
            },
            _ => false,
        })
    }

    fn has_state(&mut self, function: EntityId, calls: u8) -> bool {
        let (program, table) = (self.program, self.program.table);
        if calls == 0 {
            return false;
        }
        if let Some(&known) = self.known.get(&(function, calls)) {
            return known;
        }
        let mut bodies = program.providers.definitions(table, &program.shapes, function);
        bodies.push(function);
        let answer = bodies.into_iter().any(|body| table.entity(body).is(Flags::STATEFUL) || self.calls_state(body, calls - 1));
        self.known.insert((function, calls), answer);
        answer
    }
}
