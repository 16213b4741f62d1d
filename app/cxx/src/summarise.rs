//! Works out everything that the index says of one unit.

use cmedic_tree::path;
use rustc_hash::FxHashMap;

use crate::facts::{Flags, Kind};
use crate::graph::{FileId, Graph, Nature, Reach};
use crate::index::{GeneratedInclude, Place, Summary};
use crate::name::Name;
use crate::needs::Search;
use crate::program::{Program, View};
use crate::project::{Text, UnitId};
use crate::startup;

pub(crate) struct Summariser<'a> {
    program: &'a Program<'a>,
    pub search: Search<'a>,
}

impl<'a> Summariser<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Summariser { program, search: Search::new(program) }
    }

    /// Also gives the files beyond the unit's own includes that the summary rests on.
    pub fn summarise(&mut self, unit: UnitId) -> (Summary, Vec<FileId>) {
        let (program, table, graph) = (self.program, self.program.table, self.program.table.graph);
        let sources = &graph.sources[unit.0 as usize];
        let view = View::new(program, unit, &mut self.search.scratch);
        let (needs, undefined) = self.search.needs(&view, unit);
        let Search { own, visible, scratch, .. } = &mut self.search;
        let (registrations, consulted) = startup::registrations(&view, sources, scratch);
        let entities = || sources.iter().flat_map(|&file| table.entities(file)).map(|(_, entity)| entity);
        let mut included = own.files.iter().flat_map(|&file| &graph.file(file).includes);
        let headers = &visible.files[sources.len().min(visible.files.len())..];
        let is_read =
            |directory: &&Text| headers.iter().any(|&file| path::is_within(&graph.file(file).path, directory));
        let summary = Summary {
            needs,
            undefined,
            registrations,
            generated: generated_includes(graph, sources, scratch),
            partly_unread: sources.iter().any(|&file| graph.file(file).nature == Nature::Unread),
            has_opaque_code: included.clone().any(|inclusion| program.generators.is_self_contained(graph, inclusion)),
            defines_main: entities()
                .any(|entity| entity.name == const { Name::of(b"main") } && entity.is(Flags::DEFINED)),
            has_entry_points: sources
                .iter()
                .flat_map(|&file| table.entities(file))
                .any(|(id, entity)| entity.is(Flags::EXTERN_C) && program.providers.is_undeclared(id)),
            has_code: included.any(|inclusion| graph.file(inclusion.file).built)
                || entities().any(|entity| {
                    entity.kind == Kind::Expansion || entity.is(Flags::DEFINED) && entity.kind != Kind::Macro
                }),
            read_directories: program.project.units[unit.0 as usize]
                .include_directories
                .iter()
                .filter(is_read)
                .cloned()
                .collect(),
        };
        (summary, consulted)
    }
}

fn generated_includes(graph: &Graph, sources: &[FileId], reach: &mut Reach) -> Vec<GeneratedInclude> {
    let mut found = Vec::new();
    // For each file reached, the line of a source that leads to it.
    let mut origins = FxHashMap::default();
    for live in [true, false] {
        reach.fill(graph, sources.iter().copied(), |inclusion| {
            (inclusion.live || !live) && !graph.file(inclusion.file).built
        });
        for &file in &reach.files {
            let origin = origins.get(&file).copied();
            for inclusion in graph.file(file).includes.iter().filter(|inclusion| inclusion.live || !live) {
                let at = Place { file, line: inclusion.line };
                origins.entry(inclusion.file).or_insert_with(|| {
                    let from = origin.unwrap_or(at);
                    if graph.file(inclusion.file).built {
                        found.push(GeneratedInclude { file: inclusion.file, from, at, live });
                    }
                    from
                });
            }
        }
    }
    found
}
