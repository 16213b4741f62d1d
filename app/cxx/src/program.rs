//! Everything that is known of a project's files together. The edges of a file are worked out when first asked for.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::conditions;
use crate::edges::{Edge, Edges};
use crate::generated::Generators;
use crate::graph::{FileId, Nature, Reach};
use crate::name::Name;
use crate::project::{Project, UnitId};
use crate::providers::Providers;
use crate::shapes::Shapes;
use crate::snapshot::digest;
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
        let shapes = Shapes::new(table);
        let mut providers = Providers::new(table, &shapes);
        let generators = Generators::new(table, &mut providers);
        let edges = table.graph.files.iter().map(|_| OnceLock::new()).collect();
        Program { table, project, settings: conditions::settings(project), shapes, providers, generators, edges }
    }

    /// Digests that do not depend on how files and units are numbered: of what each file means to those that reach it, of
    /// what concerns every unit, and of the records that each unit compiles.
    pub fn digests(&self, identities: &[u64]) -> (Vec<u64>, u64, Vec<u64>) {
        let (table, graph) = (self.table, self.table.graph);
        let paths: Vec<u64> = graph.files.par_iter().map(|file| digest(&file.path)).collect();
        let of_units =
            |units: &[UnitId]| digest(units.iter().map(|unit| identities[unit.0 as usize]).collect::<Vec<_>>());
        let sets: Vec<u64> = self.providers.sets.iter().map(|units| of_units(units)).collect();
        let of_entity = |id: EntityId| (paths[table.file_of(id) as usize], table.locate(id).1);
        let files = graph.files.par_iter().enumerate().map(|(index, file)| {
            let includes: Vec<u64> = file.includes.iter().map(|inclusion| paths[inclusion.file as usize]).collect();
            let supplies =
                table.ids(index as FileId).map(|id| (self.providers.of(id), self.providers.is_undeclared(id)));
            let supplies: Vec<u64> = supplies
                .map(|(supply, undeclared)| {
                    sets[supply.set as usize] ^ u64::from(supply.certain) ^ u64::from(undeclared) << 1
                })
                .collect();
            let opaque = self.generators.opaque.get(&(index as FileId)).map(|supply| sets[supply.set as usize]);
            let outside = (supplies, self.providers.definers[index], opaque, of_units(&self.providers.owners[index]));
            let how = (file.nature, file.built, file.configured, file.group, paths[file.context as usize]);
            digest((paths[index], how, file.facts.digest, includes, &table.usings[index], outside))
        });
        let unordered = |digests: &mut dyn Iterator<Item = u64>| digests.fold(0, u64::wrapping_add);
        let tablegen = graph.files.iter().zip(&paths).filter(|(file, _)| file.nature == Nature::TableGen);
        let shared = [
            unordered(&mut table.namespaces().map(digest)),
            unordered(&mut tablegen.map(|(file, path)| digest((path, file.facts.digest)))),
            unordered(
                &mut self
                    .providers
                    .pasted
                    .iter()
                    .map(|(name, supply)| digest((name, sets[supply.set as usize], supply.certain))),
            ),
            unordered(
                &mut self
                    .generators
                    .groups
                    .iter()
                    .flat_map(|(name, inputs)| inputs.iter().map(|&input| digest((*name, paths[input as usize])))),
            ),
            unordered(&mut self.settings.iter().map(digest)),
            digest(&self.project.predefined),
        ];
        let compiled = self
            .generators
            .compiled
            .par_iter()
            .map(|all| digest(all.iter().map(|one| (of_entity(one.record), one.defines)).collect::<Vec<_>>()));
        (files.collect(), digest(shared), compiled.collect())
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

    pub fn file_edges(&self, file: FileId, scratch: &mut Reach) -> &Edges {
        let shared = &self.program.edges[file as usize];
        let known = shared.get().or_else(|| self.sources.get(&file));
        known.unwrap_or_else(|| shared.get_or_init(|| Edges::new(self.program, file, scratch)))
    }

    pub fn edges(&self, id: EntityId, scratch: &mut Reach) -> &[Edge] {
        let table = self.program.table;
        let file = table.file_of(id);
        self.file_edges(file, scratch).of((id - table.ids(file).start) as usize)
    }
}
