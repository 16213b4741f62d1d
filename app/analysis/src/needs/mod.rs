//! Joins the C++ index with the builds: what each target needs of which library, which libraries register things at
//! start-up, and which generated files each target reaches.

mod linking;
mod order;
mod project;
mod removal;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use cmedic_cmake::Platform;
use cmedic_cmake::model::{Target, TargetId, TargetKind};
use cmedic_cxx::{Index, Indexer, Need, Place, Registration, Summary, Symbol, Text, UnitId};
use cmedic_tree::path;
pub use linking::Linking;
pub use order::Order;
use rayon::prelude::*;
pub use removal::{Loss, Wants};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Error;
use crate::finding::{Location, Related};
use crate::snapshot::{Build, Snapshot};
use crate::source::is_cmake_file;

pub struct Needs {
    pub index: Arc<Index>,
    /// For each sound build, by name.
    builds: Vec<(String, Joined)>,
    files: OnceLock<FxHashSet<Text>>,
    /// For each unit that keeps a registry, something that is registered in it.
    registries: FxHashMap<UnitId, Registration>,
}

struct Joined {
    linking: Linking,
    order: OnceLock<Order>,
}

/// Whether the index might read a file, for [`Rule::reads`](crate::rules::Rule). Anything can be included, in principle.
pub fn reads(file: &str) -> bool {
    !is_cmake_file(file) && !matches!(path::extension(file), Some("md" | "rst" | "py" | "ll" | "mir" | "mlir" | "yml"))
}

/// A use of each symbol that these units need and nothing visibly defines, by the symbol's key.
pub fn undefined<'a>(units: impl Iterator<Item = &'a Summary>) -> BTreeMap<u128, &'a Need> {
    units.flat_map(|summary| &summary.undefined).filter_map(|need| Some((need.symbol?.key(), need))).collect()
}

impl Needs {
    /// Costly the first time, and itself parallel, so ask for it before going parallel.
    pub fn of(snapshot: &Snapshot) -> Result<Arc<Self>, Error> {
        snapshot.memo.get(|| {
            let builds: Vec<&Build> = snapshot.sound_builds().collect();
            let (project, units) = project::describe(&builds);
            let indexer = snapshot.analyzer.memo().get(|| Ok(Indexer::new(snapshot.analyzer.cache().clone())))?;
            let index = indexer.index(&snapshot.tree, &project)?;
            let joined = builds.par_iter().zip(units).map(|(build, units)| {
                let linking = Linking::new(build, index.clone(), units, project.units.len())?;
                Ok((build.name().to_owned(), Joined { linking, order: OnceLock::new() }))
            });
            let builds = joined.collect::<Result<_, Error>>()?;
            let mut registries = FxHashMap::default();
            for registration in index.units().flat_map(|summary| &summary.registrations) {
                registration
                    .keepers
                    .iter()
                    .for_each(|&unit| _ = registries.entry(unit).or_insert_with(|| registration.clone()));
            }
            Ok(Self { index, builds, files: OnceLock::new(), registries })
        })
    }

    /// `build` must be one of the snapshot's sound builds.
    fn joined(&self, build: &Build) -> &Joined {
        &self.builds.iter().find(|(name, _)| name == build.name()).expect("every sound build is joined").1
    }

    pub fn linking(&self, build: &Build) -> &Linking {
        &self.joined(build).linking
    }

    pub fn order(&self, build: &Build) -> &Order {
        self.joined(build).order.get_or_init(|| Order::new(build, &self.index))
    }

    /// Whether some source is, or includes, this file.
    pub fn reaches(&self, file: &str) -> bool {
        self.files.get_or_init(|| self.index.files().cloned().collect()).contains(file)
    }

    /// Whether the library's own objects register anything at start-up, such as an option or a pass, or keep the
    /// registry that others register in.
    pub fn registers(&self, build: &Build, library: TargetId) -> bool {
        self.linking(build).summaries(library).any(|summary| !summary.registrations.is_empty())
            || self.registry(build, library).is_some()
    }

    fn registry(&self, build: &Build, library: TargetId) -> Option<&Registration> {
        self.linking(build).units(library).iter().find_map(|unit| self.registries.get(unit))
    }

    /// One of the things that a library registers at start-up.
    pub fn registration(
        &self,
        snapshot: &Snapshot,
        build: &Build,
        library: TargetId,
    ) -> Result<Option<Related>, Error> {
        let mut registrations = self.linking(build).summaries(library).flat_map(|summary| &summary.registrations);
        let Some(first) = registrations.next() else {
            let Some(Registration { registry, .. }) = self.registry(build, library) else { return Ok(None) };
            let name =
                self.quote(snapshot, Some(registry), registry.declared)?.unwrap_or_else(|| "the registry".to_owned());
            let message = format!("`{}` keeps {name}, which is filled at start-up", build.model[library].name);
            return Ok(Some(Related { location: self.locate(snapshot, registry.declared)?, message }));
        };
        let object = self.quote(snapshot, Some(&first.object), first.at)?.unwrap_or_else(|| "an object".to_owned());
        let message = format!("`{}` registers {object} at start-up", build.model[library].name);
        Ok(Some(Related { location: self.locate(snapshot, first.at)?, message }))
    }

    /// Whether the linker is sure to ask the library for a symbol on behalf of the target's own code.
    pub fn surely_needs(&self, build: &Build, target: TargetId, library: TargetId) -> bool {
        self.linking(build).needs_of(target, library).any(|need| need.certain)
    }

    /// A few places in the target's code that need the library or, if none is certain to, one that might.
    pub fn uses(
        &self,
        snapshot: &Snapshot,
        build: &Build,
        target: TargetId,
        library: TargetId,
    ) -> Result<Vec<Related>, Error> {
        let all = || self.linking(build).needs_of(target, library);
        let certain: Vec<&Need> = all().filter(|need| need.certain).take(5).collect();
        let shown = if certain.is_empty() { all().take(1).collect() } else { certain };
        shown.into_iter().map(|need| self.tell(snapshot, need)).collect()
    }

    /// The line of a need, and what it uses.
    pub fn tell(&self, snapshot: &Snapshot, need: &Need) -> Result<Related, Error> {
        let message = format!("{} {}", if need.certain { "uses" } else { "may use" }, self.symbol(snapshot, need)?);
        Ok(Related { location: self.locate(snapshot, need.used)?, message })
    }

    /// What a need is for, ready to stand in a sentence.
    pub fn symbol(&self, snapshot: &Snapshot, need: &Need) -> Result<String, Error> {
        Ok(self.quote(snapshot, need.symbol.as_ref(), need.used)?.unwrap_or_else(|| "generated code".to_owned()))
    }

    fn quote(&self, snapshot: &Snapshot, symbol: Option<&Symbol>, used: Place) -> Result<Option<String>, Error> {
        let Some(symbol) = symbol else { return Ok(None) };
        let files = [self.source_of(snapshot, symbol.declared)?, self.source_of(snapshot, used)?];
        Ok(symbol.spell(&[files[0].text(), files[1].text()]).map(|name| format!("`{name}`")))
    }

    fn source_of(&self, snapshot: &Snapshot, place: Place) -> Result<Arc<crate::source::Source>, Error> {
        snapshot.source(self.index.path(place))
    }

    pub fn locate(&self, snapshot: &Snapshot, place: Place) -> Result<Location, Error> {
        Ok(Location { line: place.line, ..self.source_of(snapshot, place)?.locate_line(place.line) })
    }
}

/// Whether all of a library's code is C, which runs nothing at start-up.
pub fn is_plain_c(build: &Build, library: TargetId) -> bool {
    let model = &build.model;
    let parts = model[library].objects.iter().filter_map(|link| link.target).chain([library]);
    let is_c = |target: &Target| {
        target.sources.iter().filter(|source| source.compiled).all(|source| path::extension(&source.path) == Some("c"))
    };
    parts.map(|part| &model[part]).all(is_c)
}

/// Whether the linker refuses a shared library or module with a symbol that nothing on its link line defines.
pub fn forbids_undefined(build: &Build, target: TargetId) -> bool {
    let target = &build.model[target];
    let options = || target.link_options.iter().chain(target.links.iter().map(|link| &link.name));
    let has = |endings: &[&str]| options().any(|option| endings.iter().any(|ending| option.ends_with(ending)));
    matches!(target.kind, TargetKind::SharedLibrary | TargetKind::ModuleLibrary)
        && !has(&["dynamic_lookup", "suppress", ",undefs", "=ignore-all"])
        && (matches!(build.platform(), Platform::Windows | Platform::Darwin) || has(&[",defs", "--no-undefined"]))
}
