//! What happened to variables: where values were set, in which scope they died, and which reads came up empty.
//!
//! These are observations, not faults. Most are how the tree is meant to work, and it is for rules to tell which.

use std::collections::BTreeMap;
use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::{CallId, Span, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScopeHistory {
    pub scopes: Vec<Scope>,
    /// Every variable that had a value at some point, or that the tree treats as a user's setting.
    pub variables: BTreeMap<Text, Variable>,
    pub losses: Vec<Loss>,
    pub stand_ins: Vec<StandIn>,
    pub unheeded: Vec<Unheeded>,
    pub misdirected: Vec<Misdirected>,
    pub leaks: Vec<Leak>,
    pub shadows: Vec<Shadow>,
    pub early_reads: Vec<EarlyRead>,
    pub undefined: Vec<Undefined>,
    /// The first read of each name that was put together as the script ran, and that never had a value.
    pub computed: Vec<Computed>,
    pub blanks: Vec<Blank>,
    pub undeclared: Vec<Undeclared>,
    /// The life of the variable that [`trace`](crate::trace) was asked about.
    pub trace: Vec<Event>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ScopeId(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub kind: ScopeKind,
    /// A directory's path or a function's name.
    pub name: Text,
    /// The `add_subdirectory`, call or `block`. `None` for the top directory.
    pub opened: Option<CallId>,
    /// A function's `function` command.
    pub definition: Option<Span>,
    pub parent: Option<ScopeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScopeKind {
    Directory,
    Function,
    Block,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// The first command of the tree that named it to set it. `None` for a parameter, or one of CMake's or the user's.
    pub set_at: Option<Span>,
    /// In how many directories such commands ran, up to 255.
    pub directories: u8,
    /// Some command found its value.
    pub read: bool,
    /// The text of a script that ran reads it, if only in a branch that was not taken.
    pub mentioned: bool,
    /// The tree copes with its absence: it asks whether it is `DEFINED`, or declares it in the cache.
    pub optional: bool,
    /// The cache's value, or else the last that a directory gave it, if that is one short element.
    pub value: Option<Text>,
}

/// How a variable came by a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum How {
    /// By a command that names the variable.
    Set,
    /// From its own earlier value, as by `list(APPEND)`.
    Extended,
    /// By `PARENT_SCOPE`.
    Raised,
    /// As a parameter, a loop variable, a parsed keyword, or one of CMake's own.
    Implicit,
    /// It is what a scope saw before it changed its parent's value, and goes on seeing.
    Kept,
    /// By `CACHE INTERNAL`, so it belongs to no scope.
    Cached,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub call: CallId,
    /// Cut short if it is long.
    pub value: Text,
    pub how: How,
    /// The scope that held the value.
    pub scope: ScopeId,
    /// The scope in which the command ran, which is one further in if it used `PARENT_SCOPE`.
    pub by: ScopeId,
    /// Whether anything read the value there.
    pub used: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Read {
    /// The argument, or the whole command where that names the variable in another way.
    pub word: Span,
    pub call: CallId,
    pub scope: ScopeId,
    /// It is a bare name in a condition, where no value just means false.
    pub is_test: bool,
    /// The same command sets the variable, as in `list(APPEND)`.
    pub extends: bool,
    /// At some other time, this place found what it was looking for.
    pub found_at_times: bool,
    /// At some time, this place found nothing.
    pub missed_at_times: bool,
}

/// A read that missed a value which had died with its scope, or which had gone only to the parent scope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub variable: Text,
    pub lost: Assignment,
    pub read: Read,
    /// What was read instead: an older value, or nothing.
    pub instead: Option<Assignment>,
}

/// A value of one of CMake's own variables died unread in a function or block that had probed nothing and entered no
/// directory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unheeded {
    pub variable: Text,
    pub lost: Assignment,
}

/// A function gave its caller a variable with the name of a parameter that it had not read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Misdirected {
    pub parameter: Text,
    pub argument: Text,
    pub set: Assignment,
}

/// A directory gave a variable a value of its own, after another directory's had died or been exported.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StandIn {
    pub variable: Text,
    pub lost: Assignment,
    pub stand_in: Assignment,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leak {
    pub variable: Text,
    pub kind: LeakKind,
    /// The caller's value.
    pub outer: Assignment,
    pub read: Read,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LeakKind {
    /// A function read its caller's value of a variable that its own text also sets.
    Inward,
    /// A macro replaced its caller's value with this one, which the caller then read.
    Clobbered(Assignment),
}

/// A directory sets a plain variable that hides a cache entry which is for users to set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shadow {
    pub variable: Text,
    /// `None` where only a `-D` made the entry.
    pub declaration: Option<CallId>,
    pub plain: Assignment,
    /// The same directory declares the entry.
    pub is_beside: bool,
    /// The cache's value was read at some point all the same.
    pub consulted: bool,
}

/// A read that found nothing, of a variable that was later given a value which that read could have seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlyRead {
    pub variable: Text,
    pub read: Read,
    pub later: Assignment,
    pub is_cached: bool,
}

/// A place that reads a variable, whether or not it ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    pub variable: Text,
    pub word: Span,
    /// It is in a condition.
    pub is_test: bool,
}

/// A reference to a name that never had a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Undefined {
    pub reference: Reference,
    /// An argument of some script that ran spells the name, so a branch that was not taken may set it.
    pub is_spelt: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Computed {
    pub variable: Text,
    pub word: Span,
}

/// A variable that had no value when `configure_file` filled in a template.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blank {
    pub variable: Text,
    pub template: Text,
}

/// A function's reference to a keyword that its `cmake_parse_arguments` does not declare, or to one without its prefix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Undeclared {
    pub reference: Reference,
    pub parse: Span,
    /// The prefix, if that is what is left out.
    pub lacks: Option<Text>,
    /// When it ran, a caller had parsed a keyword of that name.
    pub is_inherited: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub kind: EventKind,
    /// `None` for a `-D`, and for what CMake does before the first command.
    pub call: Option<CallId>,
    pub scope: ScopeId,
    pub value: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    Set,
    /// Set in the parent scope.
    Raised,
    Cached,
    Read,
    /// The scope ended, and its value with it.
    Died,
}

impl ScopeHistory {
    /// A scope, its parent, and so on out to the top directory.
    pub fn chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }
}

impl Index<ScopeId> for ScopeHistory {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0 as usize]
    }
}
