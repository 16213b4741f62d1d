//! What using each entity of a file entails, in two strengths.
//!
//! *Possible* edges cover every way in which the compiler might read a use, so that no needed link looks unused.
//! *Certain* edges exist only where one reading is left and the code is surely compiled, so that no link looks missing
//! without being so.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::facts::{Entity, Flags, Form, Kind, Role, Slot, Use};
use crate::graph::{FileId, Nature, Reach};
use crate::lookup::{Found, Ids, Owner, Resolver};
use crate::name::Name;
use crate::program::Program;
use crate::table::{Declarations, EntityId, GENERATORS, MACROS, in_scope};

/// An entity, and for a class whether objects of it may be made or destroyed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node(pub u32);

impl Node {
    pub fn new(id: EntityId, by_value: bool) -> Node {
        Node(id << 1 | u32::from(by_value))
    }

    pub fn id(self) -> EntityId {
        self.0 >> 1
    }

    pub fn by_value(self) -> bool {
        self.0 & 1 == 1
    }
}

/// What an entity possibly entails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Possible(Node),
    /// Taken by value if the entity that holds the edge was: from an alias to its class, or a class to its base.
    Alike(EntityId),
    /// Possible once objects of the class that holds the edge are made.
    WhenMade(EntityId),
    /// From a forward declaration to the classes that it can stand for.
    Completions(EntityId),
    /// A name that can be looked up only in the unit that ends up with the code: among the members of every class
    /// that it handles, and among all that it sees outside classes.
    Loose(Name),
    /// The same, where it follows `.` or `->`.
    LooseMember(Name),
    /// A key of [`Providers::pasted`](crate::providers::Providers::pasted).
    Pasted(Name),
}

/// What an entity certainly entails, if this branch of the file's `#if`s is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Certain {
    Entity(EntityId, Slot),
    /// A call of a function that only a macro declares.
    Undeclared(Name, Slot),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge<T> {
    pub step: T,
    pub line: u32,
}

/// The edges of one file. Each kind has a table of its own, since no search reads them all.
#[derive(Default)]
pub(crate) struct Edges {
    /// For each entity, in the three tables.
    starts: Vec<[u32; 3]>,
    possible: Vec<Edge<Step>>,
    certain: Vec<Edge<Certain>>,
    members: Vec<(EntityId, Name)>,
    /// The entities that take effect in any source that includes the file.
    pub roots: Vec<EntityId>,
}

/// The edges of one entity.
pub(crate) struct Outgoing<'a> {
    pub possible: &'a [Edge<Step>],
    pub certain: &'a [Edge<Certain>],
    /// Each is possible once its name is loose.
    pub members: &'a [(EntityId, Name)],
}

/// Appends edges to a table, and leaves out most that the current entity has already. Missing one costs only space.
struct Recent<T> {
    table: Vec<Edge<T>>,
    /// Where the current entity's edges start.
    first: usize,
    /// Where edges were last written, by hash.
    positions: [u32; 256],
}

impl<T: Copy + Eq + Hash> Recent<T> {
    fn new(capacity: usize) -> Self {
        Recent { table: Vec::with_capacity(capacity), first: 0, positions: [0; 256] }
    }

    #[inline]
    fn add(&mut self, step: T, line: u32) {
        let position = &mut self.positions[usize::from(FxBuildHasher.hash_one(step) as u8)];
        if (*position as usize) < self.first || self.table.get(*position as usize).is_none_or(|old| old.step != step) {
            *position = self.table.len() as u32;
            self.table.push(Edge { step, line });
        }
    }
}

impl Edges {
    pub fn new(program: &Program, file: FileId, reach: &mut Reach) -> Edges {
        let table = program.table;
        let ids = table.ids(file);
        if ids.is_empty() {
            return Edges::default();
        }
        let mut members: Vec<_> = ids.clone().filter_map(|id| Some((table.class_of(id)?, id))).collect();
        members.sort_unstable();
        let resolver = Resolver::new(table, Some(&program.shapes), file, reach);
        let uses = table.graph.file(file).facts.uses.len();
        let mut linker = Linker {
            program,
            resolver,
            members,
            out: Edges { starts: Vec::with_capacity(ids.len() + 1), ..Edges::default() },
            possible: Recent::new(uses + uses / 2),
            certain: Recent::new(uses / 2),
            undeclared: FxHashSet::default(),
            line: 0,
            id: 0,
            branch: Slot::NONE,
        };
        let is_header = table.graph.file(file).nature == Nature::Header;
        for (id, entity) in table.entities(file) {
            linker.begin();
            linker.entity(id, entity);
            let initialised = entity.kind == Kind::Variable
                && entity.is(Flags::DEFINED)
                && !entity.is(Flags::TEMPLATE)
                && !entity.flags.contains(Flags::INLINE | Flags::CONST)
                && table.class_of(id).is_none();
            if is_header
                && (initialised
                    || entity.is(Flags::KEPT)
                    || (entity.kind == Kind::Expansion && program.providers.of(id).exists())
                    || table.uses(id).iter().any(|used| used.form == Form::Pasted))
            {
                linker.out.roots.push(id);
            }
        }
        linker.begin();
        Edges { possible: linker.possible.table.to_vec(), certain: linker.certain.table.to_vec(), ..linker.out }
    }

    /// The edges of the entity at `index` of the file.
    #[inline]
    pub fn of(&self, index: usize) -> Outgoing<'_> {
        let range = |table: usize| self.starts[index][table] as usize..self.starts[index + 1][table] as usize;
        Outgoing {
            possible: &self.possible[range(0)],
            certain: &self.certain[range(1)],
            members: &self.members[range(2)],
        }
    }
}

pub(crate) struct Linker<'a> {
    pub program: &'a Program<'a>,
    pub resolver: Resolver<'a>,
    /// Each class of the file with each of its members, sorted.
    members: Vec<(EntityId, EntityId)>,
    out: Edges,
    possible: Recent<Step>,
    certain: Recent<Certain>,
    /// The search reports each of these edges, so they must never be repeated.
    undeclared: FxHashSet<(EntityId, Name, Slot)>,
    id: EntityId,
    line: u32,
    branch: Slot,
}

impl Linker<'_> {
    pub fn add_certain(&mut self, id: EntityId) {
        self.certain.add(Certain::Entity(id, self.branch), self.line);
    }

    pub fn add_undeclared(&mut self, name: Name) {
        if self.undeclared.insert((self.id, name, self.branch)) {
            self.certain.add(Certain::Undeclared(name, self.branch), self.line);
        }
    }

    #[inline]
    fn add(&mut self, step: Step) {
        self.possible.add(step, self.line);
    }

    /// Ends one entity's edges and begins the next one's.
    fn begin(&mut self) {
        (self.possible.first, self.certain.first) = (self.possible.table.len(), self.certain.table.len());
        self.out.starts.push([self.possible.first, self.certain.first, self.out.members.len()].map(|it| it as u32));
    }

    fn members_of(&self, class: EntityId) -> Range<usize> {
        self.members.partition_point(|member| member.0 < class)
            ..self.members.partition_point(|member| member.0 <= class)
    }

    fn entity(&mut self, id: EntityId, entity: &Entity) {
        let (table, program) = (self.program.table, self.program);
        (self.id, self.line, self.branch) = (id, entity.line, Slot::NONE);
        let uses = table.uses(id);
        if !uses.is_empty() {
            self.resolver.resolve(id, uses.len());
        }
        match entity.kind {
            Kind::Class => self.class(id, entity),
            Kind::Expansion => self.add(Step::Pasted(entity.key)),
            Kind::Macro
                if table.graph.file(table.file_of(id)).nature == Nature::Source
                    && !entity.is(Flags::DEFINED | Flags::CONDITIONAL) =>
            {
                self.selected(entity.name)
            }
            Kind::GeneratedClass | Kind::GeneratedInterface | Kind::GeneratedFunction => {
                self.add(Step::Possible(Node::new(table.record_of(id), false)));
            }
            Kind::Function | Kind::Variable if !entity.is(Flags::DEFINED) => {
                let mut inline = program.providers.definitions(table, &program.shapes, id);
                inline.retain(|definition| !program.providers.is_symbol(table, *definition));
                for &definition in &inline {
                    self.add(Step::Possible(Node::new(definition, false)));
                }
                if let [definition] = inline[..]
                    && !program.providers.of(id).exists()
                {
                    self.add_certain(definition);
                }
            }
            _ => {}
        }
        let is_type = matches!(entity.kind, Kind::Class | Kind::Forward | Kind::Alias);
        if (is_type || entity.is(Flags::TEMPLATE)) && !table.named(entity.name.companions()).is_empty() {
            self.add(Step::Loose(entity.name.companions()));
        }
        if let Some(Owner::Class(class)) = program.shapes.owner(id) {
            let makes = [Name::CONSTRUCTOR, Name::DESTRUCTOR].contains(&entity.name);
            self.add(Step::Possible(Node::new(class, makes || entity.is(Flags::VIRTUAL))));
            if makes && !entity.is(Flags::CONDITIONAL) {
                self.add_certain(class);
            }
        }
        let runs = entity.is(Flags::DEFINED) || matches!(entity.kind, Kind::Class | Kind::Expansion);
        let (found, named) = (std::mem::take(&mut self.resolver.found), std::mem::take(&mut self.resolver.named));
        let is_factory = |&id: &EntityId| table.entity(id).is(Flags::FACTORY);
        let has_factory = uses.iter().any(|used| used.role.is_type_argument())
            && found.iter().any(|found| matches!(&found.entities[..], [only] if is_factory(only)));
        for (index, (used, meaning)) in uses.iter().zip(&found).enumerate() {
            self.line = entity.line + u32::from(used.line);
            let macros = self.macros(used, named[index]);
            for &id in &macros {
                self.add(Step::Possible(Node::new(id, false)));
            }
            self.possible(entity, (used, named[index]), meaning, &found, !macros.is_empty());
            let branch = self.branch_of(used, uses, &named).filter(|_| runs);
            let is_compiled = branch.is_some() && macros.is_empty();
            self.branch = branch.unwrap_or(Slot::NONE);
            if meaning.entities.is_empty() {
                self.pass_group(used, is_compiled);
            }
            if entity.kind == Kind::Record {
                self.record(used, meaning);
            } else if is_compiled {
                self.certain(entity, used, meaning, (&uses[index + 1..], &found[index + 1..]), has_factory);
            } else if branch.is_some() && used.role.arguments().is_some() && self.is_plain(&macros) {
                self.add_certain(macros[0]);
            }
        }
        (self.resolver.found, self.resolver.named) = (found, named);
        if entity.kind == Kind::Forward && table.completions(id).next().is_some() {
            self.add(Step::Completions(id));
        }
    }

    fn pass_group(&mut self, used: &Use, is_compiled: bool) {
        let program = self.program;
        for &input in program.generators.groups.get(&used.name).into_iter().flatten() {
            if self.resolver.sees(input) {
                for (id, _) in
                    program.table.entities(input).filter(|(_, entity)| entity.kind == Kind::GeneratedFunction)
                {
                    self.add(Step::Possible(Node::new(id, false)));
                    if is_compiled {
                        self.add_certain(id);
                    }
                }
            }
        }
    }

    fn macros(&self, used: &Use, named: Declarations) -> Ids {
        match used.form {
            Form::Plain => self.resolver.visible(in_scope(named.free, MACROS)).collect(),
            _ => Ids::new(),
        }
    }

    /// The branch on which it depends whether a use is compiled, if it depends on nothing else.
    /// A macro's arguments count as compiled where the macro has one meaning, whatever the settings.
    fn branch_of(&self, used: &Use, uses: &[Use], named: &[Declarations]) -> Option<Slot> {
        let Some(guard) = used.guard.macro_use() else { return used.guard.branch() };
        // What a table's row means is up to the source that includes it, and the search asks that one.
        let is_row = || {
            let table = self.program.table;
            guard == 0
                && table.entity(self.id).kind == Kind::Expansion
                && table.graph.file(table.file_of(self.id)).nature == Nature::Fragment
        };
        uses[guard].guard.branch().filter(|_| is_row() || self.is_plain(&self.macros(&uses[guard], named[guard])))
    }

    fn is_plain(&self, macros: &[EntityId]) -> bool {
        matches!(macros, &[only] if self.program.table.entity(only).flags & (Flags::DEFINED | Flags::CONDITIONAL) == Flags::DEFINED)
    }

    fn class(&mut self, id: EntityId, class: &Entity) {
        let table = self.program.table;
        let members: Vec<EntityId> = self.members[self.members_of(id)].iter().map(|member| member.1).collect();
        for &member in &members {
            let entity = table.entity(member);
            let special = [Name::CONSTRUCTOR, Name::DESTRUCTOR].contains(&entity.name);
            let converts = entity.name == Name::CONSTRUCTOR && !entity.is(Flags::EXPLICIT) && entity.accepts(1);
            let is_field = entity.kind == Kind::Variable && !entity.is(Flags::STATIC);
            if entity.name == Name::OPERATOR || entity.kind == Kind::Expansion || converts {
                self.add(Step::Possible(Node::new(member, false)));
                continue;
            }
            if special || entity.is(Flags::VIRTUAL) || (is_field && !entity.is(Flags::INDIRECT)) {
                self.add(Step::WhenMade(member));
            }
            if !special {
                self.out.members.push((member, entity.name));
            }
        }
        if !class.is(Flags::CONDITIONAL) {
            self.parts(id, &members);
        }
    }

    fn possible(
        &mut self,
        user: &Entity,
        (used, named): (&Use, Declarations),
        found: &Found,
        earlier: &[Found],
        is_macro: bool,
    ) {
        let table = self.program.table;
        if used.form == Form::Pasted {
            return self.add(Step::Pasted(used.name));
        } else if used.form == Form::Ending || (user.kind == Kind::Record && used.role == Role::MENTION) {
            return;
        }
        let passes_on = user.kind == Kind::Alias || user.kind == Kind::Class;
        let by_value = used.role != Role::MENTION;
        let arguments = used.role.arguments();
        let fits = |id: EntityId| {
            let entity = table.entity(id);
            entity.kind != Kind::Function || arguments.is_none_or(|arguments| entity.accepts(arguments))
        };
        let any_fits = found.entities.iter().any(|&id| fits(id));
        for &id in found.entities.iter().filter(|&&id| !any_fits || fits(id)) {
            let kind = table.entity(id).kind;
            let is_type = matches!(kind, Kind::Class | Kind::Forward | Kind::Alias);
            self.add(if passes_on && by_value {
                Step::Alike(id)
            } else {
                Step::Possible(Node::new(id, by_value && is_type))
            });
        }
        if let Some(class) = found.generated {
            self.add(Step::Possible(Node::new(class, false)));
        }
        let is_free_function = |&id: &EntityId| table.entity(id).kind == Kind::Function && table.class_of(id).is_none();
        match used.form {
            Form::Record => {}
            Form::Dot | Form::Arrow if any_fits || named.members.is_empty() => {}
            Form::Dot | Form::Arrow => self.add(Step::LooseMember(used.name)),
            Form::Plain if arguments.is_some() && found.entities.first().is_some_and(is_free_function) => {
                // The arguments' namespaces are searched too.
                let others: Ids =
                    self.resolver.visible(named.free).filter(is_free_function).filter(|&id| fits(id)).collect();
                others.into_iter().for_each(|id| self.add(Step::Possible(Node::new(id, false))));
                if user.is(Flags::TEMPLATE) {
                    self.add(Step::Loose(used.name));
                }
            }
            _ if !found.entities.is_empty() && user.kind != Kind::Macro => {}
            _ if !found.namespaces.is_empty() || is_macro => {}
            _ => {
                let namespaces = used.on.index().map_or(&[][..], |left| &earlier[left].namespaces);
                for &namespace in namespaces.iter().filter(|_| used.form == Form::Qualified) {
                    let generators: Ids =
                        self.resolver.visible(in_scope(table.named(GENERATORS).free, namespace)).collect();
                    generators.into_iter().for_each(|id| self.add(Step::Possible(Node::new(id, false))));
                }
                let foreign = used.form == Form::Qualified
                    && used.on.index().is_some_and(|left| table.uses(self.id)[left].name == STD);
                if !foreign && !named.is_empty() {
                    self.add(Step::Loose(used.name));
                }
                if !foreign && self.program.providers.pasted.contains_key(&used.name) {
                    self.add(Step::Pasted(used.name));
                }
            }
        }
    }
}

const STD: Name = Name::of(b"std");
