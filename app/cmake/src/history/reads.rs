//! Noticing the reads that find nothing, or something that they may not have meant to.

use super::{Access, Held, Observation, Suspicion};
use crate::evaluator::Evaluator;
use crate::language::names::Name;
use crate::language::variables::Binding;
use crate::limits;
use crate::model::{EventKind, How};
use crate::text::{Origin, Value};

impl Evaluator {
    /// Whether the running function sees its caller's value of a variable that it sets itself.
    #[inline]
    fn is_from_caller(&self, name: Name, binding: &Binding) -> bool {
        self.variables.activations.last().is_some_and(|call| binding.depth < call.depth && call.function.writes(name))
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

    /// Reads a variable for a template, whose path is `file` if it has one.
    pub fn observe_in_template(&mut self, name: Name, file: Option<Name>, is_test: bool) -> Option<Value> {
        let place = self.site.place;
        self.history.filling.insert(place);
        let value = self.observe(name, place, is_test);
        let is_new = match (&value, file) {
            _ if self.history.in_host => false,
            (Some(_), _) => self.history.filled.insert((place, name)),
            (None, file) => file.is_some_and(|file| self.history.blanks.insert((name, file))),
        };
        limits::hold(if is_new { 64 } else { 0 });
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
                self.history.missed.grow_and_insert(read.word.0 as usize);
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
            (Some(binding), Some(Suspicion::Stale(..))) => {
                return self.note_stale(name, read, binding.suspicion, current());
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

    /// Records the last few changes that inner scopes made to their own copies of a value that is now read.
    fn note_stale(&mut self, name: Name, read: Access, mut suspicion: u32, instead: Option<Held>) {
        for _ in 0..16 {
            let Some(Suspicion::Stale(lost, earlier)) = self.history.suspicion(suspicion) else { return };
            let lost = lost.clone();
            suspicion = *earlier;
            if self.history.is_first(0, name, (read.word, lost.site.place)) {
                self.history.record(name, Observation::Loss { lost, read, instead: instead.clone() });
            }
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
}
