//! Everything that is known of a project's files together. The edges of a file are worked out when first asked for.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::conditions;
use crate::edges::{Edges, Outgoing};
use crate::generated::{Generators, Survey};
use crate::graph::{FileId, Reach};
use crate::name::Name;
use crate::project::{Project, UnitId};
use crate::providers::Providers;
use crate::shapes::Shapes;
use crate::table::{EntityId, Table};

pub(crate) struct Program<'a> {
    pub table: &'a Table<'a>,
    pub project: &'a Project,
    /// See [`conditions::settings`].
    pub settings: FxHashSet<Name>,
    pub shapes: Shapes,
    pub providers: Providers,
    pub generators: Generators,
    edges: Vec<OnceLock<Edges>>,
}

impl<'a> Program<'a> {
    pub fn new(table: &'a Table<'a>, project: &'a Project) -> Self {
        let declared = || {
            let shapes = Shapes::new(table);
            (Providers::new(table, &shapes), shapes)
        };
        let (survey, (mut providers, shapes)) = rayon::join(|| Survey::new(table), declared);
        let generators = Generators::new(survey, &mut providers);
        let edges = table.graph.files.iter().map(|_| OnceLock::new()).collect();
        Program { table, project, settings: conditions::settings(project), shapes, providers, generators, edges }
    }

    pub fn defining_file(&self, id: EntityId) -> Option<FileId> {
        let [definition] = self.providers.definitions(self.table, &self.shapes, id)[..] else { return None };
        Some(self.table.graph.file(self.table.file_of(definition)).context)
    }
}

/// A program as one unit's search sees it. The edges of its sources serve no other unit, so they are not kept.
pub(crate) struct View<'a> {
    pub program: &'a Program<'a>,
    sources: FxHashMap<FileId, Edges>,
}

impl<'a> View<'a> {
    /// `scratch` is overwritten, here and below.
    pub fn new(program: &'a Program<'a>, unit: UnitId, scratch: &mut Reach) -> Self {
        let sources = program.table.graph.sources[unit.0 as usize].iter().copied();
        let own = sources.filter(|&file| {
            program.providers.owners[file as usize].len() == 1 && program.edges[file as usize].get().is_none()
        });
        View { program, sources: own.map(|file| (file, Edges::new(program, file, scratch))).collect() }
    }

    #[inline]
    pub fn file_edges(&self, file: FileId, scratch: &mut Reach) -> &Edges {
        let shared = &self.program.edges[file as usize];
        let known = shared.get().or_else(|| self.sources.get(&file));
        known.unwrap_or_else(|| shared.get_or_init(|| Edges::new(self.program, file, scratch)))
    }

    #[inline]
    pub fn edges(&self, id: EntityId, scratch: &mut Reach) -> Outgoing<'_> {
        let table = self.program.table;
        let file = table.file_of(id);
        self.file_edges(file, scratch).of((id - table.ids(file).start) as usize)
    }
}
