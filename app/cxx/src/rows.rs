//! Tables of macro calls, such as a `.def` file of passes, which a source includes after it has defined the macro.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{Flags, Kind, Placement};
use crate::graph::{FileId, Nature};
use crate::table::{EntityId, Table};

/// The rows whose arguments `source` is sure to compile.
pub(crate) fn compiled_rows(table: &Table, source: FileId) -> Vec<EntityId> {
    let includes = &table.graph.file(source).includes;
    if includes.iter().all(|inclusion| inclusion.placement != Placement::Rows) {
        return Vec::new();
    }
    let mut macros = table.entities(source).map(|(_, entity)| entity).filter(|it| it.kind == Kind::Macro).peekable();
    let mut compiled: FxHashMap<FileId, FxHashSet<_>> = FxHashMap::default();
    for inclusion in includes {
        // A table undefines its macros at its end, so only those since the last include count.
        let defined = std::iter::from_fn(|| macros.next_if(|entity| entity.line < inclusion.line));
        let latest: FxHashMap<_, _> = defined.map(|entity| (entity.name, entity.flags)).collect();
        if inclusion.live && table.graph.file(inclusion.file).nature == Nature::Fragment {
            let compiles = |flags: &Flags| *flags & (Flags::EXPLICIT | Flags::CONDITIONAL) == Flags::EXPLICIT;
            let names = latest.into_iter().filter(|(_, flags)| compiles(flags)).map(|(name, _)| name);
            compiled.entry(inclusion.file).or_default().extend(names);
        }
    }
    let mut rows = Vec::new();
    for inclusion in includes {
        if let Some(names) = compiled.remove(&inclusion.file) {
            let calls = table.entities(inclusion.file).filter(|(_, entity)| entity.kind == Kind::Expansion);
            rows.extend(calls.filter(|(_, entity)| names.contains(&entity.name)).map(|(id, _)| id));
        }
    }
    rows
}
