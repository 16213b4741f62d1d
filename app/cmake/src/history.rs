//! Recording the life of variables.

use rustc_hash::FxHashSet;

use crate::evaluator::Evaluator;
use crate::generate::Output;
use crate::language::Site;
use crate::language::names::Name;
use crate::language::variables::{Binding, How};
use crate::model::{EmptyRead, ScopeHistory};
use crate::text::{Origin, Value};

#[derive(Default)]
pub struct History {
    seen: FxHashSet<(Origin, Name)>,
    empty_reads: Vec<(Name, Origin, Site)>,
}

impl History {
    pub fn begin_command(&mut self) {}
    pub fn note_optional(&mut self, _: Name) {}
}

impl Evaluator {
    pub fn dereference(&mut self, name: Name, origin: Origin) -> Option<Value> {
        let value = self.lookup(name);
        if value.is_none() && self.history.seen.insert((origin, name)) {
            self.history.empty_reads.push((name, origin, self.site));
        }
        value
    }

    pub fn test_variable(&mut self, name: Name, _: Origin) -> Option<Value> {
        self.lookup(name)
    }

    pub fn note_read(&mut self, _: Name, _: bool) {}

    pub fn note_write(&mut self, _: Name, _: Option<&Value>, how: How) -> How {
        how
    }

    pub fn note_death(&mut self, _: Name, _: Binding, _: u32) {}

    pub fn note_cache_declaration(&mut self, _: Name, _: &Value, _: bool) {}

    pub fn scope_history(&self, out: &mut Output) -> ScopeHistory {
        let read = |&(name, origin, site): &(Name, Origin, Site)| {
            Some(EmptyRead {
                word: self.places.span(origin)?,
                variable: out.text(self.names.bytes(name)),
                call: out.call(self, site),
            })
        };
        ScopeHistory { empty_reads: self.history.empty_reads.iter().filter_map(read).collect() }
    }
}
