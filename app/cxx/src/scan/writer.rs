//! Appends entities and their uses to a file's facts.

use rustc_hash::FxHashMap;

use crate::facts::{Entity, Facts, Flags, Form, Guard, Kind, Role, Scope, Slot, Type, Use};
use crate::name::Name;

const RECENT_SLOTS: usize = 1024;

pub(super) struct Writer {
    pub facts: Facts,
    /// The current entity has called a parameter of its template.
    pub constructs_parameter: bool,
    first_use: usize,
    line: u32,
    /// Where uses were last written, by hash. Missing a repeat costs only space.
    recent: Vec<u32>,
    /// Each is stamped with its entity's number, which spares clearing the table.
    locals: FxHashMap<Name, (usize, Type)>,
}

impl Writer {
    pub fn new(mut facts: Facts) -> Self {
        facts.scopes.push(Scope::FILE);
        Writer {
            facts,
            constructs_parameter: false,
            first_use: 0,
            line: 0,
            recent: vec![0; RECENT_SLOTS],
            locals: FxHashMap::default(),
        }
    }

    /// Starts an entity. The uses written from now on are its own, until [`Writer::finish`] files it.
    pub fn begin(&mut self, kind: Kind, name: Name, scope: u32, line: u32) -> Entity {
        (self.first_use, self.line) = (self.facts.uses.len(), line);
        Entity {
            name,
            key: Name::NONE,
            scope,
            line,
            first_use: self.first_use as u32,
            ty: Type::UNKNOWN,
            owner: Slot::NONE,
            flags: Flags::empty(),
            kind,
            min_arguments: 0,
            max_arguments: 0,
            signature: 0,
        }
    }

    pub fn finish(&mut self, mut entity: Entity) {
        entity.flags.set(Flags::FACTORY, std::mem::take(&mut self.constructs_parameter));
        self.facts.entities.push(entity);
    }

    pub fn open_scope(&mut self, parent: u32, name: Name, class: u32) -> u32 {
        let path = self.facts.scopes[parent as usize].path.nest(name);
        self.facts.scopes.push(Scope { path, name, parent, class });
        self.facts.scopes.len() as u32 - 1
    }

    pub fn add(&mut self, name: Name, form: Form, on: Slot, role: Role, guard: Guard, line: u32) -> Slot {
        let line = u16::try_from(line.saturating_sub(self.line)).unwrap_or(u16::MAX);
        let new = Use { name, on, guard, line, form, role };
        let hash = name.0.wrapping_add(u32::from(on.0) * 31 + u32::from(bytemuck::cast::<Role, u8>(role)) * 7);
        let recent = &mut self.recent[hash as usize % RECENT_SLOTS];
        let repeats = |old: &Use| {
            (old.name, old.on, old.form, old.role) == (name, on, form, role)
                && (old.guard == guard || old.guard == Guard::ALWAYS)
        };
        if (*recent as usize) < self.first_use || !self.facts.uses.get(*recent as usize).is_some_and(repeats) {
            *recent = self.facts.uses.len() as u32;
            self.facts.uses.push(new);
        }
        Slot::at(*recent as usize - self.first_use)
    }

    /// Writes an earlier use again in another role.
    pub fn add_as(&mut self, slot: Slot, role: Role) {
        if let Some(old) = slot.index().map(|index| self.facts.uses[self.first_use + index]) {
            self.add(old.name, old.form, old.on, role, old.guard, self.line + u32::from(old.line));
        }
    }

    pub fn name_at(&self, slot: Slot) -> Option<Name> {
        Some(self.facts.uses.get(self.first_use + slot.index()?)?.name)
    }

    pub fn declare_local(&mut self, name: Name, ty: Type) {
        self.locals.insert(name, (self.facts.entities.len(), ty));
    }

    pub fn local(&self, name: Name) -> Option<Type> {
        self.locals.get(&name).filter(|(stamp, _)| *stamp == self.facts.entities.len()).map(|&(_, ty)| ty)
    }
}
