//! What ends up inside each executable, shared library and module, and which of them meet in a process.

use std::sync::Arc;

use cmedic_cmake::model::{Target, TargetId, TargetKind};
use rustc_hash::FxHashMap;

use super::graph::TargetSet;
use crate::error::Error;
use crate::snapshot::Build;

pub struct Binaries {
    binaries: FxHashMap<TargetId, Binary>,
    /// The executables that export their symbols.
    exporters: Vec<TargetId>,
    nothing: Binary,
}

#[derive(Default)]
struct Binary {
    archives: TargetSet,
    whole: TargetSet,
    shared: Vec<TargetId>,
}

impl Binaries {
    pub fn of(build: &Build) -> Result<Arc<Self>, Error> {
        build.memo.get(|| {
            let model = &build.model;
            let ids = model.target_ids().filter(|&id| is_binary(&model[id]));
            let exports = |&id: &TargetId| {
                is_binary(&model[id]) && model[id].kind == TargetKind::Executable && model[id].is_on("ENABLE_EXPORTS")
            };
            let exporters = model.target_ids().filter(exports).collect();
            Ok(Self {
                binaries: ids.map(|id| (id, binary(build, id))).collect(),
                exporters,
                nothing: Binary::default(),
            })
        })
    }

    fn get(&self, target: TargetId) -> &Binary {
        self.binaries.get(&target).unwrap_or(&self.nothing)
    }

    /// The static libraries on a binary's link line.
    pub fn archives(&self, binary: TargetId) -> &TargetSet {
        &self.get(binary).archives
    }

    /// The libraries of which a binary holds every object: whole archives, and the owners of its object libraries.
    pub fn whole(&self, binary: TargetId) -> &TargetSet {
        &self.get(binary).whole
    }

    pub fn holds(&self, binary: TargetId, library: TargetId) -> bool {
        self.archives(binary).contains(library) || self.whole(binary).contains(library)
    }

    /// The shared libraries that are loaded with a binary, nearest first.
    pub fn loaded(&self, binary: TargetId) -> Vec<TargetId> {
        let (mut loaded, mut seen) = (vec![binary], TargetSet::from_iter([binary]));
        let mut index = 0;
        while let Some(&next) = loaded.get(index) {
            loaded.extend(self.get(next).shared.iter().filter(|&&library| seen.insert(library)));
            index += 1;
        }
        loaded.split_off(1)
    }

    /// The executables that load a module: its `PLUGIN_TOOL`, or else all that export their symbols. Python loads its own.
    pub fn hosts(&self, build: &Build, module: TargetId) -> Vec<TargetId> {
        let is_python = |name: &str| {
            name.starts_with("nanobind")
                || name == "pybind11::module"
                || (name.starts_with("Python") && name.ends_with("Module"))
        };
        match Self::named_host(build, module) {
            Some(host) => vec![host],
            None if build.model[module].links.iter().any(|link| is_python(&link.name)) => Vec::new(),
            None => self.exporters.clone(),
        }
    }

    pub fn named_host(build: &Build, module: TargetId) -> Option<TargetId> {
        let mut words = build.model[module].declaration.iter().skip_while(|word| &*word.text != "PLUGIN_TOOL");
        build.model.find(&words.nth(1)?.text)
    }

    /// The shared library that stands in for a static one: the largest that holds all of it.
    pub fn umbrella(&self, build: &Build, library: TargetId) -> Option<TargetId> {
        let holders = self.binaries.iter().filter(|&(&id, binary)| {
            id != library && build.model[id].kind == TargetKind::SharedLibrary && binary.whole.contains(library)
        });
        holders.max_by_key(|&(&id, binary)| (binary.whole.iter().count(), id)).map(|(&id, _)| id)
    }
}

fn is_binary(target: &Target) -> bool {
    !target.imported
        && matches!(target.kind, TargetKind::Executable | TargetKind::SharedLibrary | TargetKind::ModuleLibrary)
}

fn binary(build: &Build, id: TargetId) -> Binary {
    let (model, graph, target) = (&build.model, build.graph(), &build.model[id]);
    let mut binary = Binary::default();
    for library in graph.link_line(id).iter().filter(|&library| !model[library].imported) {
        match model[library].kind {
            TargetKind::StaticLibrary => drop(binary.archives.insert(library)),
            TargetKind::SharedLibrary => binary.shared.push(library),
            _ => {}
        }
    }
    let mut all_load = target.link_options.iter().any(|option| option.ends_with("-all_load"));
    let mut force_load = false;
    for link in &target.links {
        let Some(library) = link.target else {
            all_load = (all_load || link.name.contains("-whole-archive") || link.name.ends_with("-all_load"))
                && !link.name.contains("-no-whole-archive");
            force_load = link.name.ends_with("-force_load");
            continue;
        };
        let named = |option: &Arc<str>| option.starts_with("/WHOLEARCHIVE:") && option.contains(&*model[library].name);
        let is_whole =
            all_load || std::mem::take(&mut force_load) || link.whole_archive || target.link_options.iter().any(named);
        match model[library].kind {
            TargetKind::StaticLibrary if is_whole => drop(binary.whole.insert(library)),
            TargetKind::ObjectLibrary => drop(binary.whole.insert(graph.owner(library))),
            _ => {}
        }
    }
    let owners = target.objects.iter().filter_map(|link| link.target).map(|objects| graph.owner(objects));
    binary.whole.union_with(&owners.filter(|&owner| owner != id).collect());
    binary
}
