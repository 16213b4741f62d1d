//! Variables, their scopes, and the cache.
//!
//! Each name has a stack of bindings and each scope a list of the names that it bound, so a look-up is one index and
//! entering a scope copies nothing. A function's `ARGV`, `ARGN` and the like are made only when they are read.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Site;
use super::names::{self, Name};
use crate::evaluator::Evaluator;
use crate::history::Life;
use crate::limits;
use crate::model::{EventKind, How};
use crate::text::{Value, number, path};

#[derive(Clone)]
pub struct Binding {
    /// `None` hides an outer value.
    pub value: Option<Value>,
    /// The index of its scope.
    pub depth: u32,
    pub site: Site,
    pub how: How,
    pub read: bool,
    /// It rests on an answer that we assumed.
    pub guessed: bool,
    /// Unless 0, the history's note of why reading it may be a mistake.
    pub suspicion: u32,
}

#[derive(Default)]
pub struct CacheEntry {
    /// The directory that declared it for users to set.
    pub declared_in: Option<usize>,
    pub value: Value,
    /// `None` for a `-D` that gave no type.
    pub kind: Option<Value>,
    pub site: Site,
    pub guessed: bool,
    pub read: bool,
    pub properties: FxHashMap<Name, Value>,
}

#[derive(Default)]
pub struct Slot {
    pub bindings: Vec<Binding>,
    pub cache: Option<Box<CacheEntry>>,
    pub life: Life,
    on_demand: Option<OnDemand>,
}

#[derive(Clone, Copy)]
enum OnDemand {
    Argument(u32),
    OfCall,
    Line,
}

pub struct Scope {
    pub frame: u32,
    bound: Vec<Name>,
}

/// A running function.
pub struct Activation {
    pub depth: u32,
    pub function: Rc<super::calls::Definition>,
    pub arguments: Rc<[Value]>,
}

pub struct Variables {
    slots: Vec<Slot>,
    pub scopes: Vec<Scope>,
    pub activations: Vec<Activation>,
    spare: Vec<Vec<Name>>,
}

impl Default for Variables {
    fn default() -> Self {
        let scopes = vec![Scope { frame: 0, bound: Vec::new() }];
        Self { slots: Vec::new(), scopes, activations: Vec::new(), spare: Vec::new() }
    }
}

impl Slot {
    pub fn may_have_value(&self) -> bool {
        !self.bindings.is_empty() || self.cache.is_some() || self.on_demand.is_some()
    }
}

impl Variables {
    #[inline]
    pub fn depth(&self) -> u32 {
        self.scopes.len() as u32 - 1
    }

    pub fn existing(&self, name: Name) -> Option<&Slot> {
        self.slots.get(name.index())
    }

    /// Binds a name in the scope that the binding states, whose slot exists.
    #[inline]
    fn bind(&mut self, name: Name, binding: Binding) {
        let Slot { bindings, life, .. } = &mut self.slots[name.index()];
        life.was_bound |= binding.value.is_some() || binding.how == How::Implicit;
        let at = bindings.iter().rposition(|other| other.depth <= binding.depth);
        match at.map(|at| &mut bindings[at]) {
            Some(same) if same.depth == binding.depth => *same = binding,
            _ => {
                limits::hold(size_of::<Binding>());
                self.scopes[binding.depth as usize].bound.push(name);
                bindings.insert(at.map_or(0, |at| at + 1), binding);
            }
        }
    }
}

impl Evaluator {
    #[inline]
    pub fn slot(&mut self, name: Name) -> &mut Slot {
        if name.index() >= self.variables.slots.len() {
            self.add_slots();
        }
        &mut self.variables.slots[name.index()]
    }

    #[cold]
    fn add_slots(&mut self) {
        for name in self.names.all().skip(self.variables.slots.len()) {
            let position =
                self.names.bytes(name).strip_prefix(b"ARGV").filter(|n| matches!(n, [b'0'] | [b'1'..=b'9', ..]));
            let on_demand = match position.and_then(number::integer).and_then(|n| u32::try_from(n).ok()) {
                Some(position) => Some(OnDemand::Argument(position)),
                None if name == names::CMAKE_CURRENT_LIST_LINE => Some(OnDemand::Line),
                None => {
                    (names::ARGC..=names::CMAKE_CURRENT_FUNCTION_LIST_LINE).contains(&name).then_some(OnDemand::OfCall)
                }
            };
            self.variables.slots.push(Slot { on_demand, ..Slot::default() });
        }
    }

    /// Binds a variable of the innermost call that has it, unless that has been done or it has been set since.
    fn supply(&mut self, name: Name, on_demand: OnDemand) {
        let mut calls = self.variables.activations.iter().rev();
        let call = match on_demand {
            OnDemand::Argument(position) => calls.find(|call| call.arguments.len() > position as usize),
            OnDemand::OfCall => calls.next(),
            OnDemand::Line => {
                let line = self.places.span(self.site.place).map_or(0, |span| span.line);
                return self.bind(name, Some(Value::number(line)), self.variables.depth(), (How::Implicit, 0));
            }
        };
        let bound = self.variables.slots[name.index()].bindings.last().map(|binding| binding.depth);
        let Some(Activation { depth, function, arguments }) = call.filter(|call| Some(call.depth) > bound) else {
            return;
        };
        let value = match (on_demand, name) {
            (OnDemand::Argument(position), _) => arguments[position as usize].clone(),
            (_, names::ARGC) => Value::number(arguments.len()),
            (_, names::ARGV) => Value::list(&arguments[..]),
            (_, names::ARGN) => Value::list(&arguments[function.parameters.len()..]),
            (_, names::CMAKE_CURRENT_FUNCTION) => function.name.clone(),
            (_, names::CMAKE_CURRENT_FUNCTION_LIST_FILE) => function.file.clone(),
            (_, names::CMAKE_CURRENT_FUNCTION_LIST_DIR) => path::parent(&function.file.text()).into(),
            _ => Value::number(function.line),
        };
        self.bind(name, Some(value), *depth, (How::Implicit, 0));
    }

    /// A variable's value, or the cache's. It counts as a use, but finding nothing is not remarked on.
    #[inline]
    pub fn lookup(&mut self, name: Name) -> Option<Value> {
        if let Some(on_demand) = self.slot(name).on_demand {
            self.supply(name, on_demand);
        }
        let slot = &mut self.variables.slots[name.index()];
        let (value, guessed) = match (slot.bindings.last_mut(), &mut slot.cache) {
            (Some(Binding { value: Some(value), read, guessed, .. }), _) => {
                *read = true;
                (&*value, *guessed)
            }
            (_, Some(entry)) => {
                entry.read = true;
                (&entry.value, entry.guessed)
            }
            (binding, None) => {
                self.guessing |= binding.is_some_and(|binding| binding.guessed);
                return None;
            }
        };
        self.guessing |= guessed;
        slot.life.was_read = true;
        limits::spend(value.len() as u64 / 8);
        Some(value.clone())
    }

    /// Reads a variable that the script names.
    #[inline]
    pub fn get(&mut self, name: Name) -> Option<Value> {
        self.observe(name, self.site.place, false)
    }

    pub fn get_named(&mut self, name: &Value) -> Option<Value> {
        let name = self.names.of(name);
        self.get(name)
    }

    /// Reads a variable that CMake itself consults.
    pub fn setting(&mut self, name: &str) -> Option<Value> {
        self.names.find(name.as_bytes()).and_then(|name| self.lookup(name))
    }

    pub fn is_on(&mut self, name: &str) -> bool {
        self.setting(name).is_some_and(|value| crate::truth::is_on(&value))
    }

    /// The value of a variable, leaving the cache aside.
    pub fn normal_value(&mut self, name: Name) -> Option<Value> {
        self.slot(name).bindings.last().and_then(|binding| binding.value.clone())
    }

    #[inline]
    fn bind(&mut self, name: Name, value: Option<Value>, depth: u32, (how, suspicion): (How, u32)) {
        self.slot(name);
        if how != How::Kept && (how != How::Implicit || value.is_some()) {
            self.trace(
                name,
                if depth < self.variables.depth() { EventKind::Raised } else { EventKind::Set },
                value.as_ref(),
            );
        }
        let (site, guessed) = (self.site, self.guessing);
        self.variables.bind(name, Binding { value, depth, site, how, read: false, guessed, suspicion });
    }

    /// Sets or unsets a variable that the script names.
    #[inline]
    pub fn assign(&mut self, name: Name, value: Option<Value>) {
        let how = self.note_write(name, value.as_ref(), How::Set);
        self.bind(name, value, self.variables.depth(), how);
    }

    /// Stores a command's result in the variable that one of its arguments names.
    #[inline]
    pub fn set(&mut self, name: &Value, value: impl Into<Value>) {
        let name = self.names.of(name);
        self.assign(name, Some(value.into()));
    }

    /// Sets or unsets a variable as a side effect.
    #[inline]
    pub fn provide(&mut self, name: Name, value: Option<Value>) {
        self.bind(name, value, self.variables.depth(), (How::Implicit, 0));
    }

    /// Sets or unsets a parsed keyword, which in a macro may take the place of its caller's.
    pub fn provide_keyword(&mut self, name: Name, value: Option<Value>) {
        let suspicion = if self.history.in_host { 0 } else { self.note_displacing(name, How::Implicit) };
        self.bind(name, value, self.variables.depth(), (How::Implicit, suspicion));
    }

    pub fn define(&mut self, name: &str, value: impl Into<Value>) {
        let name = self.name(name);
        self.provide(name, Some(value.into()));
    }

    /// Appends to a variable, in place where this scope alone holds its text.
    pub fn extend(&mut self, name: Name, more: &[Value], separator: &[u8]) {
        let (mut value, depth) = (self.get(name).unwrap_or_default(), self.variables.depth());
        let how = self.note_write(name, more.first(), How::Extended);
        if let Some(binding) = self.slot(name).bindings.last_mut().filter(|binding| binding.depth == depth) {
            binding.value = None;
        }
        value.append(more, separator);
        self.bind(name, Some(value), depth, how);
    }

    /// Sets or unsets a variable in the parent scope. The current scope goes on seeing what it saw.
    pub fn raise(&mut self, name: Name, value: Option<Value>) {
        let depth = self.variables.depth();
        let Some(parent) = depth.checked_sub(1) else { return };
        if let Some(on_demand) = self.slot(name).on_demand {
            self.supply(name, on_demand);
        }
        let how = self.note_write(name, value.as_ref(), How::Raised);
        match self.slot(name).bindings.last().cloned() {
            Some(seen) if seen.depth == depth => {}
            Some(seen) => self.variables.bind(name, Binding { depth, how: How::Kept, suspicion: 0, ..seen }),
            None => self.bind(name, None, depth, (How::Kept, 0)),
        }
        self.bind(name, value, parent, how);
    }

    pub fn enter_scope(&mut self) {
        let bound = self.variables.spare.pop().unwrap_or_default();
        self.variables.scopes.push(Scope { frame: self.site.frame, bound });
    }

    pub fn leave_scope(&mut self) {
        let Some(mut scope) = self.variables.scopes.pop() else { return };
        limits::release(scope.bound.len() * size_of::<Binding>());
        for name in scope.bound.drain(..) {
            if let Some(binding) = self.variables.slots[name.index()].bindings.pop() {
                self.note_death(name, binding, scope.frame);
            }
        }
        self.variables.spare.push(scope.bound);
    }

    /// What the current scope itself has set or unset.
    pub fn own_variables(&self) -> FxHashMap<Name, Option<Value>> {
        let bound = self.variables.scopes.last().map_or(&[][..], |scope| &scope.bound);
        limits::hold(bound.len() * size_of::<Binding>());
        let value = |name: Name| self.variables.slots[name.index()].bindings.last()?.value.clone();
        bound.iter().map(|&name| (name, value(name))).collect()
    }

    pub fn cache_value(&mut self, name: Name) -> Option<Value> {
        self.slot(name).cache.as_ref().map(|entry| entry.value.clone())
    }

    /// Makes or overwrites a cache entry.
    pub fn store(&mut self, name: Name, value: Value, kind: Option<Value>) {
        self.trace(name, EventKind::Cached, Some(&value));
        let (site, guessed, declared_in) = (self.site, self.guessing, self.declaring_directory());
        let entry = self.slot(name).cache.get_or_insert_default();
        entry.declared_in = declared_in;
        (entry.value, entry.kind, entry.site, entry.guessed) = (value, kind, site, guessed);
    }

    pub fn store_internal(&mut self, name: &str, value: impl Into<Value>) {
        let name = self.name(name);
        self.store(name, value.into(), Some("INTERNAL".into()));
    }
}
