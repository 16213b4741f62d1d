//! Everything that is known of a project's files together. The edges of a file are worked out when first asked for.

use std::sync::OnceLock;

use crate::edges::{Edge, Edges};
use crate::generated::Generators;
use crate::graph::{FileId, Reach};
use crate::providers::Providers;
use crate::shapes::Shapes;
use crate::table::{EntityId, Table};

pub(crate) struct Program<'a> {
    pub table: &'a Table<'a>,
    pub shapes: Shapes,
    pub providers: Providers,
    pub generators: Generators,
    edges: Vec<OnceLock<Edges>>,
}

impl<'a> Program<'a> {
    pub fn new(table: &'a Table<'a>) -> Self {
        let shapes = Shapes::new(table);
        let mut providers = Providers::new(table, &shapes);
        let generators = Generators::new(table, &mut providers);
        let edges = table.graph.files.iter().map(|_| OnceLock::new()).collect();
        Program { table, shapes, providers, generators, edges }
    }

    pub fn defining_file(&self, id: EntityId) -> Option<FileId> {
        let [definition] = self.providers.definitions(self.table, &self.shapes, id)[..] else { return None };
        Some(self.table.graph.file(self.table.file_of(definition)).context)
    }

    /// `scratch` is overwritten.
    pub fn file_edges(&self, file: FileId, scratch: &mut Reach) -> &Edges {
        self.edges[file as usize].get_or_init(|| Edges::new(self, file, scratch))
    }

    pub fn edges(&self, id: EntityId, scratch: &mut Reach) -> &[Edge] {
        let file = self.table.file_of(id);
        self.file_edges(file, scratch).of((id - self.table.ids(file).start) as usize)
    }
}
