//! Noticing what a new value hides or displaces, and keeping what dies with a scope.

use super::{Access, Held, Observation, Suspicion};
use crate::evaluator::Evaluator;
use crate::language::names::Name;
use crate::language::variables::Binding;
use crate::language::{Frame, FrameKind};
use crate::model::{EventKind, How};
use crate::text::{Origin, Value};

fn is_named(how: How) -> bool {
    matches!(how, How::Set | How::Extended | How::Raised)
}

impl Evaluator {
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
        // A scope that was opened since this directory, and has ended, lay below it.
        let is_below = |read: &Access| in_directory && read.scope > scope;
        if let Some(read) =
            miss.filter(|read| read.command != command && how == How::Set && (read.scope == scope || is_below(read)))
        {
            self.history.record(name, Observation::EarlyRead { read: *read, later: new(), is_cached: false });
        }
        if how == How::Raised && is_bound && !in_directory {
            self.note_misdirected(name, value);
        }
        match how {
            How::Set if in_directory && is_cached => self.note_hiding(name, new()),
            How::Set if in_directory && !is_bound => self.note_stand_in(name, new()),
            How::Set | How::Raised if is_bound && !extends => return (how, self.note_displacing(name, how)),
            _ => {}
        }
        (how, 0)
    }

    fn note_misdirected(&mut self, name: Name, value: &Value) {
        let Some(call) = self.variables.activations.last().filter(|call| call.function.parameters.contains(&name))
        else {
            return;
        };
        let binding = self.variables.existing(name).and_then(|slot| slot.bindings.last());
        let parameter = binding.filter(|it| it.how == How::Implicit && it.depth == call.depth && !it.read);
        let Some(parameter) = parameter.and_then(|binding| self.held(binding)) else { return };
        if *parameter.value != *self.names.bytes(name)
            && self.history.is_first(3, name, (self.site.place, Origin::NONE))
        {
            let set = Held { value: value.clone(), site: self.site, how: How::Raised, ..parameter };
            self.history.record(name, Observation::Misdirected { argument: parameter.value, set });
        }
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
            None if entry.site.place == Origin::NONE && entry.kind.is_none() => {
                Observation::Shadow { declaration: entry.site, plain, is_beside: false }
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

    #[cold]
    fn note_unheeded(&mut self, name: Name, dead: &Held) {
        let slot = self.slot(name);
        let outer = slot.bindings.last().map_or(slot.cache.as_ref().map(|entry| &entry.value), |it| it.value.as_ref());
        if outer == Some(&dead.value) || !self.history.is_first(4, name, (dead.site.place, Origin::NONE)) {
            return;
        }
        // A subdirectory inherits the value, and what a module of CMake's does with it is not known.
        let may_heed = |frame: &Frame| {
            matches!(frame.kind, FrameKind::Directory(_))
                || frame.site.place == Origin::NONE
                || matches!(frame.kind, FrameKind::Function(place) | FrameKind::Macro(place) if place == Origin::NONE)
        };
        let inner = &self.frames[dead.scope as usize..];
        if self.history.probed_at <= dead.scope as usize && !inner.iter().any(may_heed) {
            self.history.record(name, Observation::Unheeded { lost: dead.clone() });
        }
    }

    #[inline]
    fn bury(&mut self, name: Name, dead: Held) {
        let (in_directory, depth) = (self.is_directory(dead.scope), self.variables.depth());
        if !in_directory && !dead.used && self.names.bytes(name).starts_with(b"CMAKE_") {
            self.note_unheeded(name, &dead);
        }
        let slot = self.slot(name);
        match (slot.bindings.last(), &mut slot.life.grave) {
            (Some(outer), _) => {
                let went_nowhere = !dead.used && outer.depth == depth && outer.value.as_ref() != Some(&dead.value);
                if went_nowhere
                    && is_named(outer.how)
                    && outer.site.frame < dead.scope
                    && (dead.how != How::Set || !in_directory)
                {
                    let earlier = outer.suspicion;
                    let suspicion = self.history.suspect(Suspicion::Stale(dead, earlier));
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
