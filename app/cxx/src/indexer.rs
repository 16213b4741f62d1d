//! Builds an [`Index`], from the cache as far as it can.

use std::sync::Arc;

use cmedic_tree::{Cache, Result, Tree, path};
use rayon::prelude::*;

use crate::facts::{Flags, Kind};
use crate::graph::{FileId, Graph, Nature, Reach};
use crate::index::{GeneratedInclude, Index, Place, Summary};
use crate::name::Name;
use crate::needs::Search;
use crate::program::Program;
use crate::project::{Project, Text, UnitId};
use crate::startup::Startup;
use crate::store::Store;
use crate::table::Table;

/// Keeps what it has scanned, so one indexer should serve all the trees of an analysis.
pub struct Indexer {
    store: Store,
}

impl Indexer {
    pub fn new(cache: Cache) -> Self {
        Indexer { store: Store::new(cache) }
    }

    pub fn index(&self, tree: &Tree, project: &Project) -> Result<Arc<Index>> {
        let t = std::time::Instant::now();
        let graph = Graph::build(tree, project, &self.store)?;
        eprintln!("graph {:?} {} files {} entities {} uses", t.elapsed(), graph.files.len(), graph.files.iter().map(|f| f.facts.entities.len()).sum::<usize>(), graph.files.iter().map(|f| f.facts.uses.len()).sum::<usize>());
        self.store.save();
        let table = Table::new(&graph);
        eprintln!("table {:?}", t.elapsed());
        let program = Program::new(&table);
        eprintln!("program {:?}", t.elapsed());
        let units: Vec<UnitId> = graph.units().collect();
        let start = || (Search::new(&program), Startup::new(&program));
        let units = units.into_par_iter().map_init(start, |(search, startup), unit| summarise(&program, project, unit, search, startup)).collect();
        eprintln!("units {:?}", t.elapsed());
        let built = (0..graph.files.len() as FileId).filter(|&file| graph.file(file).built).collect();
        Ok(Arc::new(Index { paths: graph.files.iter().map(|file| file.path.clone()).collect(), built, units }))
    }
}

fn summarise(program: &Program, project: &Project, unit: UnitId, search: &mut Search, startup: &mut Startup) -> Summary {
    let (table, graph) = (program.table, program.table.graph);
    let sources = &graph.sources[unit.0 as usize];
    let entities = || sources.iter().flat_map(|&file| table.entities(file));
    let needs = search.needs(unit);
    let is_read = |directory: &&Text| search.visible.files.iter().any(|&file| path::is_within(&graph.file(file).path, directory) && !sources.contains(&file));
    let read_directories = project.units[unit.0 as usize].include_directories.iter().filter(is_read).cloned().collect();
    Summary {
        needs,
        read_directories,
        has_code: sources.iter().any(|&file| graph.file(file).includes.iter().any(|inclusion| graph.file(inclusion.file).built))
            || entities().any(|(_, entity)| entity.is(Flags::DEFINED) || entity.kind == Kind::Expansion),
        registrations: startup.registrations(sources),
        generated: generated_includes(graph, sources, &mut search.scratch),
        partly_unread: sources.iter().any(|&file| graph.file(file).nature == Nature::Unread),
        defines_main: entities().any(|(_, entity)| {
            entity.name == const { Name::of(b"main") } && entity.kind == Kind::Function && entity.is(Flags::DEFINED)
        }),
    }
}

fn generated_includes(graph: &Graph, sources: &[FileId], reach: &mut Reach) -> Vec<GeneratedInclude> {
    let mut found = Vec::new();
    // For each file reached, the line of a source that leads to it.
    let mut origins = rustc_hash::FxHashMap::default();
    for live in [true, false] {
        reach.fill(graph, sources.iter().copied(), |inclusion| inclusion.live || !live);
        for &file in reach.files.iter().filter(|&&file| !graph.file(file).built && graph.file(file).nature != Nature::TableGen) {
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
