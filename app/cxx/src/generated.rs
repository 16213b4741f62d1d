//! Which units compile the code that TableGen makes of each record.

use cmedic_tree::path;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{Entity, Flags, Form, Kind, Placement};
use crate::graph::{FileId, Graph, Inclusion, Nature, Reach};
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
    /// For a generated header whose code we cannot foresee, the units that may define what it declares.
    pub opaque: FxHashMap<FileId, Supply>,
    /// The TableGen inputs whose passes each generated function registers.
    pub groups: FxHashMap<Name, Vec<FileId>>,
    /// The names that occur in the C++ inside TableGen files, which generated classes may therefore have as members.
    pub names: FxHashSet<Name>,
}

/// The backend gives it to each operation whose result types it can work out, provided that it is included.
const IMPLIED_INTERFACE: Name = Name::of(b"InferTypeOpInterface");
/// The method that is written by hand for each dialect, beside its generated definitions.
const INITIALIZE: Name = Name::of(b"initialize");

fn input_of(graph: &Graph, output: FileId) -> Option<FileId> {
    let file = graph.file(output);
    file.includes.first().filter(|_| file.built).map(|inclusion| inclusion.file)
}

/// By convention `X.cpp.inc` holds the definitions of what `X.h.inc` declares.
fn holds_definitions(graph: &Graph, inclusion: &Inclusion) -> bool {
    graph.file(inclusion.file).path.ends_with(".cpp.inc") && inclusion.placement != Placement::List
}

fn is_pass(entity: &Entity) -> bool {
    entity.kind == Kind::Record && entity.key != Name::NONE
}

/// What the units' own files ask of TableGen's output.
pub(crate) struct Survey<'a> {
    table: &'a Table<'a>,
    inputs: FxHashSet<FileId>,
    /// For each TableGen file, its products that any includer of it gets, or that a macro selects.
    special: FxHashMap<FileId, Vec<EntityId>>,
    compiled: Vec<Vec<Compiled>>,
    /// See [`Generators::names`].
    names: FxHashSet<Name>,
    /// For each TableGen file: the units that include its definitions, and those that include anything of it.
    includers: FxHashMap<FileId, (Units, Units)>,
    /// The units that ask for a pass or a function by defining a macro.
    selectors: FxHashMap<EntityId, Units>,
    /// By the name of a dialect's class.
    initialisers: FxHashMap<Name, Units>,
}

impl<'a> Survey<'a> {
    pub fn new(table: &'a Table<'a>) -> Self {
        let graph = table.graph;
        let special = |file: FileId| {
            let is_special = |(_, entity): &(EntityId, &Entity)| match entity.kind {
                Kind::GeneratedInterface => entity.name == IMPLIED_INTERFACE,
                kind => kind == Kind::GeneratedFunction && entity.key != Name::NONE,
            };
            (file, table.entities(file).filter(is_special).map(|(id, _)| id).collect())
        };
        let tablegen = || graph.ids().filter(|&file| graph.file(file).nature == Nature::TableGen);
        let uses = tablegen().flat_map(|file| &graph.file(file).facts.uses);
        let mut survey = Survey {
            table,
            names: uses.filter(|used| used.form == Form::Plain).map(|used| used.name).collect(),
            inputs: graph.ids().filter_map(|file| input_of(graph, file)).collect(),
            special: tablegen().map(special).collect(),
            compiled: vec![Vec::new(); graph.sources.len()],
            includers: FxHashMap::default(),
            selectors: FxHashMap::default(),
            initialisers: FxHashMap::default(),
        };
        let (mut own, mut parts) = (Reach::new(graph), Reach::new(graph));
        for unit in graph.units() {
            graph.own_files(unit, &mut own);
            survey.add_unit(unit, &own.files, &mut parts);
        }
        survey
    }

    fn add_unit(&mut self, unit: UnitId, own: &[FileId], parts: &mut Reach) {
        let (table, graph) = (self.table, self.table.graph);
        let inclusions = own.iter().flat_map(|&file| graph.file(file).includes.iter().map(move |one| (file, one)));
        let mut seen = FxHashSet::default();
        let outputs: Vec<_> = inclusions
            .filter_map(|(file, one)| Some((file, one.line, input_of(graph, one.file)?, holds_definitions(graph, one))))
            .filter(|&(_, _, input, defines)| seen.insert((input, defines)))
            .collect();
        let mut macros = FxHashSet::default();
        for (id, entity) in own.iter().filter(|_| !outputs.is_empty()).flat_map(|&file| table.entities(file)) {
            if entity.kind == Kind::Macro {
                macros.extend([entity.key, entity.name]);
            } else if let Some(owner) = entity.owner.index().filter(|_| entity.name == INITIALIZE) {
                add_unit(self.initialisers.entry(table.uses(id)[owner].name).or_default(), unit);
            }
        }
        for (file, line, input, defines) in outputs {
            let compiled = &mut self.compiled[unit.0 as usize];
            parts.fill_all(graph, [input]);
            for &record in parts.files.iter().filter_map(|part| self.special.get(part)).flatten() {
                match table.entity(record).key {
                    Name::NONE => compiled.extend(defines.then_some(Compiled { record, file, line, defines: false })),
                    key if macros.contains(&key) => add_unit(self.selectors.entry(record).or_default(), unit),
                    _ => {}
                }
            }
            // An input's parts are the files beside it that it includes, unless they are inputs themselves.
            let directory = path::parent(&graph.file(input).path);
            parts.fill(graph, [input], |part| {
                !self.inputs.contains(&part.file) && path::is_within(&graph.file(part.file).path, directory)
            });
            for &part in &parts.files {
                let (definers, any) = self.includers.entry(part).or_default();
                add_unit(if defines { definers } else { any }, unit);
                for (record, entity) in table.entities(part).filter(|(_, entity)| entity.kind == Kind::Record) {
                    if !is_pass(entity) {
                        compiled.push(Compiled { record, file, line, defines });
                    } else if macros.contains(&entity.key) {
                        add_unit(self.selectors.entry(record).or_default(), unit);
                        compiled.push(Compiled { record, file, line, defines: true });
                    } else if defines {
                        // These only create the pass, with the function that follows its record.
                        compiled.push(Compiled { record: record + 1, file, line, defines });
                    }
                }
            }
        }
    }

    /// Says who supplies the products of a TableGen file's records.
    fn supply(&self, file: FileId, providers: &mut Providers) {
        let table = self.table;
        let definers = self.includers.get(&file).map_or(&[][..], |(definers, _)| definers);
        let has = |kind: Kind| table.entities(file).any(|(_, entity)| entity.kind == kind);
        // To list an interface among an operation's traits takes no symbol of it.
        let only_interfaces = has(Kind::GeneratedInterface) && !has(Kind::GeneratedClass);
        let mut units = definers;
        for (id, entity) in table.entities(file) {
            let selectors = || self.selectors.get(&id).map_or(&[][..], |units| units);
            if entity.kind == Kind::Record {
                let first = table.ids(file).contains(&(id + 1)).then(|| table.entity(id + 1));
                let class = first.filter(|first| first.kind == Kind::GeneratedClass);
                let initialisers = class.and_then(|class| self.initialisers.get(&class.name));
                let initialisers = initialisers.filter(|units| units.iter().all(|unit| definers.contains(unit)));
                units = if is_pass(entity) { selectors() } else { initialisers.map_or(definers, |units| units) };
                if !entity.is(Flags::TEMPLATE) && !only_interfaces {
                    providers.supply(id, units.into(), false);
                }
            } else {
                let units = if entity.key == Name::NONE { units } else { selectors() };
                providers.supply(id, units.into(), !units.is_empty() && !entity.is(Flags::CONDITIONAL));
            }
        }
    }

    /// The units that may define what an output declares, if its code cannot be foreseen.
    fn opaque(&self, output: FileId) -> Option<Units> {
        let (table, graph) = (self.table, self.table.graph);
        let (input, name) = (input_of(graph, output)?, &graph.file(output).path);
        let (definers, any) = self.includers.get(&input)?;
        if table.entities(input).any(|(_, entity)| is_pass(entity)) {
            // The header of a C interface to passes.
            return (name.ends_with(".h.inc") && graph.file(output).group.is_none() && !definers.is_empty())
                .then(|| definers.clone());
        } else if !definers.is_empty() {
            return None;
        } else if table.entities(input).any(|(_, entity)| entity.is(Flags::EXPLICIT)) {
            return Some(Units::new());
        }
        // The definitions live in the directory that the output's own is named after, if there is one.
        let directory = path::file_name(path::parent(name));
        let is_there = |unit: &UnitId| {
            let first = graph.sources[unit.0 as usize].first();
            first.is_some_and(|&source| graph.file(source).path.split('/').any(|part| part == directory))
        };
        Some(if any.iter().any(is_there) { any.iter().copied().filter(is_there).collect() } else { any.clone() })
    }
}

impl Generators {
    pub fn new(survey: Survey, providers: &mut Providers) -> Self {
        let graph = survey.table.graph;
        let tablegen = || graph.ids().filter(|&file| graph.file(file).nature == Nature::TableGen);
        tablegen().for_each(|file| survey.supply(file, providers));
        let opaque = graph.ids().filter_map(|output| Some((output, providers.intern(survey.opaque(output)?, false))));
        let opaque = opaque.collect();
        let mut groups: FxHashMap<Name, Vec<FileId>> = FxHashMap::default();
        for (group, input) in graph.ids().filter_map(|output| graph.file(output).group.zip(input_of(graph, output))) {
            groups.entry(group).or_default().push(input);
        }
        Generators { compiled: survey.compiled, opaque, groups, names: survey.names }
    }

    /// Whether a file is generated code that may include and use what its includer never sees. The tables that TableGen
    /// makes for one directory's private use only draw on their includer's headers, and its headers only declare.
    pub fn is_self_contained(&self, graph: &Graph, inclusion: &Inclusion) -> bool {
        let file = graph.file(inclusion.file);
        let is_public =
            file.path.contains("/include/") && !file.path.ends_with(".h") && self.opaque.contains_key(&inclusion.file);
        let is_tablegen = input_of(graph, inclusion.file).is_some();
        file.built && (!is_tablegen || (is_public && inclusion.placement == Placement::Declarations))
    }
}
