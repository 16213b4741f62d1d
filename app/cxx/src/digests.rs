//! Digests of all that a unit's summary rests on. They do not depend on how files and units are numbered.
//!
//! A file's digest covers what it means to any unit that reaches it. That includes what its names mean from afar,
//! through files that it does not include, so a change there costs only the units that use the name.

use std::hash::{Hash, Hasher};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::facts::{Kind, Role};
use crate::graph::{FileId, Nature};
use crate::name::{Name, words};
use crate::program::Program;
use crate::project::UnitId;
use crate::providers::Supply;
use crate::table::{EntityId, RECORDS};

pub(crate) fn digest(value: impl Hash) -> u64 {
    struct Buffer(Vec<u8>);
    impl Hasher for Buffer {
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend_from_slice(bytes);
        }

        fn finish(&self) -> u64 {
            xxhash_rust::xxh3::xxh3_64(&self.0)
        }
    }
    let mut buffer = Buffer(Vec::with_capacity(256));
    value.hash(&mut buffer);
    buffer.finish()
}

pub(crate) struct Digests {
    pub files: Vec<u64>,
    /// For each unit, of the records that it compiles.
    pub compiled: Vec<u64>,
}

struct Digester<'a> {
    program: &'a Program<'a>,
    identities: &'a [u64],
    paths: Vec<u64>,
    /// Of each set of suppliers.
    sets: Vec<u64>,
}

impl Digests {
    /// `identities` tell the units apart.
    pub fn new(program: &Program, identities: &[u64]) -> Self {
        let (table, graph) = (program.table, program.table.graph);
        let paths = graph.files.par_iter().map(|file| digest(&file.path)).collect();
        let mut digester = Digester { program, identities, paths, sets: Vec::new() };
        digester.sets = program.providers.sets.iter().map(|units| digester.units(units)).collect();
        let (afar, placed) = digester.afar();
        let files = graph.ids().into_par_iter().map(|file| digester.file(file, &afar) ^ placed[file as usize]);
        let of_entity = |id: EntityId| (digester.paths[table.file_of(id) as usize], table.locate(id).1);
        let compiled = (program.generators.compiled.par_iter())
            .map(|all| digest(all.iter().map(|one| (of_entity(one.record), one.defines)).collect::<Vec<_>>()));
        Digests { files: files.collect(), compiled: compiled.collect() }
    }
}

impl Digester<'_> {
    fn units(&self, units: &[UnitId]) -> u64 {
        digest(units.iter().map(|unit| self.identities[unit.0 as usize]).collect::<Vec<_>>())
    }

    fn supply(&self, supply: Supply) -> u64 {
        self.sets[supply.set as usize] ^ u64::from(supply.certain)
    }

    /// What each name means whichever files are included, and for each file the namespaces that records elsewhere put
    /// its generated code in.
    fn afar(&self) -> (FxHashMap<Name, u64>, Vec<u64>) {
        let Program { table, providers, generators, settings, .. } = self.program;
        let (mut afar, mut placed) = (FxHashMap::<Name, u64>::default(), vec![0_u64; self.paths.len()]);
        let mut add = |name: Name, kind: &str, meaning: u64| {
            let sum = afar.entry(name).or_default();
            *sum = sum.wrapping_add(digest((name, kind, meaning)));
        };
        table.namespaces().for_each(|(path, name)| add(name, "namespace", path.0.into()));
        providers.pasted.iter().for_each(|(&name, &supply)| add(name, "pasted", self.supply(supply)));
        generators.names.iter().for_each(|&name| add(name, "in a record", 0));
        settings.iter().for_each(|&name| add(name, "setting", 0));
        for (&name, inputs) in &generators.groups {
            inputs.iter().for_each(|&input| add(name, "group", self.paths[input as usize]));
        }
        for entry in table.generated() {
            let (file, (facts, index)) = (entry.file as usize, table.locate(entry.id));
            placed[file] = placed[file].wrapping_add(digest((index, entry.scope)));
            if entry.kind == Kind::GeneratedClass {
                let class = digest((self.paths[file], facts.digest, self.supply(providers.of(entry.id))));
                add(RECORDS.nest(table.entity(entry.id).name), "class", class);
            }
        }
        (afar, placed)
    }

    fn file(&self, id: FileId, afar: &FxHashMap<Name, u64>) -> u64 {
        let Program { table, providers, generators, .. } = self.program;
        let (file, index) = (table.graph.file(id), id as usize);
        let facts = &*file.facts;
        let includes: Vec<u64> = file.includes.iter().map(|inclusion| self.paths[inclusion.file as usize]).collect();
        let is_unmatched = |id: EntityId| providers.is_undeclared(id) || providers.is_undefined(id);
        let supply = |id: EntityId| self.supply(providers.of(id)) ^ u64::from(is_unmatched(id)) << 1;
        let supplies: Vec<u64> = table.ids(id).map(supply).collect();
        let opaque = generators.opaque.get(&id).map(|&supply| self.supply(supply));
        let outside = (supplies, providers.definers[index], opaque, self.units(&providers.owners[index]));

        let expanded = facts.entities.iter().filter(|entity| entity.kind == Kind::Expansion).map(|entity| entity.key);
        let records = if file.nature == Nature::TableGen { &facts.uses[..] } else { &[] };
        let classes =
            records.iter().filter(|used| used.role == Role::TYPE_ARGUMENT).map(|used| RECORDS.nest(used.name));
        // The conditions follow one another with nothing between them.
        let tested = (0..facts.branches.len()).flat_map(|branch| words(facts.condition(branch).as_bytes()));
        let names = facts.uses.iter().map(|used| used.name).chain(expanded).chain(classes).chain(tested.map(Name::of));
        let meanings = names.filter_map(|name| afar.get(&name)).fold(0, |sum: u64, one| sum.wrapping_add(*one));

        let how = (file.nature, file.built, file.configured, file.group, self.paths[file.context as usize]);
        digest((self.paths[index], how, facts.digest, includes, &table.usings[index], outside, meanings))
    }
}
