//! Watching variables while scripts run, for the model's [`ScopeHistory`](crate::model::ScopeHistory).
//!
//! These hooks run for every read and write, so the common case only sets flags, and each kind of observation is
//! recorded once for each place. What our models of the host do is not watched.

mod references;
mod report;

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
    Leak { outer: Held, read: Access, by_macro: Option<Held> },
    Shadow { declaration: Site, plain: Held, is_beside: bool },
    EarlyRead { read: Access, later: Held, is_cached: bool },
}

/// Something about a binding that matters if it is read.
enum Suspicion {
    /// An inner scope changed its own copy, and nothing read that.
    Stale(Held),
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
    /// The places where a command has set the variable that it read.
    extending: FxHashSet<(Origin, Name)>,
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

fn is_named(how: How) -> bool {
    matches!(how, How::Set | How::Extended | How::Raised)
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

    /// Whether the running function sees its caller's value of a variable that it sets itself.
    #[inline]
    fn is_from_caller(&self, name: Name, binding: &Binding) -> bool {
        self.variables.activations.last().is_some_and(|call| binding.depth < call.depth && call.function.writes(name))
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

    /// Reads a variable that the script names at `word`, as `${name}` or, if it `is_test`, as a condition.
    #[inline]
    pub fn observe(&mut self, name: Name, word: Origin, is_test: bool) -> Option<Value> {
        let value = self.lookup(name);
        if self.history.in_host {
            return value;
        }
        let command = self.history.command;
        self.slot(name).life.read_in = command;
        let is_plain = match self.variables.existing(name).and_then(|slot| slot.bindings.last()) {
            Some(binding) if binding.how == How::Kept || binding.suspicion != 0 => false,
            // Having been unset on purpose, as a keyword that was not given is, counts as an answer.
            Some(binding) => !self.is_from_caller(name, binding),
            None => value.is_some(),
        };
        if is_plain {
            self.history.found.grow_and_insert(word.0 as usize);
        } else {
            let read = Access { word, site: self.site, scope: self.scope_frame(), is_test, command };
            self.examine(name, read, value.is_some());
        }
        self.trace(name, EventKind::Read, value.as_ref());
        value
    }

    /// Looks into a read that found nothing, or something that it may not have meant to.
    fn examine(&mut self, name: Name, read: Access, found: bool) {
        let Some(slot) = self.variables.existing(name) else { return };
        let (binding, life) = (slot.bindings.last(), &slot.life);
        let suspicion = binding.and_then(|binding| self.history.suspicion(binding.suspicion));
        let current = || binding.and_then(|binding| self.held(binding));
        let (other, observation) = match (binding, suspicion) {
            (None, _) => {
                let is_new = |lost: &&Held| !self.history.seen.contains(&(0, name, read.word, lost.site.place));
                let lost = life.grave.as_deref().filter(is_new).cloned();
                self.note_miss(name, read);
                let Some(lost) = lost else { return };
                (lost.site, Observation::Loss { lost, read, instead: None })
            }
            (Some(kept), _) if kept.how == How::Kept => {
                let raised = slot.bindings.iter().rev().nth(1).filter(|raised| raised.how == How::Raised);
                let Some(lost) =
                    raised.and_then(|raised| self.held(raised)).filter(|_| kept.depth == self.variables.depth())
                else {
                    return;
                };
                if kept.value.as_ref() == Some(&lost.value) || !found && lost.value.is_empty() {
                    return;
                }
                (lost.site, Observation::Loss { lost, read, instead: current() })
            }
            (_, Some(Suspicion::Stale(lost))) => {
                (lost.site, Observation::Loss { lost: lost.clone(), read, instead: current() })
            }
            (Some(binding), Some(Suspicion::Displaced(outer))) if outer.site.frame == read.site.frame => {
                let value = binding.value.clone().unwrap_or_default();
                if value == outer.value {
                    return;
                }
                let temporary = Held { value, site: binding.site, how: binding.how, ..*outer };
                (outer.site, Observation::Leak { outer: outer.clone(), read, by_macro: Some(temporary) })
            }
            (Some(binding), _) if self.is_from_caller(name, binding) => {
                let Some(outer) = current().filter(|outer| !outer.value.is_empty()) else { return };
                (outer.site, Observation::Leak { outer, read, by_macro: None })
            }
            _ => return,
        };
        if self.history.is_first(0, name, (read.word, other.place)) {
            self.history.record(name, observation);
        }
    }

    /// Remembers the first read of a scope that found nothing, in case that scope sets the variable later.
    fn note_miss(&mut self, name: Name, read: Access) {
        let Some(life) = self.variables.existing(name).map(|slot| &slot.life) else { return };
        let is_open = |miss: &Access| self.variables.scopes.iter().rev().take(8).any(|scope| scope.frame == miss.scope);
        if !life.miss.as_deref().is_some_and(|miss| !life.was_bound || is_open(miss)) {
            self.slot(name).life.miss = Some(Box::new(read));
        }
    }

    /// Called before the script sets a variable. Returns how it does, and the new binding's suspicion.
    #[inline]
    pub fn note_write(&mut self, name: Name, value: Option<&Value>, mut how: How) -> (How, u32) {
        if self.history.in_host {
            return (How::Implicit, 0);
        }
        let (command, site, directory, scope) =
            (self.history.command, self.site, self.directory as u32, self.scope_frame());
        let in_directory = self.is_directory(scope);
        let slot = self.slot(name);
        let (life, is_bound) = (&mut slot.life, !slot.bindings.is_empty());
        let extends = life.read_in == command;
        if extends && how == How::Set {
            how = How::Extended;
        }
        let Some(value) = value else { return (how, 0) };
        if life.first_set == Origin::NONE || life.last_directory != directory {
            life.first_set = if life.directories == 0 { site.place } else { life.first_set };
            (life.directories, life.last_directory) = (life.directories.saturating_add(1), directory);
        }
        if in_directory && how != How::Extended {
            life.last_in_directory = (value.len() < 200).then(|| value.clone());
        }
        let (miss, is_cached) = (life.miss.take(), slot.cache.is_some());
        if extends && (!is_bound || !in_directory) {
            self.history.extending.insert((site.place, name));
        }
        let new = || Held { value: value.clone(), site, how, scope, used: false };
        if let Some(read) = miss.filter(|read| read.command != command && read.scope == scope && how == How::Set) {
            self.history.record(name, Observation::EarlyRead { read: *read, later: new(), is_cached: false });
        }
        match how {
            How::Set if in_directory && is_cached => self.note_hiding(name, new()),
            How::Set if in_directory && !is_bound => self.note_stand_in(name, new()),
            How::Set | How::Raised if is_bound && !extends => return (how, self.note_displacing(name, how)),
            _ => {}
        }
        (how, 0)
    }

    fn note_stand_in(&mut self, name: Name, stand_in: Held) {
        let Some(life) = self.variables.existing(name).map(|slot| &slot.life) else { return };
        let rare = |lost: &&Held| life.directories <= if lost.how == How::Raised { 4 } else { 2 };
        let Some(lost) = life.grave.as_deref().filter(rare).filter(|lost| self.is_directory(lost.scope)).cloned()
        else {
            return;
        };
        if lost.site.place != stand_in.site.place
            && self.history.is_first(1, name, (stand_in.site.place, lost.site.place))
        {
            self.history.record(name, Observation::StandIn { lost, stand_in });
        }
    }

    /// The suspicion of a binding that the running command is about to make, if it does so on a macro's behalf.
    #[inline]
    pub fn note_displacing(&mut self, name: Name, how: How) -> u32 {
        let (mut frame, mut depth) = (self.site.frame, self.variables.depth());
        if how == How::Raised {
            (frame, depth) = (self.frames[self.scope_frame() as usize].site.frame, depth.saturating_sub(1));
        }
        let is_macro = |frame: &u32| matches!(self.frames[*frame as usize].kind, FrameKind::Macro(_));
        let bindings =
            self.variables.existing(name).filter(|_| is_macro(&frame)).map_or(&[][..], |slot| &slot.bindings);
        let Some(binding) = bindings.iter().rev().take(2).find(|binding| binding.depth == depth) else { return 0 };
        let outwards = |frame: &u32| is_macro(frame).then(|| self.frames[*frame as usize].site.frame);
        let is_callers = std::iter::successors(outwards(&frame), outwards).any(|frame| frame == binding.site.frame);
        match self.held(binding).filter(|outer| is_callers && binding.suspicion == 0 && !outer.value.is_empty()) {
            Some(outer) => self.history.suspect(Suspicion::Displaced(outer)),
            None if self.history.is_displacement(binding.suspicion) => binding.suspicion,
            None => 0,
        }
    }

    fn note_hiding(&mut self, name: Name, plain: Held) {
        let Some(slot) = self.variables.existing(name) else { return };
        let Some(entry) = slot.cache.as_ref().filter(|_| slot.bindings.iter().all(|binding| binding.value.is_none()))
        else {
            return;
        };
        let place = plain.site.place;
        let observation = match entry.declared_in {
            Some(directory) => {
                Observation::Shadow { declaration: entry.site, plain, is_beside: directory == self.directory }
            }
            None if entry.kind.as_ref().is_some_and(|kind| *kind == "INTERNAL") => {
                let lost =
                    Held { value: entry.value.clone(), site: entry.site, how: How::Cached, scope: 0, used: true };
                Observation::StandIn { lost, stand_in: plain }
            }
            None => return,
        };
        if self.history.is_first(2, name, (place, entry.site.place)) {
            self.history.record(name, observation);
        }
    }

    /// Called before the script declares a cache entry, which users can set unless it is forced.
    pub fn note_cache_declaration(&mut self, name: Name, default: &Value, for_users: bool) {
        let (site, scope, directory, in_host) = (self.site, self.scope_frame(), self.directory, self.history.in_host);
        let slot = self.slot(name);
        slot.life.optional = true;
        let miss = slot.life.miss.take().filter(|_| !slot.life.was_bound);
        if in_host {
            return;
        }
        self.history.declaring = for_users.then_some((self.history.command, directory));
        if let Some(read) = miss {
            let later = Held { value: default.clone(), site, how: How::Set, scope, used: false };
            self.history.record(name, Observation::EarlyRead { read: *read, later, is_cached: true });
        }
        let binding = self.variables.existing(name).and_then(|slot| slot.bindings.last());
        let plain = binding.filter(|binding| binding.how == How::Set).and_then(|binding| self.held(binding));
        let extends = self.variables.existing(name).is_some_and(|slot| slot.life.read_in == self.history.command);
        let survives = self.is_new(crate::language::policies::Policy::OPTION_HONOURS_VARIABLE);
        if let Some(plain) =
            plain.filter(|plain| for_users && survives && !extends && plain.scope == scope && self.is_directory(scope))
        {
            self.history.record(name, Observation::Shadow { declaration: site, plain, is_beside: true });
        }
    }

    /// The directory in which the running command declares an entry for users, if it does.
    pub fn declaring_directory(&self) -> Option<usize> {
        self.history.declaring.filter(|declaring| declaring.0 == self.history.command).map(|declaring| declaring.1)
    }

    /// Called when a binding goes out with its scope.
    #[inline]
    pub fn note_death(&mut self, name: Name, binding: Binding, scope: u32) {
        if let Some(value) = binding.value.filter(|value| is_named(binding.how) && !value.is_empty()) {
            if self.history.traced == Some(name) {
                self.history.events.push((EventKind::Died, binding.site, scope, Some(value.clone())));
            }
            self.bury(name, Held { value, site: binding.site, how: binding.how, scope, used: binding.read });
        }
    }

    #[inline]
    fn bury(&mut self, name: Name, dead: Held) {
        let (in_directory, depth) = (self.is_directory(dead.scope), self.variables.depth());
        let slot = self.slot(name);
        match (slot.bindings.last(), &mut slot.life.grave) {
            (Some(outer), _) => {
                let went_nowhere = !dead.used && outer.depth == depth && outer.value.as_ref() != Some(&dead.value);
                if went_nowhere
                    && is_named(outer.how)
                    && outer.site.frame < dead.scope
                    && (dead.how != How::Set || !in_directory)
                {
                    let suspicion = self.history.suspect(Suspicion::Stale(dead));
                    self.slot(name).bindings.last_mut().into_iter().for_each(|outer| outer.suspicion = suspicion);
                }
            }
            // A value that was handed up was meant to be shared, so a later stand-in does not take its place.
            (None, Some(grave)) if grave.how == How::Raised && dead.how != How::Raised && in_directory => {}
            (None, Some(grave)) => **grave = dead,
            (None, grave) => *grave = Some(Box::new(dead)),
        }
    }
}
