//! Which units define each declared function, variable and generated class.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::digests::digest;
use crate::facts::{Entity, Flags, Form, Kind, Slot};
use crate::graph::{FileId, Nature, Reach};
use crate::lookup::{Ids, Owner};
use crate::name::Name;
use crate::pasting::{self, Expanders};
use crate::project::UnitId;
use crate::shapes::Shapes;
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
    /// The units that may define a name that is pasted together, by its stem or its first or last letters, and those that define
    /// an undeclared one, by the whole of it.
    pub pasted: FxHashMap<Name, Supply>,
    /// For each file, a digest of where its declarations are defined.
    pub definers: Vec<u64>,
    undeclared: FixedBitSet,
    undefined: FixedBitSet,
}

fn merge(units: &mut Units, more: &[UnitId]) {
    for unit in more {
        if let Err(position) = units.binary_search(unit) {
            units.insert(position, *unit);
        }
    }
}

/// A scope and a name as one number. C has no scopes, and an instantiation may stand in any around its template.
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
        None => entity.instantiated().unwrap_or_else(|| table.scope_path(id)),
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
            supplies: table.filled(Supply::default()),
            definitions,
            owners,
            pasted: FxHashMap::default(),
            definers: Vec::new(),
            undeclared: FixedBitSet::with_capacity(table.len()),
            undefined: FixedBitSet::with_capacity(table.len()),
        };
        let expanders = Expanders::new(table);
        let supplied: Vec<Supplied> =
            files().map(|file| providers.supply_file(table, shapes, file, &expanders)).collect();
        providers.undeclared.extend(providers.definitions.iter().map(|&(_, id)| id as usize));
        let mut pasted: FxHashMap<Name, (Units, bool)> = FxHashMap::default();
        let fragments = pasting::fragments(table);
        let could_be_pasted = |entity: &Entity| {
            entity.kind == Kind::Function && entity.owner == Slot::NONE && fragments.contains(&entity.key)
        };
        // The definitions that follow a declaration, and so are unlikely to be what a macro declares.
        let mut announced = FixedBitSet::with_capacity(table.len());
        for (declarer, file) in graph.ids().zip(supplied) {
            providers.definers.push(file.digest);
            providers.undefined.extend(file.undefined.into_iter().map(|id| id as usize));
            for id in file.declared {
                providers.undeclared.remove(id as usize);
                if could_be_pasted(table.entity(id)) && graph.sees(table.file_of(id), declarer) {
                    announced.insert(id as usize);
                }
            }
            file.stems.into_iter().for_each(|(stem, units)| merge(&mut pasted.entry(stem).or_default().0, &units));
            file.supplies.into_iter().for_each(|(id, units, certain)| providers.supply(id, units, certain));
        }
        for (_, id) in providers.definitions.clone() {
            let (entity, owners) = (table.entity(id), &providers.owners[table.file_of(id) as usize]);
            let is_free = providers.is_symbol(table, id) && entity.owner == Slot::NONE && entity.name != MAIN;
            let is_undeclared = is_free && providers.is_undeclared(id);
            let is_pasted = is_free && could_be_pasted(entity);
            if is_pasted && (!announced.contains(id as usize) || entity.is(Flags::EXTERN_C)) {
                merge(&mut pasted.entry(entity.key).or_default().0, owners);
            }
            let ending = if is_free { table.uses(id) } else { &[] }.iter().find(|used| used.form == Form::Ending);
            if let Some(ending) = ending.filter(|ending| fragments.contains(&ending.name)) {
                merge(&mut pasted.entry(ending.name).or_default().0, owners);
            }
            if is_undeclared {
                let (units, certain) = pasted.entry(entity.name).or_default();
                merge(units, owners);
                *certain |= is_pasted && entity.is(Flags::DISTINCTIVE);
            }
            providers.undeclared.set(id as usize, is_undeclared);
        }
        for (key, (units, certain)) in pasted {
            let supply = providers.intern(units, certain);
            providers.pasted.insert(key, supply);
        }
        providers
    }

    /// Whether it defines a symbol, outside any class, that no file visibly declares.
    pub fn is_undeclared(&self, id: EntityId) -> bool {
        self.undeclared.contains(id as usize)
    }

    /// Whether it declares a function or variable that no file visibly defines.
    pub fn is_undefined(&self, id: EntityId) -> bool {
        self.undefined.contains(id as usize)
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
    fn supply_file(&self, table: &Table, shapes: &Shapes, file: FileId, expanders: &Expanders) -> Supplied {
        let (mut out, mut definers, mut neighbours) = (Supplied::default(), Vec::new(), Units::new());
        let is_header = table.graph.file(file).nature == Nature::Header;
        let expanding = |id: EntityId, word: Name, with_more: bool| {
            let mut units = Units::new();
            if table.class_of(id).is_none() {
                expanders.of(word, with_more, file).for_each(|source| merge(&mut units, &self.owners[source as usize]));
            }
            units
        };
        for (id, entity) in table.entities(file) {
            if entity.kind == Kind::Expansion && is_header && !entity.is(Flags::DEFINED) {
                out.supplies.push((id, expanding(id, entity.key, entity.max_arguments > 1), false));
            }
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
                    let defined = table.entity(definition);
                    let is_other_instance = entity.instantiated().is_some() && defined.signature != entity.signature;
                    // What is defined for one specialisation says nothing of the template's other uses.
                    certain &= defined.max_arguments == entity.max_arguments
                        && !entity.is(Flags::TEMPLATE)
                        && !is_other_instance;
                } else {
                    certain = false;
                }
            }
            if !units.is_empty() {
                merge(&mut neighbours, &units);
                out.supplies.push((id, units, certain));
            } else if definitions.is_empty() {
                // A macro given nothing but a stem refers to a definition, rather than making one.
                let (units, by_name) = (expanding(id, entity.key, true), expanding(id, entity.name, false));
                if !units.is_empty() {
                    out.stems.push((entity.key, units.clone()));
                    out.supplies.push((id, units, true));
                } else if !by_name.is_empty() {
                    out.supplies.push((id, by_name, false));
                } else if !entity.is(Flags::TEMPLATE) {
                    out.undefined.push(id);
                }
            }
            out.declared.extend(definitions);
        }
        if !neighbours.is_empty() && is_header {
            out.supplies.extend(out.undefined.iter().map(|&id| (id, neighbours.clone(), false)));
        }
        Supplied { digest: digest(definers), ..out }
    }
}

/// What one file's declarations come to.
#[derive(Default)]
struct Supplied {
    /// Each with its units, and whether they are certain.
    supplies: Vec<(EntityId, Units, bool)>,
    /// The definitions that they match.
    declared: Vec<EntityId>,
    /// Those that match none.
    undefined: Vec<EntityId>,
    /// The stems of those that a macro defines.
    stems: Vec<(Name, Units)>,
    digest: u64,
}

const MAIN: Name = Name::of(b"main");

pub(crate) fn add_unit(units: &mut Units, unit: UnitId) {
    merge(units, &[unit]);
}
