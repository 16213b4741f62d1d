//! Watching variables while scripts run, for the model's [`ScopeHistory`](crate::model::ScopeHistory).
//!
//! These hooks run for every read and write, so the common case only sets flags, and each kind of observation is
//! recorded once for each place. What our models of the host do is not watched.

mod reads;
mod references;
mod report;
mod writes;

use rustc_hash::FxHashSet;

use crate::evaluator::Evaluator;
use crate::language::names::Name;
use crate::language::variables::Binding;
use crate::language::{FrameKind, Site};
use crate::limits;
use crate::model::{EventKind, How};
use crate::text::{Origin, Value};

/// What is known of one name across all scopes.
#[derive(Default)]
pub struct Life {
    pub was_bound: bool,
    pub was_read: bool,
    /// A script that ran reads it somewhere in its text.
    is_mentioned: bool,
    optional: bool,
    first_set: Origin,
    directories: u8,
    last_directory: u32,
    /// The number of the last command that read it.
    read_in: u32,
    /// The last value to have died.
    grave: Option<Box<Held>>,
    /// An early read that found nothing, until there is a value.
    miss: Option<Box<Access>>,
    last_in_directory: Option<Value>,
}

impl Life {
    /// Whether a directory gave it a value by name.
    fn is_ordinary(&self) -> bool {
        self.last_in_directory.is_some()
    }
}

/// A value in a scope, which is named by its frame.
#[derive(Clone)]
struct Held {
    value: Value,
    site: Site,
    how: How,
    scope: u32,
    used: bool,
}

#[derive(Clone, Copy)]
struct Access {
    word: Origin,
    site: Site,
    scope: u32,
    is_test: bool,
    command: u32,
}

enum Observation {
    Loss { lost: Held, read: Access, instead: Option<Held> },
    StandIn { lost: Held, stand_in: Held },
    Unheeded { lost: Held },
    Misdirected { argument: Value, set: Held },
    Leak { outer: Held, read: Access, by_macro: Option<Held> },
    Shadow { declaration: Site, plain: Held, is_beside: bool },
    EarlyRead { read: Access, later: Held, is_cached: bool },
}

/// Something about a binding that matters if it is read.
enum Suspicion {
    /// An inner scope changed its own copy, and nothing read that. With the suspicion that the binding had before.
    Stale(Held, u32),
    /// A macro put it in the place of this value.
    Displaced(Held),
}

#[derive(Default)]
pub struct History {
    /// Counts the commands of the tree that have run.
    command: u32,
    pub in_host: bool,
    pub traced: Option<Name>,
    observations: Vec<(Name, Observation)>,
    seen: FxHashSet<(u8, Name, Origin, Origin)>,
    /// Indexed by [`Binding::suspicion`], less one.
    suspicions: Vec<Suspicion>,
    /// The places where a read has found a value.
    found: fixedbitset::FixedBitSet,
    /// The places where a read has found nothing.
    missed: fixedbitset::FixedBitSet,
    /// The places where a command has set the variable that it read.
    extending: FxHashSet<(Origin, Name)>,
    /// What each command that fills in a template has found a value for.
    filled: FxHashSet<(Origin, Name)>,
    /// The commands that fill in templates.
    filling: FxHashSet<Origin>,
    /// The names that had no value, each with the file of its template.
    blanks: FxHashSet<(Name, Name)>,
    /// How many frames had been opened when the compiler was last asked something.
    probed_at: usize,
    events: Vec<(EventKind, Site, u32, Option<Value>)>,
    /// The last command to have declared a cache entry for users, and its directory.
    declaring: Option<(u32, usize)>,
}

impl History {
    #[inline]
    pub fn begin_command(&mut self, place: Origin) {
        self.in_host = place == Origin::NONE;
        self.command = self.command.wrapping_add(1);
    }

    /// Whether a read at this place has found a value before, and no read is traced.
    pub fn has_nothing_to_learn(&self, word: Origin) -> bool {
        self.traced.is_none() && self.found.contains(word.0 as usize)
    }

    fn is_first(&mut self, kind: u8, name: Name, places: (Origin, Origin)) -> bool {
        self.seen.insert((kind, name, places.0, places.1))
    }

    fn record(&mut self, name: Name, observation: Observation) {
        limits::hold(4 * size_of::<Observation>());
        self.observations.push((name, observation));
    }

    fn suspicion(&self, number: u32) -> Option<&Suspicion> {
        self.suspicions.get(number.checked_sub(1)? as usize)
    }

    fn is_displacement(&self, number: u32) -> bool {
        matches!(self.suspicion(number), Some(Suspicion::Displaced(_)))
    }

    fn suspect(&mut self, suspicion: Suspicion) -> u32 {
        limits::hold(size_of::<Suspicion>());
        self.suspicions.push(suspicion);
        self.suspicions.len() as u32
    }
}

impl Evaluator {
    fn held(&self, binding: &Binding) -> Option<Held> {
        let scope = self.variables.scopes.get(binding.depth as usize)?.frame;
        Some(Held { value: binding.value.clone()?, site: binding.site, how: binding.how, scope, used: binding.read })
    }

    fn scope_frame(&self) -> u32 {
        self.variables.scopes.last().map_or(0, |scope| scope.frame)
    }

    fn is_directory(&self, scope: u32) -> bool {
        matches!(self.frames[scope as usize].kind, FrameKind::Directory(_))
    }

    /// Called when the compiler is asked something, which it is with the flags of the current scope.
    pub fn note_probe(&mut self) {
        self.history.probed_at = self.frames.len();
    }

    pub fn note_optional(&mut self, name: Name) {
        self.slot(name).life.optional = true;
    }

    #[inline]
    pub fn trace(&mut self, name: Name, kind: EventKind, value: Option<&Value>) {
        if self.history.traced == Some(name) {
            limits::hold(256);
            self.history.events.push((kind, self.site, self.scope_frame(), value.cloned()));
        }
    }
}
