//! Every entity of every file under one numbering, and the declarations by name and scope.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::facts::{Entity, Facts, Flags, Form, Kind, Role, Slot, Use};
use crate::graph::{FileId, Graph, Nature};
use crate::name::Name;

pub(crate) type EntityId = u32;

/// The scopes of what is not looked up as C++ would: macros, records, and functions of an unknown namespace.
pub(crate) const MACROS: Name = Name::of(b"(macros)");
pub(crate) const RECORDS: Name = Name::of(b"(records)");
pub(crate) const ANYWHERE: Name = Name::of(b"(anywhere)");
/// The name under which each namespace lists the records that generate code in it.
pub(crate) const GENERATORS: Name = Name::of(b"(generators)");

const MAX_RECORD_ANCESTRY: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Entry {
    name: Name,
    member: bool,
    pub kind: Kind,
    pub scope: Name,
    pub id: EntityId,
    pub file: FileId,
}

/// The declarations of one name, each list sorted by scope, and within one with forward declarations last.
#[derive(Clone, Copy, Default)]
pub(crate) struct Declarations<'a> {
    pub free: &'a [Entry],
    pub members: &'a [Entry],
}

impl Declarations<'_> {
    pub fn is_empty(&self) -> bool {
        self.free.is_empty() && self.members.is_empty()
    }
}

pub(crate) fn in_scope(entries: &[Entry], scope: Name) -> impl Iterator<Item = &Entry> {
    entries[entries.partition_point(|entry| entry.scope < scope)..].iter().take_while(move |entry| entry.scope == scope)
}

fn by_name(sorted: &[Entry]) -> FxHashMap<Name, [u32; 3]> {
    let runs = || sorted.chunk_by(|a, b| a.name == b.name);
    let (mut by_name, mut start) = (FxHashMap::with_capacity_and_hasher(runs().count(), FxBuildHasher), 0);
    for run in runs() {
        let (middle, end) = (start + run.partition_point(|entry| !entry.member) as u32, start + run.len() as u32);
        by_name.insert(run[0].name, [start, middle, end]);
        start = end;
    }
    by_name
}

pub(crate) struct Table<'a> {
    pub graph: &'a Graph,
    first: Vec<EntityId>,
    file_of: Vec<FileId>,
    /// Each file's entities, which this spares two steps to reach.
    entities: Vec<&'a [Entity]>,
    /// See [`Graph::ranks`].
    pub ranks: Vec<u32>,
    entries: Vec<Entry>,
    /// Where a name's free entries start, where its members start, and where they end.
    by_name: FxHashMap<Name, [u32; 3]>,
    /// Each namespace's parent and own name.
    namespaces: FxHashMap<Name, (Name, Name)>,
    /// For each file, its `using namespace` directives: the scope that holds one, and the namespace that it names.
    pub usings: Vec<Vec<(Name, Name)>>,
}

impl<'a> Table<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let (mut first, mut file_of, mut namespaces) = (Vec::new(), Vec::new(), FxHashMap::default());
        for (id, file) in graph.files.iter().enumerate() {
            first.push(file_of.len() as EntityId);
            file_of.resize(file_of.len() + file.facts.entities.len(), id as FileId);
            let scopes = &file.facts.scopes;
            for scope in scopes.iter().skip(1).filter(|scope| scope.class().is_none()) {
                namespaces.entry(scope.path).or_insert((scopes[scope.parent as usize].path, scope.name));
            }
        }
        first.push(file_of.len() as EntityId);
        let mut table = Table {
            graph,
            first,
            file_of,
            entities: graph.files.iter().map(|file| &file.facts.entities[..]).collect(),
            entries: Vec::new(),
            by_name: FxHashMap::default(),
            namespaces,
            usings: Vec::new(),
            ranks: graph.ranks(),
        };
        let ranks = &table.ranks;
        let records = table.records();
        let files = 0..graph.files.len() as FileId;
        let mut entries = Vec::with_capacity(table.len());
        files.clone().for_each(|file| table.add_entries(file, &records, &mut entries));
        entries.par_sort_unstable_by_key(|entry| {
            (entry.name, entry.member, entry.scope, entry.kind == Kind::Forward, ranks[entry.file as usize], entry.id)
        });
        (table.by_name, table.usings) =
            rayon::join(|| by_name(&entries), || files.into_par_iter().map(|file| table.usings_of(file)).collect());
        table.entries = entries;
        table
    }

    pub fn len(&self) -> usize {
        self.file_of.len()
    }

    /// A value for each entity. Touching that much new memory is slow enough to be worth every core.
    pub fn filled<T: Clone + Send>(&self, value: T) -> Vec<T> {
        rayon::iter::repeat_n(value, self.len()).collect()
    }

    pub fn ids(&self, file: FileId) -> Range<EntityId> {
        self.first[file as usize]..self.first[file as usize + 1]
    }

    pub fn file_of(&self, id: EntityId) -> FileId {
        self.file_of[id as usize]
    }

    /// The facts that hold an entity, and its position in them.
    pub fn locate(&self, id: EntityId) -> (&'a Facts, usize) {
        let file = self.file_of(id);
        (&self.graph.file(file).facts, (id - self.first[file as usize]) as usize)
    }

    #[inline]
    pub fn entity(&self, id: EntityId) -> &'a Entity {
        let file = self.file_of(id) as usize;
        &self.entities[file][(id - self.first[file]) as usize]
    }

    pub fn uses(&self, id: EntityId) -> &'a [Use] {
        let (facts, index) = self.locate(id);
        facts.uses_of(index)
    }

    pub fn entities(&self, file: FileId) -> impl Iterator<Item = (EntityId, &'a Entity)> + use<'a> {
        self.ids(file).zip(&self.graph.file(file).facts.entities)
    }

    pub fn scope_path(&self, id: EntityId) -> Name {
        let (facts, index) = self.locate(id);
        facts.scopes[facts.entities[index].scope as usize].path
    }

    /// The class whose body declares an entity.
    pub fn class_of(&self, id: EntityId) -> Option<EntityId> {
        let (facts, index) = self.locate(id);
        let class = facts.scopes[facts.entities[index].scope as usize].class()?;
        Some(id - index as EntityId + class as EntityId)
    }

    /// The record that a generated entity comes from, which it follows closely.
    pub fn record_of(&self, id: EntityId) -> EntityId {
        (0..=id).rev().find(|&earlier| self.entity(earlier).kind == Kind::Record).unwrap_or(id)
    }

    #[inline]
    pub fn named(&self, name: Name) -> Declarations<'_> {
        self.by_name.get(&name).map_or_else(Declarations::default, |&[start, middle, end]| Declarations {
            free: &self.entries[start as usize..middle as usize],
            members: &self.entries[middle as usize..end as usize],
        })
    }

    /// The classes that a forward declaration can stand for.
    pub fn completions(&self, id: EntityId) -> impl Iterator<Item = &Entry> {
        let named = self.named(self.entity(id).name);
        let entries = if self.class_of(id).is_some() { named.members } else { named.free };
        let is_class =
            |entry: &&Entry| matches!(entry.kind, Kind::Class | Kind::GeneratedClass | Kind::GeneratedInterface);
        in_scope(entries, self.scope_path(id)).take_while(|entry| entry.kind != Kind::Forward).filter(is_class)
    }

    /// The classes and functions that TableGen writes.
    pub fn generated(&self) -> impl Iterator<Item = &Entry> {
        let kinds = [Kind::GeneratedClass, Kind::GeneratedInterface, Kind::GeneratedFunction];
        self.entries.iter().filter(move |entry| kinds.contains(&entry.kind))
    }

    /// The path and own name of each.
    pub fn namespaces(&self) -> impl Iterator<Item = (Name, Name)> {
        self.namespaces.iter().map(|(&path, &(_, name))| (path, name))
    }

    pub fn is_namespace(&self, path: Name) -> bool {
        self.namespaces.contains_key(&path)
    }

    /// A namespace, and those around it out to the global one.
    pub fn outwards(&self, namespace: Name) -> impl Iterator<Item = Name> {
        let parent =
            |path: &Name| (*path != Name::NONE).then(|| self.namespaces.get(path).map_or(Name::NONE, |it| it.0));
        // The bound guards against a cycle of colliding hashes.
        std::iter::successors(Some(namespace), parent).take(128)
    }

    fn records(&self) -> FxHashMap<Name, EntityId> {
        let files =
            (0..self.graph.files.len() as FileId).filter(|&file| self.graph.file(file).nature == Nature::TableGen);
        let mut files: Vec<FileId> = files.collect();
        files.sort_unstable_by_key(|&file| self.ranks[file as usize]);
        let records =
            files.into_iter().flat_map(|file| self.entities(file)).filter(|(_, entity)| entity.kind == Kind::Record);
        records.map(|(id, entity)| (entity.name, id)).collect()
    }

    /// A record's own namespace, or else that of its parent's first argument, such as a dialect, or of its parent.
    fn record_namespace(&self, record: EntityId, records: &FxHashMap<Name, EntityId>) -> Option<Name> {
        let mut pending = vec![record];
        for _ in 0..MAX_RECORD_ANCESTRY {
            let id = pending.pop()?;
            if self.entity(id).scope != 0 {
                return Some(self.scope_path(id));
            }
            let bases = self.uses(id).iter().filter(|used| used.role == Role::BASE).take(2);
            pending.extend(bases.filter_map(|used| records.get(&used.name)));
        }
        None
    }

    fn add_entries(&self, file: FileId, records: &FxHashMap<Name, EntityId>, entries: &mut Vec<Entry>) {
        let scopes = &self.graph.file(file).facts.scopes;
        for (id, entity) in self.entities(file) {
            let lexical = scopes[entity.scope as usize];
            let mut add =
                |name, member, scope| entries.push(Entry { name, member, kind: entity.kind, scope, id, file });
            match entity.kind {
                // A macro that is followed by a body defines a function, named by one of its first arguments.
                Kind::Expansion if entity.is(Flags::DEFINED) && self.graph.file(file).nature == Nature::Header => {
                    self.uses(id).iter().skip(1).take(2).for_each(|used| add(used.name, false, ANYWHERE));
                }
                Kind::UsingNamespace | Kind::Expansion => {}
                _ if entity.owner != Slot::NONE => {}
                Kind::Macro => add(entity.name, false, MACROS),
                Kind::Record => {
                    add(entity.name, false, RECORDS);
                    if entity.scope != 0 {
                        add(GENERATORS, false, lexical.path);
                    }
                }
                Kind::GeneratedClass | Kind::GeneratedInterface | Kind::GeneratedFunction => {
                    match self.record_namespace(self.record_of(id), records).filter(|_| entity.key == Name::NONE) {
                        Some(namespace) => add(entity.name, false, namespace),
                        None if entity.kind == Kind::GeneratedFunction => add(entity.name, false, ANYWHERE),
                        None => {}
                    }
                }
                _ => add(entity.name, lexical.class().is_some(), lexical.path),
            }
        }
    }

    fn usings_of(&self, file: FileId) -> Vec<(Name, Name)> {
        const MAX_DIRECTIVES: usize = 64;
        let mut usings: Vec<(Name, Name)> = Vec::new();
        for (id, _) in self.entities(file).filter(|(_, entity)| entity.kind == Kind::UsingNamespace) {
            let (holder, parts) = (self.scope_path(id), self.uses(id));
            let absolute = parts.first().is_some_and(|first| first.form == Form::Qualified);
            let starts =
                self.outwards(if absolute { Name::NONE } else { holder }).chain(usings.iter().map(|using| using.1));
            let named = starts.map(|start| parts.iter().fold(start, |path, part| path.nest(part.name)));
            // Which namespaces the file can see is not known yet, so each that the name could mean is taken.
            for using in named.filter(|&path| self.is_namespace(path)).map(|path| (holder, path)).collect::<Vec<_>>() {
                if usings.len() < MAX_DIRECTIVES && !usings.contains(&using) {
                    usings.push(using);
                }
            }
        }
        usings
    }
}
