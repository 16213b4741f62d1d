//! Guesses at the names that macros put together with `##`, without expanding any.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{Flags, Form, Kind};
use crate::graph::{FileId, Graph, Nature};
use crate::name::Name;
use crate::table::Table;

/// Only so many sources of one word are looked at.
const MAX_NAMESAKES: usize = 16;

/// The sources that expand a macro where a definition could stand, by the macro's first argument.
pub(crate) struct Expanders<'a> {
    graph: &'a Graph,
    /// By that word, and whether other arguments follow it.
    sources: FxHashMap<(Name, bool), Vec<FileId>>,
}

impl<'a> Expanders<'a> {
    pub fn new(table: &Table<'a>) -> Self {
        let mut sources: FxHashMap<_, Vec<FileId>> = FxHashMap::default();
        for file in table.graph.ids().filter(|&file| table.graph.file(file).nature == Nature::Source) {
            let expansions =
                table.entities(file).filter(|(_, entity)| entity.kind == Kind::Expansion && !entity.is(Flags::DEFINED));
            for (_, entity) in expansions.filter(|(_, entity)| entity.key != Name::NONE) {
                let files = sources.entry((entity.key, entity.max_arguments > 1)).or_default();
                files.extend((files.last() != Some(&file)).then_some(file));
            }
        }
        sources.retain(|_, files| files.len() <= MAX_NAMESAKES);
        Expanders { graph: table.graph, sources }
    }

    /// Those that give a macro this word, alone or with more, and see the file that declares what it would define.
    pub fn of(&self, word: Name, with_more: bool, declared_in: FileId) -> impl Iterator<Item = FileId> {
        let sources = self.sources.get(&(word, with_more)).into_iter().flatten().copied();
        sources.filter(move |&source| self.graph.sees(source, declared_in))
    }
}

/// The first or last letters of every pasted name.
pub(crate) fn fragments(table: &Table) -> FxHashSet<Name> {
    let entities = table.graph.ids().into_par_iter().flat_map_iter(|file| table.entities(file));
    let uses = entities.filter(|(_, entity)| entity.kind == Kind::Macro).flat_map_iter(|(id, _)| table.uses(id));
    uses.filter(|used| used.form == Form::Pasted).map(|used| used.name).collect()
}
