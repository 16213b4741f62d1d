//! Turns what was observed into the model's terms.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::references::{Keyword, Mention};
use super::{Access, Held, Observation};
use crate::evaluator::Evaluator;
use crate::generate::Output;
use crate::language::FrameKind;
use crate::language::names::Name;
use crate::model::{
    Assignment, Blank, Computed, EarlyRead, Event, Leak, LeakKind, Loss, Misdirected, Read, Reference, Scope,
    ScopeHistory, ScopeId, ScopeKind, Shadow, StandIn, Text, Undeclared, Undefined, Unheeded, Variable,
};
use crate::text::{Origin, Value};

/// The most of a value that is kept for showing.
const SHOWN_BYTES: usize = 300;

struct Writer<'a> {
    state: &'a Evaluator,
    out: &'a mut Output,
    history: ScopeHistory,
    scope_ids: FxHashMap<u32, ScopeId>,
}

impl Evaluator {
    pub fn scope_history(&mut self, out: &mut Output) -> ScopeHistory {
        let references = self.references();
        let mut writer = Writer { state: self, out, history: ScopeHistory::default(), scope_ids: FxHashMap::default() };
        self.names.all().for_each(|name| writer.variable(name));
        for (name, observation) in &self.history.observations {
            writer.observation(*name, observation);
        }
        for (mention, is_spelt) in references.undefined {
            let reference = writer.reference(mention);
            writer.history.undefined.extend(reference.map(|reference| Undefined { reference, is_spelt }));
        }
        for Keyword { mention, parse, lacks } in references.undeclared {
            let lacks = lacks.map(|prefix| writer.out.text(&prefix));
            let is_inherited = self.history.found.contains(mention.word.0 as usize);
            let found = writer.reference(mention).zip(self.places.span(parse));
            writer.history.undeclared.extend(found.map(|(reference, parse)| Undeclared {
                reference,
                parse,
                lacks,
                is_inherited,
            }));
        }
        let mut blanks: Vec<_> = self.history.blanks.iter().copied().collect();
        blanks.sort_unstable();
        for (name, file) in blanks {
            let template = writer.out.path(&self.names.bytes(file).to_str_lossy());
            writer.history.blanks.push(Blank { variable: writer.out.name(self, name), template });
        }
        for (kind, site, scope, value) in &self.history.events {
            let call = (site.place != Origin::NONE).then(|| writer.out.call(self, *site));
            let event = Event {
                kind: *kind,
                call,
                scope: writer.scope(*scope),
                value: value.as_ref().map(|it| writer.shown(it)),
            };
            writer.history.trace.push(event);
        }
        writer.history
    }
}

impl Writer<'_> {
    fn shown(&mut self, value: &Value) -> Text {
        match value.get(..SHOWN_BYTES) {
            Some(start) => self.out.text(&[start, b"..."].concat()),
            None => self.out.text(value),
        }
    }

    fn reference(&mut self, Mention { name, word, is_test }: Mention) -> Option<Reference> {
        let word = self.state.places.span(word)?;
        Some(Reference { variable: self.out.name(self.state, name), word, is_test })
    }

    fn variable(&mut self, name: Name) {
        let Some(slot) = self.state.variables.existing(name) else { return };
        let (life, text) = (&slot.life, self.state.names.bytes(name));
        if (life.was_bound || life.optional || slot.cache.is_some()) && !text.starts_with(b"__") {
            let value = slot.cache.as_ref().map(|entry| &entry.value).or(life.last_in_directory.as_ref());
            let variable = Variable {
                set_at: self
                    .state
                    .places
                    .span(life.first_set)
                    .or_else(|| self.state.places.span(slot.cache.as_ref()?.site.place)),
                directories: life.directories,
                read: life.was_read,
                mentioned: life.is_mentioned,
                optional: life.optional || slot.cache.is_some(),
                value: value
                    .filter(|value| value.len() < SHOWN_BYTES && !value.contains(&b';'))
                    .map(|value| self.out.text(value)),
            };
            self.history.variables.insert(self.out.text(text), variable);
        } else if let Some(miss) = life.miss.as_deref().filter(|_| !life.is_mentioned && text.contains(&b'_'))
            && let Some(word) = self.state.places.span(miss.word).filter(|_| miss.word != miss.site.place)
        {
            self.history.computed.push(Computed { variable: self.out.text(text), word });
        }
    }

    /// The scope that a frame belongs to. Macros and included files have none of their own.
    fn scope(&mut self, mut frame: u32) -> ScopeId {
        let state = self.state;
        while matches!(state.frames[frame as usize].kind, FrameKind::Macro(_) | FrameKind::Include) {
            frame = state.frames[frame as usize].site.frame;
        }
        if let Some(&id) = self.scope_ids.get(&frame) {
            return id;
        }
        let opening = state.frames[frame as usize];
        let command = self.out.name(state, state.places.command(opening.site.place));
        let (kind, name, definition) = match opening.kind {
            FrameKind::Directory(id) => {
                (ScopeKind::Directory, self.out.path(&state.project.directories[id as usize].source), None)
            }
            FrameKind::Function(place) => (ScopeKind::Function, command, state.places.span(place)),
            _ => (ScopeKind::Block, command, None),
        };
        let opened = (opening.site.place != Origin::NONE).then(|| self.out.call(state, opening.site));
        let parent = (frame != 0).then(|| self.scope(opening.site.frame));
        let id = ScopeId(self.history.scopes.len() as u32);
        self.history.scopes.push(Scope { kind, name, opened, definition, parent });
        self.scope_ids.insert(frame, id);
        id
    }

    fn assignment(&mut self, held: &Held) -> Option<Assignment> {
        self.state.places.span(held.site.place)?;
        let call = self.out.call(self.state, held.site);
        Some(Assignment {
            call,
            value: self.shown(&held.value),
            how: held.how,
            scope: self.scope(held.scope),
            by: self.scope(held.site.frame),
            used: held.used,
        })
    }

    fn read(&mut self, name: Name, access: &Access) -> Option<Read> {
        let history = &self.state.history;
        Some(Read {
            word: self.state.places.span(access.word)?,
            call: self.out.call(self.state, access.site),
            scope: self.scope(access.scope),
            is_test: access.is_test,
            extends: history.extending.contains(&(access.site.place, name)),
            missed_at_times: history.missed.contains(access.word.0 as usize),
            // One command reads all of a template's variables.
            found_at_times: match history.filling.contains(&access.word) {
                true => history.filled.contains(&(access.word, name)),
                false => history.found.contains(access.word.0 as usize),
            },
        })
    }

    /// `None` where some part of it did not happen in the tree.
    fn observation(&mut self, name: Name, observation: &Observation) -> Option<()> {
        let variable = self.out.name(self.state, name);
        match observation {
            Observation::Loss { lost, read, instead } => {
                // Starting a list afresh under a name that was used before is no loss, and is most of what is seen.
                if self.state.history.extending.contains(&(read.site.place, name)) && instead.is_none() && lost.used {
                    return None;
                }
                let (lost, read) = (self.assignment(lost)?, self.read(name, read)?);
                let instead = instead.as_ref().and_then(|held| self.assignment(held));
                self.history.losses.push(Loss { variable, lost, read, instead });
            }
            Observation::StandIn { lost, stand_in } => {
                let (lost, stand_in) = (self.assignment(lost)?, self.assignment(stand_in)?);
                self.history.stand_ins.push(StandIn { variable, lost, stand_in });
            }
            Observation::Unheeded { lost } => {
                let lost = self.assignment(lost)?;
                self.history.unheeded.push(Unheeded { variable, lost });
            }
            Observation::Misdirected { argument, set } => {
                let (argument, set) = (self.shown(argument), self.assignment(set)?);
                self.history.misdirected.push(Misdirected { parameter: variable, argument, set });
            }
            Observation::Leak { outer, read, by_macro } => {
                let kind = match by_macro {
                    Some(held) => LeakKind::Clobbered(self.assignment(held)?),
                    None => LeakKind::Inward,
                };
                let (outer, read) = (self.assignment(outer)?, self.read(name, read)?);
                self.history.leaks.push(Leak { variable, kind, outer, read });
            }
            Observation::Shadow { declaration, plain, is_beside } => {
                let plain = self.assignment(plain)?;
                let declaration = (declaration.place != Origin::NONE).then(|| self.out.call(self.state, *declaration));
                let consulted = self.state.variables.existing(name)?.cache.as_ref().is_some_and(|entry| entry.read);
                self.history.shadows.push(Shadow { variable, declaration, plain, is_beside: *is_beside, consulted });
            }
            Observation::EarlyRead { read, later, is_cached } => {
                let (read, later) = (self.read(name, read)?, self.assignment(later)?);
                self.history.early_reads.push(EarlyRead { variable, read, later, is_cached: *is_cached });
            }
        }
        Some(())
    }
}
