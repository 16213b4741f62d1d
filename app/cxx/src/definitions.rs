//! What one version of a file defines, for telling what a change to it takes away.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::digests::digest;
use crate::facts::{Flags, Kind};
use crate::graph::{Nature, nature_of};
use crate::index::Symbol;
use crate::scan::{Language, scan};

#[derive(Default)]
pub struct Definitions {
    /// Each name with that of its class or namespace, and whether others can link to it whatever the macros are.
    names: FxHashMap<[u32; 2], bool>,
    /// A digest of each macro, expansion and included fragment.
    disguises: FxHashSet<u64>,
}

impl Definitions {
    pub fn new(text: &[u8]) -> Self {
        let (facts, mut found) = (scan(text, Language::Cxx), Self::default());
        for (index, entity) in facts.entities.iter().enumerate() {
            let (uses, flags) = (facts.uses_of(index), Flags::DEFINED | Flags::INTERNAL | Flags::CONDITIONAL);
            match entity.kind {
                Kind::Function | Kind::Variable => {
                    let qualifier = entity.owner.index().map(|owner| uses[owner].name);
                    let scope = qualifier.unwrap_or(facts.scopes[entity.scope as usize].name);
                    *found.names.entry([entity.name.0, scope.0]).or_default() |= entity.flags & flags == Flags::DEFINED;
                }
                Kind::Macro | Kind::Expansion => {
                    found.disguises.insert(digest((entity.name, Vec::from_iter(uses.iter().map(|used| used.name)))));
                }
                _ => {}
            }
        }
        let fragments = facts.includes().filter(|include| nature_of(include.path, false) != Nature::Header);
        found.disguises.extend(fragments.map(|include| digest(include.path)));
        found
    }

    /// Whether the file spells out a definition with the symbol's name, in a class or namespace of the same name.
    pub fn include(&self, symbol: &Symbol) -> bool {
        self.names.get(&symbol.names[..2]) == Some(&true)
    }

    /// Whether it defines or declares it. `Option level(Name, Hidden);` reads as a declaration, and is a definition.
    pub fn may_include(&self, symbol: &Symbol) -> bool {
        self.names.contains_key(&symbol.names[..2])
    }

    /// Whether the file has a macro, an expansion or an included fragment that `earlier` lacks. Any of those can define
    /// a name without spelling it.
    pub fn hide_more_than(&self, earlier: &Self) -> bool {
        !self.disguises.is_subset(&earlier.disguises)
    }
}
