//! Guesses at the names that macros put together with `##`, without expanding any.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{Flags, Form, Kind};
use crate::graph::{FileId, Graph, Nature};
use crate::name::Name;
use crate::table::{MACROS, Table, in_scope};

/// Only so many sources or macros of one name are looked at.
const MAX_NAMESAKES: usize = 16;

/// The sources that expand a macro where a definition could stand, by the macro's first argument.
pub(crate) struct Expanders<'a> {
    graph: &'a Graph,
    sources: FxHashMap<Name, Vec<FileId>>,
}

impl<'a> Expanders<'a> {
    pub fn new(table: &Table<'a>) -> Self {
        let mut sources: FxHashMap<Name, Vec<FileId>> = FxHashMap::default();
        for file in table.graph.ids().filter(|&file| table.graph.file(file).nature == Nature::Source) {
            // A macro given nothing but a name refers to a definition, rather than making one.
            let defining = table.entities(file).filter(|(_, entity)| {
                entity.kind == Kind::Expansion && !entity.is(Flags::DEFINED) && entity.max_arguments > 1
            });
            for (_, entity) in defining.filter(|(_, entity)| entity.key != Name::NONE) {
                let files = sources.entry(entity.key).or_default();
                files.extend((files.last() != Some(&file)).then_some(file));
            }
        }
        sources.retain(|_, files| files.len() <= MAX_NAMESAKES);
        Expanders { graph: table.graph, sources }
    }

    /// Those that give a macro this stem, and see the file that declares what it would define.
    pub fn of(&self, stem: Name, declared_in: FileId) -> impl Iterator<Item = FileId> {
        self.sources
            .get(&stem)
            .into_iter()
            .flatten()
            .copied()
            .filter(move |&source| self.graph.sees(source, declared_in))
    }
}

/// Whether a macro of this name pastes.
pub(crate) fn pastes(table: &Table, name: Name) -> bool {
    let macros = in_scope(table.named(name).free, MACROS).take(MAX_NAMESAKES);
    macros.flat_map(|entry| table.uses(entry.id)).any(|used| used.form == Form::Pasted)
}

/// The first or last letters of every pasted name.
pub(crate) fn fragments(table: &Table) -> FxHashSet<Name> {
    let entities = table.graph.ids().into_par_iter().flat_map_iter(|file| table.entities(file));
    let uses = entities.filter(|(_, entity)| entity.kind == Kind::Macro).flat_map_iter(|(id, _)| table.uses(id));
    uses.filter(|used| used.form == Form::Pasted).map(|used| used.name).collect()
}
