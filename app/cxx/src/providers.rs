//! Which units define each declared function, variable and generated class.

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::facts::{Flags, Kind, Slot};
use crate::graph::{FileId, Nature, Reach};
use crate::lookup::{Ids, Owner};
use crate::name::Name;
use crate::project::UnitId;
use crate::shapes::Shapes;
use crate::snapshot::digest;
use crate::table::{EntityId, Table};

pub(crate) type Units = SmallVec<[UnitId; 2]>;

/// The number of a set of units, any one of which supplies a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Supply {
    pub set: u32,
    /// The definition was seen, rather than guessed at.
    pub certain: bool,
}

impl Supply {
    pub fn exists(self) -> bool {
        self.set != 0
    }
}

pub(crate) struct Providers {
    /// The first is empty.
    pub sets: IndexSet<Units, FxBuildHasher>,
    supplies: Vec<Supply>,
    /// Out-of-line definitions by scope and name, sorted.
    definitions: Vec<(u64, EntityId)>,
    /// The units that compile each file as their own code.
    pub owners: Vec<Units>,
    /// The units that may define a name that is pasted together, by its stem or, for C functions, its first letters.
    pub pasted: FxHashMap<Name, Supply>,
    /// For each file, a digest of where its declarations are defined.
    pub definers: Vec<u64>,
}

fn merge(units: &mut Units, more: &[UnitId]) {
    for unit in more {
        if let Err(position) = units.binary_search(unit) {
            units.insert(position, *unit);
        }
    }
}

/// A scope and a name as one number. C has no scopes.
fn symbol(table: &Table, shapes: &Shapes, id: EntityId) -> Option<u64> {
    let entity = table.entity(id);
    let mut name = entity.name;
    let scope = match shapes.owner(id) {
        Some(Owner::Class(class)) => table.entity(class).key,
        Some(Owner::Namespace(namespace)) => {
            name = if name == Name::OPERATOR { entity.key } else { name };
            namespace
        }
        None if entity.owner != Slot::NONE => return None,
        None if entity.is(Flags::EXTERN_C) => Name::NONE,
        None => table.scope_path(id),
    };
    Some(u64::from(scope.0) << 32 | u64::from(name.0))
}

impl Providers {
    pub fn new(table: &Table, shapes: &Shapes) -> Self {
        let graph = table.graph;
        let mut owners = vec![Units::new(); graph.files.len()];
        let mut reach = Reach::new(graph);
        for unit in graph.units() {
            graph.own_files(unit, &mut reach);
            reach.files.iter().for_each(|&file| owners[file as usize].push(unit));
        }
        let files = || (0..graph.files.len() as FileId).into_par_iter();
        let mut definitions: Vec<_> = files()
            .flat_map_iter(|file| table.entities(file))
            .filter(|&(id, entity)| {
                matches!(entity.kind, Kind::Function | Kind::Variable)
                    && entity.is(Flags::DEFINED)
                    && table.class_of(id).is_none()
            })
            .filter_map(|(id, _)| Some((symbol(table, shapes, id)?, id)))
            .collect();
        definitions.par_sort_unstable_by(|a, b| {
            let order = |id: EntityId| (table.ranks[table.file_of(id) as usize], id);
            a.0.cmp(&b.0).then_with(|| order(a.1).cmp(&order(b.1)))
        });
        let mut providers = Providers {
            sets: std::iter::once(Units::new()).collect(),
            supplies: vec![Supply::default(); table.len()],
            definitions,
            owners,
            pasted: FxHashMap::default(),
            definers: Vec::new(),
        };
        let (by_stem, by_first_letters) = providers.by_key(table);
        let (supplied, definers): (Vec<_>, _) =
            files().map(|file| providers.supply_file(table, shapes, file, &by_stem)).collect();
        providers.definers = definers;
        let mut supplied_stems = Vec::new();
        for (id, units, certain) in supplied.into_iter().flatten() {
            let key = table.entity(id).key;
            supplied_stems.extend((certain && by_stem.get(&key) == Some(&units)).then_some(key));
            providers.supply(id, units, certain);
        }
        let stems = supplied_stems.into_iter().filter_map(|stem| Some((stem, by_stem.get(&stem)?.clone())));
        for (letters, units) in by_first_letters.into_iter().chain(stems) {
            let supply = providers.intern(units, false);
            providers.pasted.insert(letters, supply);
        }
        providers
    }

    pub fn intern(&mut self, units: Units, certain: bool) -> Supply {
        Supply { set: self.sets.insert_full(units).0 as u32, certain }
    }

    pub fn supply(&mut self, id: EntityId, units: Units, certain: bool) {
        self.supplies[id as usize] = self.intern(units, certain);
    }

    pub fn of(&self, id: EntityId) -> Supply {
        self.supplies[id as usize]
    }

    /// The units by the first argument of each macro that they expand, and by the first letters of their C functions.
    fn by_key(&self, table: &Table) -> (FxHashMap<Name, Units>, FxHashMap<Name, Units>) {
        let (mut by_stem, mut by_first_letters) = (FxHashMap::default(), FxHashMap::default());
        for (file, units) in self.owners.iter().enumerate() {
            if table.graph.files[file].nature == Nature::Source {
                for (_, entity) in table.entities(file as FileId).filter(|(_, entity)| entity.key != Name::NONE) {
                    match (entity.kind, entity.is(Flags::DEFINED)) {
                        // A macro given nothing but a name refers to a definition, rather than making one.
                        (Kind::Expansion, false) if entity.max_arguments > 1 => {
                            merge(by_stem.entry(entity.key).or_default(), units)
                        }
                        (Kind::Function, true) if entity.is(Flags::EXTERN_C) => {
                            merge(by_first_letters.entry(entity.key).or_default(), units)
                        }
                        _ => {}
                    }
                }
            }
        }
        (by_stem, by_first_letters)
    }

    /// The definitions that match a declaration, as closely as its parameters can tell.
    pub fn definitions(&self, table: &Table, shapes: &Shapes, id: EntityId) -> Ids {
        const MAX_OVERLOADS: usize = 1024;
        let declared = table.entity(id);
        let Some(key) = symbol(table, shapes, id) else { return Ids::new() };
        let start = self.definitions.partition_point(|&(other, _)| other < key);
        let same_name = self.definitions[start..].iter().take(MAX_OVERLOADS).take_while(|&&(other, _)| other == key);
        let reachable =
            |&other: &EntityId| !table.entity(other).is(Flags::INTERNAL) || table.file_of(other) == table.file_of(id);
        let mut found: Ids = same_name.map(|&(_, id)| id).filter(reachable).collect();
        for alike in [
            &(|other: EntityId| table.entity(other).max_arguments == declared.max_arguments)
                as &dyn Fn(EntityId) -> bool,
            &|other| table.entity(other).signature == declared.signature,
        ] {
            if found.iter().any(|&other| alike(other)) {
                found.retain(|other| alike(*other));
            }
        }
        found
    }

    /// Whether a definition is compiled once, into the units that own its file.
    pub fn is_symbol(&self, table: &Table, definition: EntityId) -> bool {
        !table.entity(definition).is(Flags::INTERNAL | Flags::INLINE)
            && !self.owners[table.file_of(definition) as usize].is_empty()
    }

    /// A declaration that nothing visibly defines is put down to a macro given its stem, or else to whichever units
    /// define the rest of its file.
    fn supply_file(
        &self,
        table: &Table,
        shapes: &Shapes,
        file: FileId,
        by_stem: &FxHashMap<Name, Units>,
    ) -> (Vec<(EntityId, Units, bool)>, u64) {
        let mut definers = Vec::new();
        let (mut supplied, mut undefined, mut neighbours) = (Vec::new(), Vec::new(), Units::new());
        for (id, entity) in table.entities(file) {
            if !matches!(entity.kind, Kind::Function | Kind::Variable)
                || entity.is(Flags::DEFINED | Flags::PURE | Flags::INTERNAL)
            {
                continue;
            }
            let definitions = self.definitions(table, shapes, id);
            let mut units = Units::new();
            let mut certain = true;
            for &definition in &definitions {
                let home = table.graph.file(table.graph.file(table.file_of(definition)).context);
                definers.push((table.locate(id).1, &*home.path, self.is_symbol(table, definition)));
                if self.is_symbol(table, definition) {
                    merge(&mut units, &self.owners[table.file_of(definition) as usize]);
                    // What is defined for one specialisation says nothing of the template's other uses.
                    certain &=
                        table.entity(definition).max_arguments == entity.max_arguments && !entity.is(Flags::TEMPLATE);
                } else {
                    certain = false;
                }
            }
            if !units.is_empty() {
                merge(&mut neighbours, &units);
                supplied.push((id, units, certain));
            } else if definitions.is_empty() {
                match by_stem.get(&entity.key).filter(|_| table.class_of(id).is_none()) {
                    Some(units) => supplied.push((id, units.clone(), true)),
                    None if entity.is(Flags::TEMPLATE) => {}
                    None => undefined.push(id),
                }
            }
        }
        if !neighbours.is_empty() && table.graph.file(file).nature == Nature::Header {
            supplied.extend(undefined.into_iter().map(|id| (id, neighbours.clone(), false)));
        }
        (supplied, digest(definers))
    }
}

pub(crate) fn add_unit(units: &mut Units, unit: UnitId) {
    merge(units, &[unit]);
}
