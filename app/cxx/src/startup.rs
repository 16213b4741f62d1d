//! Finds the objects that register something when a program starts.
//!
//! Such an object stands outside any function, and its initialiser reaches state that outlives it: a variable that can
//! change, or a function's static. Options, passes and plugin registries all work that way, under any name.

use rustc_hash::FxHashMap;

use crate::edges::Step;
use crate::facts::{Entity, Flags, Kind, Slot};
use crate::graph::{FileId, Nature, Reach};
use crate::index::{Place, Registration, Symbol};
use crate::name::Name;
use crate::program::Program;
use crate::table::EntityId;

/// How many calls deep the state may lie.
const MAX_CALLS: u8 = 6;

pub(crate) struct Startup<'a> {
    program: &'a Program<'a>,
    scratch: Reach,
    /// By function and the calls left.
    known: FxHashMap<(EntityId, u8), Option<EntityId>>,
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
            let mut globals = table.entities(file).filter(is_global);
let Some((id, entity, state)) = globals.find_map(|(id, entity)| Some((id, entity, self.state_called_by(id, MAX_CALLS)?))) else {
                continue;
            };
            let exports = |(id, entity): (EntityId, &Entity)| {
                let is_exported = entity.kind == Kind::Function || (entity.kind == Kind::Variable && entity.owner != Slot::NONE);
let is_definition = is_exported && entity.is(Flags::DEFINED) && table.class_of(id).is_none();
                let is_local_method = program.shapes.owner(id).is_some_and(|owner| owner.is_in(table, file));
                entity.kind == Kind::Expansion || (is_definition && !is_local_method && program.providers.is_symbol(table, id))
            };
            let mut keepers = program.providers.sets[program.providers.of(state).set as usize].clone();
keepers.extend(program.providers.owners[table.file_of(state) as usize].iter().copied());
let standalone = !table.entities(file).any(exports);
            found.push(Registration { at: Place { file, line: entity.line }, object: Symbol::of(table, id), standalone, registry: Symbol::of(table, state), keepers });
        }
        found
    }

    fn state_called_by(&mut self, caller: EntityId, calls: u8) -> Option<EntityId> {
        let table = self.program.table;
        self.program.edges(caller, &mut self.scratch).iter().find_map(|edge| {
            let Step::Certain(id) = edge.step else { return None };
            let entity = table.entity(id);
            match entity.kind {
                // Taking a variable's address in an initialiser changes nothing.
                Kind::Variable if calls < MAX_CALLS && !entity.is(Flags::CONST) => Some(id),
                Kind::Function if calls > 0 && entity.name != Name::DESTRUCTOR => self.state_of(id, calls),
                _ => None,
            }
        })
    }

    fn state_of(&mut self, function: EntityId, calls: u8) -> Option<EntityId> {
        let (program, table) = (self.program, self.program.table);
        if let Some(&known) = self.known.get(&(function, calls)) {
            return known;
        }
        let mut bodies = program.providers.definitions(table, &program.shapes, function);
        bodies.push(function);
        let state = bodies.into_iter().find_map(|body| match table.entity(body).is(Flags::STATEFUL) {
            true => Some(body),
            false => self.state_called_by(body, calls - 1),
        });
        self.known.insert((function, calls), state);
        state
    }
}
