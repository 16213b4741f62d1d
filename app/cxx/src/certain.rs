//! Decides which uses have one reading only, and so surely need what they name.

use crate::edges::Linker;
use crate::facts::{Entity, Flags, Form, Kind, Role, Use};
use crate::lookup::{Found, Ids};
use crate::name::Name;
use crate::table::{ANYWHERE, EntityId, in_scope};

impl Linker<'_> {
    pub fn certain(&mut self, user: &Entity, used: &Use, found: &Found, later: (&[Use], &[Found]), has_factory: bool) {
        let table = self.program.table;
        let arguments = used.role.arguments();
        let Some(&first) = found.entities.first() else {
            return self.unresolved(user, used, found);
        };
        // A `using` declaration stands for what it names.
        let named = self.program.shapes.type_of(first, false).filter(|_| table.entity(first).kind == Kind::Alias);
        let first =
            named.filter(|&id| matches!(table.entity(id).kind, Kind::Function | Kind::Variable)).unwrap_or(first);
        // A macro's words are looked up where it is expanded, and a short one may mean something else there.
        let is_doubtful = (found.doubtful || (user.kind == Kind::Macro && used.form == Form::Plain))
            && (!table.entity(first).is(Flags::DISTINCTIVE) || self.program.generators.names.contains(&used.name));
        match table.entity(first).kind {
            Kind::Function | Kind::GeneratedFunction => {
                if is_doubtful {
                    return;
                }
                // Without a call, its address is taken.
                let arguments = match arguments {
                    Some(arguments) => arguments,
                    None if used.role == Role::VALUE
                        && table.entity(first).is(Flags::DISTINCTIVE)
                        && table.class_of(first).is_none() =>
                    {
                        Role::ANY_ARGUMENTS
                    }
                    None => return,
                };
                let mut candidates = found.entities.clone();
                if used.form == Form::Plain && table.class_of(first).is_none() {
                    candidates = self.resolver.visible(table.named(used.name).free).collect();
                }
                let called = self.call(candidates, arguments, used.form != Form::Qualified);
                if let Some(instance) = called.and_then(|member| self.instance(member, found.heir)) {
                    self.add_certain(instance);
                }
            }
            Kind::Variable => {
                let entity = table.entity(first);
                let is_field = table.class_of(first).is_some() && !entity.is(Flags::STATIC);
                if !is_field && !is_doubtful && !entity.is(Flags::INLINE)
                    || entity.is(Flags::STATIC) && !entity.is(Flags::CONST)
                {
                    self.add_certain(first);
                }
            }
            _ if matches!(used.form, Form::Dot | Form::Arrow)
                || (user.kind == Kind::Macro && used.form == Form::Plain) => {}
            _ => {
                let Some(class) = self.resolver.class_named(found, false) else { return };
                match (table.entity(class).kind, arguments) {
                    (Kind::GeneratedClass, _)
                        if used.role == Role::TYPE_ARGUMENT
                            || (used.role == Role::VALUE && user.kind == Kind::Expansion) =>
                    {
                        self.add_certain(class)
                    }
                    (Kind::Class, Some(1)) if self.is_copied(class, used, later) => self.destroy(class),
                    (Kind::Class, Some(arguments)) => {
                        self.construct(class, arguments);
                        self.entry_point(class);
                    }
                    (Kind::Class, None) if used.role.is_type_argument() && has_factory => {
                        self.construct(class, Role::ANY_ARGUMENTS)
                    }
                    (Kind::Class, None) if used.role.is_type_argument() => self.identity(class),
                    _ => {}
                }
            }
        }
    }

    fn unresolved(&mut self, user: &Entity, used: &Use, found: &Found) {
        let table = self.program.table;
        let named = table.named(used.name);
        let Some(arguments) = used.role.arguments() else {
            if used.form == Form::Plain {
                self.selected(used.name);
            }
            return;
        };
        match (found.generated, used.form) {
            // An arrow leads to the operation, or to the table of methods behind the interface.
            (Some(class), form) if table.entity(class).kind == Kind::GeneratedInterface && form != Form::Arrow => {
                let is_method = |other: &Use| other.name == used.name && other.role.arguments().is_some();
                if table.uses(table.record_of(class)).iter().any(is_method) {
                    self.add_certain(class);
                }
            }
            (Some(class), Form::Qualified) if BUILDERS.contains(&used.name) => self.add_certain(class),
            (Some(class), Form::Dot | Form::Arrow)
                if table.entity(class).kind == Kind::GeneratedClass
                    && self.resolver.visible(named.members).next().is_none() =>
            {
                self.add_certain(class)
            }
            (Some(_), _) => {}
            (None, Form::Dot | Form::Arrow)
                if !user.is(Flags::TEMPLATE) && !self.program.generators.names.contains(&used.name) =>
            {
                let candidates: Ids = self.resolver.visible(named.members).collect();
                let is_symbol =
                    |&id: &EntityId| table.entity(id).is(Flags::DISTINCTIVE) && self.program.providers.of(id).exists();
                if candidates.iter().all(is_symbol) {
                    self.call(candidates, arguments, true);
                }
            }
            (None, Form::Plain | Form::Qualified) => {
                let candidates: Ids = self.resolver.visible(named.free).collect();
                // What plain lookup does not find, lookup in the arguments' namespaces does.
                let is_by_argument = used.form == Form::Plain
                    && !user.is(Flags::TEMPLATE)
                    && !self.program.generators.names.contains(&used.name);
                let is_meant = |&id: &EntityId| match table.entity(id) {
                    entity if entity.kind == Kind::Function => is_by_argument && entity.is(Flags::DISTINCTIVE),
                    entity => entity.kind == Kind::GeneratedFunction,
                };
                if candidates.is_empty()
                    && self.program.providers.pasted.get(&used.name).is_some_and(|supply| supply.certain)
                {
                    self.add_undeclared(used.name);
                } else if candidates.iter().all(is_meant) {
                    self.call(candidates, arguments, true);
                }
            }
            _ => {}
        }
    }

    /// A table, or a section of one, that some other source asks TableGen for.
    pub fn selected(&mut self, name: Name) {
        let table = self.program.table;
        let found: Ids = self.resolver.visible(in_scope(table.named(name).free, ANYWHERE)).collect();
        if let [only] = found[..]
            && table.entity(only).kind == Kind::GeneratedFunction
            && table.entity(only).key != Name::NONE
        {
            self.add_certain(only);
        }
    }

    /// Adds an edge if it makes no difference which of the overloads is meant, and says where it leads.
    fn call(&mut self, mut candidates: Ids, arguments: u8, dispatched: bool) -> Option<EntityId> {
        let (table, providers) = (self.program.table, &self.program.providers);
        candidates.retain(|id| {
            let entity = table.entity(*id);
            match entity.kind {
                Kind::Function => entity.accepts(arguments) && (entity.is(Flags::VIRTUAL) || !entity.is(Flags::PURE)),
                kind => kind == Kind::GeneratedFunction,
            }
        });
        // An inline overload that passes its arguments on to another needs what that one does.
        let forwards = |id: EntityId| {
            let entity = table.entity(id);
            let name = if entity.name == Name::CONSTRUCTOR {
                table.class_of(id).map_or(entity.name, |class| table.entity(class).name)
            } else {
                entity.name
            };
            entity.is(Flags::DEFINED)
                && table.uses(id).iter().any(|used| {
                    used.name == name
                        && matches!(used.form, Form::Plain | Form::Qualified)
                        && used.role.arguments().is_some()
                })
        };
        if candidates.iter().any(|&id| providers.of(id).exists()) {
            candidates.retain(|id| !forwards(*id));
        }
        let &first = candidates.first()?;
        let (chosen, supply) = (table.entity(first), providers.of(first));
        let is_alike = |&id: &EntityId| {
            let entity = table.entity(id);
            let same_code = entity.signature == chosen.signature && table.scope_path(id) == table.scope_path(first);
            !(dispatched && entity.is(Flags::VIRTUAL)) && providers.of(id) == supply && (supply.exists() || same_code)
        };
        let is_certain = candidates.iter().all(is_alike);
        if is_certain {
            self.add_certain(first);
        }
        let result = |&id: &EntityId| {
            self.resolver
                .class_behind(id, false)
                .filter(|&class| !table.entity(id).is(Flags::INDIRECT) && table.entity(class).kind == Kind::Class)
        };
        if let Some(class) = result(&first).filter(|&class| candidates.iter().all(|id| result(id) == Some(class))) {
            self.run_destructor(class);
        }
        is_certain.then_some(first)
    }

    /// Whether the last use on the line gives an object of the class, which makes its construction a copy.
    fn is_copied(&self, class: EntityId, used: &Use, (uses, found): (&[Use], &[Found])) -> bool {
        let on_line = uses.iter().zip(found).take(16).take_while(|(other, _)| other.line == used.line);
        on_line.last().is_some_and(|(_, found)| self.resolver.class_named(found, false) == Some(class))
    }

    fn construct(&mut self, class: EntityId, arguments: u8) {
        let constructors: Ids = self.resolver.own_members(class, Name::CONSTRUCTOR).collect();
        let is_inline =
            constructors.is_empty() || constructors.iter().any(|&id| self.program.table.entity(id).is(Flags::DEFINED));
        self.call(constructors, arguments, false);
        if is_inline {
            self.destroy(class);
        } else {
            self.run_destructor(class);
        }
    }

    fn run_destructor(&mut self, class: EntityId) -> Option<EntityId> {
        let destructor = self.resolver.own_members(class, Name::DESTRUCTOR).next()?;
        self.add_certain(destructor);
        Some(destructor)
    }

    fn destroy(&mut self, class: EntityId) {
        if self.run_destructor(class).is_none_or(|id| self.program.table.entity(id).is(Flags::DEFINED)) {
            self.add_certain(class);
        }
    }

    /// What a class's own constructors and destructor need: its table of virtual functions, its bases and its fields.
    pub fn parts(&mut self, class: EntityId, members: &[EntityId]) {
        let (table, program) = (self.program.table, self.program);
        let live =
            || members.iter().map(|&id| (id, table.entity(id))).filter(|(_, entity)| !entity.is(Flags::CONDITIONAL));
        if let Some((key, _)) =
            live().find(|&(id, entity)| entity.is(Flags::VIRTUAL) && program.providers.of(id).exists())
        {
            self.add_certain(key);
        } else {
            // With no function to tie it to one source, the table is compiled wherever an object is made.
            live()
                .filter(|(_, entity)| entity.flags.contains(Flags::VIRTUAL | Flags::DEFINED))
                .for_each(|(id, _)| self.add_certain(id));
        }
        let is_field = |entity: &Entity| entity.kind == Kind::Variable && !entity.is(Flags::STATIC | Flags::INDIRECT);
        let fields = live().filter(|(_, entity)| is_field(entity)).map(|(id, _)| id);
        for part in program.shapes.bases(class).iter().flatten().copied().chain(fields) {
            if let Some(part) =
                self.resolver.class_behind(part, false).filter(|&part| table.entity(part).kind == Kind::Class)
            {
                self.destroy(part);
            }
        }
    }

    /// An object with one method called `run`, such as a pass, is made in order to be run.
    fn entry_point(&mut self, class: EntityId) {
        let methods: Ids = self.resolver.own_members(class, const { Name::of(b"run") }).collect();
        if let [only] = methods[..]
            && self.program.providers.of(only).exists()
            && !self.program.table.entity(only).is(Flags::VIRTUAL)
        {
            self.add_certain(only);
        }
    }

    /// A class handed to a function template is told from others by the address of a static member.
    fn identity(&mut self, class: EntityId) {
        for name in IDENTITIES {
            let tag = self.resolver.own_members(class, name).next();
            if let Some(tag) = tag.filter(|&id| self.program.table.entity(id).kind == Kind::Variable) {
                self.add_certain(tag);
            }
        }
    }

    /// What the code generated from a record needs: the interfaces that it lists, and its dependent dialects.
    pub fn record(&mut self, used: &Use, found: &Found) {
        let table = self.program.table;
        if let [record] = found.entities[..]
            && table.ids(table.file_of(record)).contains(&(record + 1))
            && table.entity(record + 1).kind == Kind::GeneratedInterface
            && table.entity(record).is(Flags::DEFINED)
        {
            self.add_certain(record + 1);
        }
        if used.role == Role::TYPE_ARGUMENT {
            let mut classes =
                table.named(used.name).free.iter().filter(|entry| table.entity(entry.id).kind == Kind::GeneratedClass);
            if let (Some(only), None) = (classes.next(), classes.next()) {
                self.add_certain(only.id);
            }
        }
    }
}

/// The static functions that TableGen defines out of line for an operation, attribute or type.
const BUILDERS: [Name; 3] = [Name::of(b"create"), Name::of(b"build"), Name::of(b"get")];
const IDENTITIES: [Name; 2] = [Name::of(b"ID"), Name::of(b"Key")];
