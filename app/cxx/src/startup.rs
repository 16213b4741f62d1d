//! Finds the objects that register something when a program starts.
//!
//! Such an object stands outside any function, and its initialiser reaches state that outlives it: a variable that can
//! change, or a function's static. Options, passes and plugin registries all work that way, under any name.

use rustc_hash::FxHashMap;

use crate::edges::Certain;
use crate::facts::{Entity, Flags, Kind, Slot};
use crate::graph::{FileId, Nature, Reach};
use crate::index::{Place, Registration, Symbol};
use crate::name::Name;
use crate::program::View;
use crate::table::EntityId;

/// How many calls deep the state may lie.
const MAX_CALLS: u8 = 6;

struct Search<'a> {
    view: &'a View<'a>,
    scratch: &'a mut Reach,
    /// By function and the calls left.
    known: FxHashMap<(EntityId, u8), Option<EntityId>>,
    consulted: indexmap::IndexSet<FileId, rustc_hash::FxBuildHasher>,
}

/// The first registration of each source that has one, and the files whose code was followed to find them.
pub(crate) fn registrations(view: &View, sources: &[FileId], scratch: &mut Reach) -> (Vec<Registration>, Vec<FileId>) {
    let (program, table) = (view.program, view.program.table);
    let mut search = Search { view, scratch, known: FxHashMap::default(), consulted: Default::default() };
    let mut found = Vec::new();
    for &file in sources.iter().filter(|&&file| table.graph.file(file).nature == Nature::Source) {
        let is_definition =
            |&(id, entity): &(EntityId, &Entity)| entity.is(Flags::DEFINED) && table.class_of(id).is_none();
        let mut globals =
            table.entities(file).filter(|(_, entity)| entity.kind == Kind::Variable).filter(is_definition);
        let Some((id, state)) = globals.find_map(|(id, _)| Some((id, search.state_called_by(id, MAX_CALLS)?))) else {
            continue;
        };
        let exports = |(id, entity): (EntityId, &Entity)| {
            let is_declared =
                entity.kind == Kind::Function || (entity.kind == Kind::Variable && entity.owner != Slot::NONE);
            let is_local = program.shapes.owner(id).is_some_and(|owner| owner.is_in(table, file));
            entity.kind == Kind::Expansion
                || (is_declared && is_definition(&(id, entity)) && !is_local && program.providers.is_symbol(table, id))
        };
        let mut keepers = program.providers.sets[program.providers.of(state).set as usize].clone();
        keepers.extend(program.providers.owners[table.file_of(state) as usize].iter().copied());
        keepers.sort_unstable();
        found.push(Registration {
            at: Place { file, line: table.entity(id).line },
            object: Symbol::of(table, id),
            standalone: !table.entities(file).any(exports)
                && !table.graph.file(file).includes.iter().any(|inclusion| table.graph.file(inclusion.file).built),
            registry: Symbol::of(table, state),
            keepers,
        });
    }
    (found, search.consulted.into_iter().collect())
}

impl Search<'_> {
    fn state_called_by(&mut self, caller: EntityId, calls: u8) -> Option<EntityId> {
        let table = self.view.program.table;
        self.view.edges(caller, self.scratch).certain.iter().find_map(|edge| {
            let Certain::Entity(id, _) = edge.step else { return None };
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
        let (program, table) = (self.view.program, self.view.program.table);
        if let Some(&known) = self.known.get(&(function, calls)) {
            return known;
        }
        let mut bodies = program.providers.definitions(table, &program.shapes, function);
        bodies.push(function);
        let state = bodies.into_iter().find_map(|body| {
            self.consulted.insert(table.file_of(body));
            if table.entity(body).is(Flags::STATEFUL) { Some(body) } else { self.state_called_by(body, calls - 1) }
        });
        self.known.insert((function, calls), state);
        state
    }
}
