//! What one file says, taken by itself. The tables are flat so that the cache stores them as they are.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::name::Name;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Facts {
    /// One line for each `#include`: an [`Include`]'s marks, then the path as written.
    pub includes: String,
    /// The first is the file's own scope, and a parent comes before its children.
    pub scopes: Vec<Scope>,
    pub entities: Vec<Entity>,
    /// Those of each entity lie together, in the order of the entities.
    pub uses: Vec<Use>,
    pub branches: Vec<Branch>,
    /// The expressions of the branches, one after another.
    pub conditions: String,
    /// Of all the above.
    pub digest: u64,
}

/// One branch of an `#if` whose outcome depends on more than the file.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Branch {
    /// The branch that it lies in.
    pub parent: Slot,
    /// The branch of the same `#if` that comes before it.
    pub earlier: Slot,
    pub line: u32,
    /// Where its expression ends in [`Facts::conditions`].
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Include<'a> {
    pub path: &'a str,
    pub line: u32,
    pub quoted: bool,
    /// Outside every `#if` that might be false.
    pub live: bool,
    pub placement: Placement,
}

/// What an included file is there to supply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Placement {
    Declarations,
    /// Enumerators or arguments.
    List,
    /// Calls of the macro that is defined just before.
    Rows,
}

impl Facts {
    pub fn add_include(&mut self, include: Include) {
        let marks =
            char::from(b'0' | u8::from(include.quoted) | u8::from(include.live) << 1 | (include.placement as u8) << 2);
        self.includes.extend([&format!("{marks}{} ", include.line), include.path, "\n"]);
    }

    pub fn includes(&self) -> impl Iterator<Item = Include<'_>> {
        self.includes.split_terminator('\n').filter_map(|entry| {
            let (head, path) = entry.split_once(' ')?;
            let marks = head.as_bytes().first()?;
            let placement =
                *[Placement::Declarations, Placement::List, Placement::Rows].get(usize::from(marks >> 2 & 3))?;
            Some(Include {
                path,
                line: head.get(1..)?.parse().ok()?,
                quoted: marks & 1 != 0,
                live: marks & 2 != 0,
                placement,
            })
        })
    }

    pub fn condition(&self, branch: usize) -> &str {
        let start = branch.checked_sub(1).map_or(0, |earlier| self.branches[earlier].end as usize);
        &self.conditions[start..self.branches[branch].end as usize]
    }

    pub fn tables(&self) -> [&[u8]; 6] {
        use bytemuck::cast_slice;
        [
            self.includes.as_bytes(),
            cast_slice(&self.scopes),
            cast_slice(&self.entities),
            cast_slice(&self.uses),
            cast_slice(&self.branches),
            self.conditions.as_bytes(),
        ]
    }

    pub fn use_range(&self, entity: usize) -> std::ops::Range<usize> {
        let end = self.entities.get(entity + 1).map_or(self.uses.len(), |next| next.first_use as usize);
        self.entities[entity].first_use as usize..end
    }

    pub fn uses_of(&self, entity: usize) -> &[Use] {
        &self.uses[self.use_range(entity)]
    }
}

/// A namespace block or a class body.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Scope {
    /// The hash of the whole qualified name.
    pub path: Name,
    pub name: Name,
    pub parent: u32,
    /// The class's entity, or [`Scope::NAMESPACE`].
    pub class: u32,
}

impl Scope {
    pub const NAMESPACE: u32 = u32::MAX;
    pub const FILE: Scope = Scope { path: Name::NONE, name: Name::NONE, parent: 0, class: Scope::NAMESPACE };

    pub fn class(&self) -> Option<usize> {
        (self.class != Scope::NAMESPACE).then_some(self.class as usize)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub(crate) enum Kind {
    Class,
    /// A class that is named but not defined, or an enumeration.
    Forward,
    Function,
    Variable,
    /// `typedef`, `using` of one name, or a namespace alias.
    Alias,
    UsingNamespace,
    Macro,
    /// A macro invoked where a declaration would stand.
    Expansion,
    /// A TableGen `def` or `class`.
    Record,
    /// A class that TableGen writes, which no code can handle without the symbols that come with it.
    GeneratedClass,
    /// A class that TableGen may write, whose methods alone are symbols.
    GeneratedInterface,
    /// A function or method that TableGen may write.
    GeneratedFunction,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Flags(u16);

bitflags::bitflags! {
    impl Flags: u16 {
        /// A function with a body, a variable with storage, a macro that is not empty, or an interface with a verifier.
        const DEFINED = 1;
        /// Each user compiles a copy of its own.
        const INLINE = 1 << 1;
        const INTERNAL = 1 << 2;
        const VIRTUAL = 1 << 3;
        const PURE = 1 << 4;
        /// Inside an `#if` that might be false.
        const CONDITIONAL = 1 << 5;
        const EXTERN_C = 1 << 6;
        const STATIC = 1 << 7;
        const CONST = 1 << 8;
        /// A function with a static variable that can change.
        const STATEFUL = 1 << 9;
        const TEMPLATE = 1 << 10;
        /// A variable of pointer or reference type.
        const INDIRECT = 1 << 11;
        /// For a record: every function that its file generates is foreseen. For a macro: it compiles every argument.
        /// For a function that is no constructor or conversion: see [`Entity::instantiated`].
        const EXPLICIT = 1 << 12;
        /// A name so long that code we cannot see is unlikely to have it too.
        const DISTINCTIVE = 1 << 13;
        /// A template that constructs one of its type parameters.
        const FACTORY = 1 << 14;
        /// An inline function that may be compiled even where nothing calls it, for a debugger's sake.
        const KEPT = 1 << 15;
    }
}

/// The position of one of an entity's uses or of a file's branches, or a mark that stands in for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Slot(pub u16);

impl Slot {
    pub const NONE: Slot = Slot(u16::MAX);
    /// As a receiver, `this`; as a qualifier, a leading `::`; as a branch, one that we cannot decide.
    pub const SPECIAL: Slot = Slot(u16::MAX - 1);

    /// A use too far into its entity to be counted can no longer be referred to.
    pub fn at(index: usize) -> Slot {
        u16::try_from(index).ok().filter(|&index| index < Slot::SPECIAL.0).map_or(Slot::NONE, Slot)
    }

    pub fn index(self) -> Option<usize> {
        (self.0 < Slot::SPECIAL.0).then_some(usize::from(self.0))
    }
}

/// What decides whether a use is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Guard(u16);

impl Guard {
    pub const ALWAYS: Guard = Guard(Slot::NONE.0);
    pub const UNKNOWN: Guard = Guard(Slot::SPECIAL.0);
    const FIRST_BRANCH: u16 = 0xc000;

    /// Among the arguments of the macro that this use names.
    pub fn in_macro(used: Slot) -> Guard {
        if used.0 < Guard::FIRST_BRANCH { Guard(used.0) } else { Guard::UNKNOWN }
    }

    pub fn in_branch(branch: Slot) -> Guard {
        if branch == Slot::NONE {
            Guard::ALWAYS
        } else {
            Guard(branch.0.saturating_add(Guard::FIRST_BRANCH).min(Guard::UNKNOWN.0))
        }
    }

    pub fn macro_use(self) -> Option<usize> {
        (self.0 < Guard::FIRST_BRANCH).then_some(self.0.into())
    }

    /// [`Slot::NONE`] outside every `#if`.
    pub fn branch(self) -> Option<Slot> {
        match self {
            Guard::ALWAYS => Some(Slot::NONE),
            Guard::UNKNOWN => None,
            _ => self.0.checked_sub(Guard::FIRST_BRANCH).map(Slot),
        }
    }
}

/// The uses that give an expression's type: as the left of `.`, and as the left of `->`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Type {
    pub dot: Slot,
    pub arrow: Slot,
}

impl Type {
    pub const UNKNOWN: Type = Type::of(Slot::NONE);
    /// That of a template's or macro's parameter.
    pub const PARAMETER: Type = Type { dot: Slot::NONE, arrow: Slot::SPECIAL };

    pub const fn of(slot: Slot) -> Type {
        Type { dot: slot, arrow: slot }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct Entity {
    pub name: Name,
    /// A second key, for names that the preprocessor or TableGen put together.
    ///
    /// A declared function: its name without the first and last word. A defined one: its first letters.
    /// An expansion: its first argument. A macro: what follows its last underscore. A record: its name in capitals.
    /// A class: the path of the scope that it opens. An operator: its name if it turns out to be no member.
    /// An explicit instantiation of a class: the template's name.
    /// A generated function: the macro with which a source asks for its definition.
    pub key: Name,
    pub scope: u32,
    pub line: u32,
    pub first_use: u32,
    /// What a function returns, a variable holds, or an alias stands for.
    pub ty: Type,
    /// The `A` of `void A::f() {}`.
    pub owner: Slot,
    pub flags: Flags,
    pub kind: Kind,
    pub min_arguments: u8,
    pub max_arguments: u8,
    /// A digest of the parameters' types, to tell overloads apart. For a constant macro, its value.
    pub signature: u8,
}

impl Entity {
    pub fn is(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    /// The template, if this stands for all the members of a `template class T<A>;`, which may be `extern`.
    pub fn instantiated(&self) -> Option<Name> {
        let is_member = [Name::CONSTRUCTOR, Name::OPERATOR].contains(&self.name);
        (self.kind == Kind::Function && self.is(Flags::EXPLICIT) && !is_member).then_some(self.key)
    }

    pub fn accepts(&self, arguments: u8) -> bool {
        arguments == Role::ANY_ARGUMENTS || (self.min_arguments..=self.max_arguments).contains(&arguments)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub(crate) enum Form {
    Plain,
    Qualified,
    Dot,
    Arrow,
    /// The first letters of a name that `##` completes or, where they are too few to tell it by, the last.
    Pasted,
    /// The last letters of the function that is being defined, which a pasted name may match.
    Ending,
    /// One TableGen record's reference to another.
    Record,
}

/// What is done with a name: a call with so many arguments, or one of the constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Role(u8);

impl Role {
    pub const ANY_ARGUMENTS: u8 = 250;
    /// Behind a pointer or before `::`, so no object is made.
    pub const MENTION: Role = Role(251);
    pub const VALUE: Role = Role(252);
    /// An explicit template argument of a call.
    pub const TYPE_ARGUMENT: Role = Role(253);
    pub const BASE: Role = Role(254);
    /// An explicit template argument of a function called `add...`, which may only note the type's name.
    pub const ADDED_TYPE: Role = Role(255);

    pub fn call(arguments: u8) -> Role {
        Role(arguments.min(Role::ANY_ARGUMENTS))
    }

    pub fn is_type_argument(self) -> bool {
        self == Role::TYPE_ARGUMENT || self == Role::ADDED_TYPE
    }

    pub fn arguments(self) -> Option<u8> {
        (self.0 <= Role::ANY_ARGUMENTS).then_some(self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub(crate) struct Use {
    pub name: Name,
    /// The qualifier or receiver, always an earlier use.
    pub on: Slot,
    pub guard: Guard,
    /// Lines below the entity's own.
    pub line: u16,
    pub form: Form,
    pub role: Role,
}
