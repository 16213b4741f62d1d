//! What one version of a file defines, for telling what a change to it takes away.

use rustc_hash::FxHashSet;

use crate::digests::digest;
use crate::facts::{Entity, Facts, Flags, Kind};
use crate::graph::{Nature, nature_of};
use crate::index::Symbol;
use crate::scan::{Language, scan};

pub struct Definitions(Facts);

impl Definitions {
    pub fn new(text: &[u8]) -> Self {
        Self(scan(text, Language::Cxx))
    }

    /// Whether the file spells out a definition with the symbol's name, in a class or namespace of the same name.
    pub fn include(&self, symbol: &Symbol) -> bool {
        self.0.entities.iter().enumerate().any(|(index, entity)| {
            let qualifier = entity.owner.index().map(|owner| self.0.uses_of(index)[owner].name);
            let scope = qualifier.unwrap_or(self.0.scopes[entity.scope as usize].name);
            matches!(entity.kind, Kind::Function | Kind::Variable)
                && entity.is(Flags::DEFINED)
                && symbol.names[..2] == [entity.name.0, scope.0]
        })
    }

    /// Whether the file has a macro, an expansion or an included fragment that `earlier` lacks. Any of those can define
    /// a name without spelling it.
    pub fn hide_more_than(&self, earlier: &Self) -> bool {
        let known: FxHashSet<u64> = earlier.disguises().collect();
        self.disguises().any(|disguise| !known.contains(&disguise))
    }

    fn disguises(&self) -> impl Iterator<Item = u64> {
        let is_macro = |(_, entity): &(usize, &Entity)| matches!(entity.kind, Kind::Macro | Kind::Expansion);
        let macros = self.0.entities.iter().enumerate().filter(is_macro).map(|(index, entity)| {
            digest((entity.name, Vec::from_iter(self.0.uses_of(index).iter().map(|used| used.name))))
        });
        let fragments = self.0.includes().filter(|include| nature_of(include.path, false) != Nature::Header);
        macros.chain(fragments.map(|include| digest(include.path)))
    }
}
