//! Name lookup within one file: from a use to the declarations that it can mean.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::facts::{Entity, Form, Kind, Role, Slot, Use};
use crate::graph::{FileId, Reach};
use crate::name::Name;
use crate::shapes::Shapes;
use crate::table::{Declarations, EntityId, Entry, Table, in_scope};

/// Bounds on a search through bases and aliases, which hostile code can make circular.
const MAX_BASES: usize = 48;
const MAX_ALIASES: usize = 8;
/// Only so many visible declarations of one name are looked at.
const MAX_CANDIDATES: usize = 256;

pub(crate) type Ids = SmallVec<[EntityId; 4]>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Found {
    pub entities: Ids,
    pub namespaces: SmallVec<[Name; 2]>,
    /// The generated class that the name was looked for in.
    pub generated: Option<EntityId>,
    /// A base that we cannot see into might have declared the name first.
    pub doubtful: bool,
    /// For an inherited member, the class that names the member's own as a base. For any other member, its own.
    pub heir: EntityId,
}

/// The scopes around a piece of code, innermost first.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Surroundings {
    pub classes: Ids,
    namespace: Name,
}

pub(crate) struct Resolver<'a> {
    pub table: &'a Table<'a>,
    /// Absent while the shapes themselves are worked out. Bases and types are then not followed.
    shapes: Option<&'a Shapes>,
    visible: &'a Reach,
    usings: Vec<(Name, Name)>,
    pub around: Surroundings,
    /// Answers that hold in these surroundings, by name and by whether it is used as a qualifier.
    memo: FxHashMap<(Name, bool), Found>,
    /// What each use of the current entity was found to mean, so far.
    pub found: Vec<Found>,
    /// The declarations of each use's name.
    pub named: Vec<Declarations<'a>>,
}

impl<'a> Resolver<'a> {
    pub fn new(table: &'a Table<'a>, shapes: Option<&'a Shapes>, file: FileId, visible: &'a mut Reach) -> Self {
        visible.fill_all(table.graph, [file, table.graph.file(file).context]);
        let mut usings: Vec<_> = visible.files.iter().flat_map(|&file| &table.usings[file as usize]).copied().collect();
        usings.sort_unstable();
        usings.dedup();
        let (around, memo, found, named) = Default::default();
        Resolver { table, shapes, visible, usings, around, memo, found, named }
    }

    fn surroundings(&self, id: EntityId) -> Surroundings {
        let classes: Ids =
            std::iter::successors(self.table.class_of(id), |&class| self.table.class_of(class)).collect();
        Surroundings { namespace: self.table.scope_path(classes.last().copied().unwrap_or(id)), classes }
    }

    fn move_to(&mut self, around: Surroundings) {
        if around != self.around {
            self.around = around;
            self.memo.clear();
        }
    }

    /// Resolves the first `count` uses of an entity into [`Resolver::found`].
    pub fn resolve(&mut self, id: EntityId, count: usize) {
        let entity = self.table.entity(id);
        let owner = self.shapes.and_then(|shapes| shapes.owner(id));
        self.move_to(match owner {
            Some(Owner::Class(class)) => {
                let mut around = self.surroundings(class);
                around.classes.insert(0, class);
                around
            }
            Some(Owner::Namespace(namespace)) => Surroundings { classes: Ids::new(), namespace },
            None => self.surroundings(id),
        });
        self.found.clear();
        let (table, uses) = (self.table, self.table.uses(id).iter().take(count));
        // Most of these miss the processor's cache, and in a loop of their own the waits overlap.
        self.named.clear();
        self.named.extend(uses.clone().map(|used| table.named(used.name)));
        for (index, used) in uses.enumerate() {
            let found = self.find(used, self.named[index], entity);
            self.found.push(found);
        }
    }

    pub fn at(&self, slot: Slot) -> Option<&Found> {
        self.found.get(slot.index()?)
    }

    pub fn sees(&self, file: FileId) -> bool {
        self.visible.contains(file)
    }

    pub fn visible<'e>(&self, entries: impl IntoIterator<Item = &'e Entry>) -> impl Iterator<Item = EntityId> {
        entries.into_iter().filter(|entry| self.visible.contains(entry.file)).map(|entry| entry.id).take(MAX_CANDIDATES)
    }

    fn find(&mut self, used: &Use, named: Declarations, entity: &Entity) -> Found {
        let mut found = Found::default();
        let qualifies = used.role == Role::MENTION || entity.kind == Kind::Alias;
        match used.form {
            Form::Plain if entity.kind == Kind::Record => {}
            Form::Plain => {
                if let Some(known) = self.memo.get(&(used.name, qualifies)) {
                    return known.clone();
                }
                found = self.unqualified(used.name, named, qualifies);
                self.memo.insert((used.name, qualifies), found.clone());
            }
            Form::Qualified if used.on == Slot::SPECIAL => {
                self.in_namespace(Name::NONE, used.name, named, qualifies, &mut found);
            }
            Form::Qualified => {
                let Some(left) = self.at(used.on) else { return found };
                if let Some(class) = self.class_named(left, false) {
                    self.in_class(class, named, &mut found);
                }
                // A namespace in which the name is seen to be declared hides those further out.
                for &namespace in &left.namespaces {
                    if found.entities.is_empty() {
                        self.in_namespace(namespace, used.name, named, qualifies, &mut found);
                    }
                }
            }
            Form::Dot | Form::Arrow => {
                let class = match used.on {
                    Slot::SPECIAL => self.around.classes.first().copied(),
                    slot => self.at(slot).and_then(|left| self.class_named(left, used.form == Form::Arrow)),
                };
                if let Some(class) = class {
                    self.in_class(class, named, &mut found);
                }
            }
            Form::Record => {
                found.entities.extend(self.visible(in_scope(named.free, crate::table::RECORDS)));
            }
            Form::Pasted | Form::Ending => {}
        }
        found
    }

    fn unqualified(&self, name: Name, named: Declarations, qualifies: bool) -> Found {
        let mut found = Found::default();
        for &class in &self.around.classes {
            self.in_class(class, named, &mut found);
            if !found.entities.is_empty() {
                return found;
            }
        }
        found.generated = None;
        if qualifies || !named.free.is_empty() {
            for namespace in self.table.outwards(self.around.namespace) {
                self.in_namespace(namespace, name, named, qualifies, &mut found);
                if !found.entities.is_empty() {
                    break;
                }
            }
        }
        found
    }

    fn in_namespace(&self, namespace: Name, name: Name, named: Declarations, qualifies: bool, found: &mut Found) {
        let first = self.usings.partition_point(|using| using.0 < namespace);
        let used = self.usings[first..].iter().take_while(|using| using.0 == namespace).map(|using| using.1);
        for scope in std::iter::once(namespace).chain(used) {
            let before = found.entities.len();
            for entry in in_scope(named.free, scope) {
                let full =
                    found.entities.len() >= if entry.kind == Kind::Forward { before + 1 } else { MAX_CANDIDATES };
                if full {
                    break;
                }
                if self.visible.contains(entry.file) {
                    found.entities.push(entry.id);
                    let shapes = self.shapes.filter(|_| qualifies && entry.kind == Kind::Alias);
                    found.namespaces.extend(shapes.and_then(|shapes| shapes.namespace(entry.id)));
                }
            }
            let inner = scope.nest(name);
            if qualifies
                && found.namespaces.len() < 8
                && self.table.is_namespace(inner)
                && !found.namespaces.contains(&inner)
            {
                found.namespaces.push(inner);
            }
        }
    }

    /// The members of a class itself, without those of its bases.
    pub fn own_members(&self, class: EntityId, name: Name) -> impl Iterator<Item = EntityId> {
        self.visible(in_scope(self.table.named(name).members, self.table.entity(class).key))
    }

    fn in_class(&self, class: EntityId, named: Declarations, found: &mut Found) {
        let mut classes: SmallVec<[(EntityId, EntityId); 8]> = smallvec::smallvec![(class, class)];
        for next in 0..MAX_BASES {
            let Some(&(class, heir)) = classes.get(next) else { return };
            let entity = self.table.entity(class);
            if entity.kind != Kind::Class {
                found.generated = found.generated.or(Some(class));
                found.doubtful = true;
                continue;
            }
            found.entities.extend(self.visible(in_scope(named.members, entity.key)));
            if !found.entities.is_empty() {
                (found.doubtful, found.heir) = (false, heir);
                return;
            }
            for base in self.shapes.map_or(&[][..], |shapes| shapes.bases(class)).iter().take(MAX_BASES) {
                match base.and_then(|base| self.class_behind(base, false)) {
                    Some(base) => classes.push((base, class)),
                    None => found.doubtful = true,
                }
            }
        }
    }

    /// The class that a name stands for, or that the function or variable of that name gives.
    pub fn class_named(&self, found: &Found, arrow: bool) -> Option<EntityId> {
        if let Some(&class) = found.entities.iter().find(|&&id| self.table.entity(id).kind == Kind::Class) {
            return Some(class);
        }
        let mut classes = found.entities.iter().take(4).filter_map(|&id| self.class_behind(id, arrow));
        let first = classes.next()?;
        classes.all(|other| other == first).then_some(first)
    }

    pub fn class_behind(&self, mut id: EntityId, mut arrow: bool) -> Option<EntityId> {
        for _ in 0..MAX_ALIASES {
            let entity = self.table.entity(id);
            match entity.kind {
                Kind::Class | Kind::GeneratedClass | Kind::GeneratedInterface => return Some(id),
                Kind::Forward => return self.visible(self.table.completions(id)).next(),
                _ => id = self.shapes?.type_of(id, arrow)?,
            }
            // A declaration that has given its pointee has used the arrow up.
            arrow &= entity.ty.arrow == entity.ty.dot;
        }
        None
    }
}

/// What the qualifier of an out-of-line definition names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Owner {
    Class(EntityId),
    Namespace(Name),
}

impl Owner {
    /// Whether it is a class that `file` declares.
    pub fn is_in(self, table: &Table, file: FileId) -> bool {
        matches!(self, Owner::Class(class) if table.file_of(class) == file)
    }
}
