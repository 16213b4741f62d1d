//! Which units compile the code that TableGen makes of each record.

use cmedic_tree::path;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{Form, Kind};
use crate::graph::{FileId, Graph, Nature, Reach};
use crate::name::Name;
use crate::project::UnitId;
use crate::providers::{Providers, Supply, Units, add_unit};
use crate::table::{EntityId, Table};

/// A record, or a function generated from one, whose code a unit compiles, and the `#include` that brings it in.
#[derive(Clone, Copy)]
pub(crate) struct Compiled {
    pub record: EntityId,
    pub file: FileId,
    pub line: u32,
    /// The unit holds the record's definitions, rather than some other product of it.
    pub defines: bool,
}

pub(crate) struct Generators {
    /// For each unit.
    pub compiled: Vec<Vec<Compiled>>,
    /// For a generated header whose names we cannot foresee, the units that may define what it declares.
    pub opaque: FxHashMap<FileId, Supply>,
    /// The TableGen inputs whose passes each generated function registers.
    pub groups: FxHashMap<Name, Vec<FileId>>,
    /// The names that occur in the C++ inside TableGen files, which generated classes may therefore have as members.
    pub names: FxHashSet<Name>,
}

/// The backend gives it to each operation whose result types it can work out, provided that it is included.
const IMPLIED_INTERFACE: Name = Name::of(b"InferTypeOpInterface");

fn input_of(graph: &Graph, output: FileId) -> Option<FileId> {
    let file = graph.file(output);
    file.includes.first().filter(|_| file.built).map(|inclusion| inclusion.file)
}

/// By convention `X.cpp.inc` holds the definitions of what `X.h.inc` declares.
fn holds_definitions(output: &str) -> bool {
    output.ends_with(".cpp.inc")
}

impl Generators {
    /// Whether a file is generated code that may include and use what its includer never sees. The tables that TableGen
    /// makes for one directory's private use only draw on their includer's headers.
    pub fn is_self_contained(&self, graph: &Graph, file: FileId) -> bool {
        let is_public = graph.file(file).path.contains("/include/");
        graph.file(file).built && (input_of(graph, file).is_none() || (is_public && self.opaque.contains_key(&file)))
    }

    pub fn new(table: &Table, providers: &mut Providers) -> Self {
        let graph = table.graph;
        let inputs: FxHashSet<FileId> =
            (0..graph.files.len() as FileId).filter_map(|file| input_of(graph, file)).collect();
        let mut compiled = vec![Vec::new(); graph.sources.len()];
        // For each TableGen file: the units that include its definitions, and those that include anything of it.
        let mut includers: FxHashMap<FileId, (Units, Units)> = FxHashMap::default();
        let mut selectors: FxHashMap<EntityId, Units> = FxHashMap::default();
        let (mut own, mut parts) = (Reach::new(graph), Reach::new(graph));
        for unit in graph.units() {
            graph.own_files(unit, &mut own);
            let macros = own
                .files
                .iter()
                .flat_map(|&file| table.entities(file))
                .filter(|(_, entity)| entity.kind == Kind::Macro);
            let selected: FxHashSet<Name> = macros.map(|(_, entity)| entity.key).collect();
            let mut seen = FxHashSet::default();
            for &file in &own.files {
                for inclusion in &graph.file(file).includes {
                    let Some(input) = input_of(graph, inclusion.file) else { continue };
                    let defines = holds_definitions(&graph.file(inclusion.file).path);
                    if !seen.insert((input, defines)) {
                        continue;
                    }
                    if defines {
                        parts.fill(graph, [input], |_| true);
                        let seen = parts.files.iter().flat_map(|&part| table.entities(part));
                        let interfaces = seen.filter(|(_, entity)| {
                            entity.kind == Kind::GeneratedInterface && entity.name == IMPLIED_INTERFACE
                        });
                        compiled[unit.0 as usize].extend(interfaces.map(|(record, _)| Compiled {
                            record,
                            file,
                            line: inclusion.line,
                            defines: false,
                        }));
                    }
                    // An input's parts are the files beside it that it includes, unless they are inputs themselves.
                    let directory = path::parent(&graph.file(input).path);
                    parts.fill(graph, [input], |part| {
                        !inputs.contains(&part.file) && path::is_within(&graph.file(part.file).path, directory)
                    });
                    for &part in &parts.files {
                        let (definers, any) = includers.entry(part).or_default();
                        add_unit(if defines { definers } else { any }, unit);
                        for (record, entity) in table.entities(part).filter(|(_, entity)| entity.kind == Kind::Record) {
                            let chosen = entity.key != Name::NONE && selected.contains(&entity.key);
                            if chosen {
                                add_unit(selectors.entry(record).or_default(), unit);
                            }
                            if chosen || defines || entity.key == Name::NONE {
                                // Definitions that cover passes without choosing any only create them, with the function that follows each record.
                                let record = record + u32::from(!chosen && entity.key != Name::NONE);
                                let defines = chosen || defines;
                                compiled[unit.0 as usize].push(Compiled {
                                    record,
                                    file,
                                    line: inclusion.line,
                                    defines,
                                });
                            }
                        }
                    }
                }
            }
        }
        let mut opaque_inputs = FxHashMap::default();
        for file in (0..graph.files.len() as FileId).filter(|&file| graph.file(file).nature == Nature::TableGen) {
            let Some((definers, any)) = includers.remove(&file) else { continue };
            let mut foreseen = !definers.is_empty();
            let mut units: &[UnitId] = &[];
            for (id, entity) in table.entities(file) {
                if entity.kind == Kind::Record {
                    foreseen |= entity.key != Name::NONE;
                    units = if entity.key == Name::NONE {
                        &definers
                    } else {
                        selectors.get(&id).map_or(&[], |units| units)
                    };
                }
                if !units.is_empty() {
                    providers.supply(id, units.into(), entity.kind != Kind::Record);
                }
            }
            if !foreseen {
                opaque_inputs.insert(file, any);
            }
        }
        let outputs = 0..graph.files.len() as FileId;
        let definers = |output: FileId| {
            let mut units: Units = opaque_inputs.get(&input_of(graph, output)?)?.clone();
            // The definitions live in the directory that the output's own is named after, if there is one.
            let directory = path::file_name(path::parent(&graph.file(output).path));
            let is_there = |unit: &UnitId| {
                graph.sources[unit.0 as usize]
                    .first()
                    .is_some_and(|&source| graph.file(source).path.split('/').any(|part| part == directory))
            };
            if units.iter().any(is_there) {
                units.retain(|unit| is_there(unit));
            }
            Some((output, providers.intern(units, false)))
        };
        let opaque = outputs.filter_map(definers).collect();
        let mut groups: FxHashMap<Name, Vec<FileId>> = FxHashMap::default();
        for (output, file) in (0..).zip(&graph.files) {
            if let Some((group, input)) = file.group.zip(input_of(graph, output)) {
                groups.entry(group).or_default().push(input);
            }
        }
        let tablegen = graph.files.iter().filter(|file| file.nature == Nature::TableGen);
        let names = tablegen
            .flat_map(|file| &file.facts.uses)
            .filter(|used| used.form == Form::Plain)
            .map(|used| used.name)
            .collect();
        Generators { compiled, opaque, groups, names }
    }
}
