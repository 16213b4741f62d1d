//! Finds the static libraries that a binary holds although its process has them already, and the links that bring them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::ByteSlice;
use cmedic_cmake::Platform;
use cmedic_cmake::model::{Link, TargetId, TargetKind};
use cmedic_tree::path;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::taken::Taken;
use crate::error::Error;
use crate::links::{Binaries, TargetSet};
use crate::needs::{self, Needs};
use crate::snapshot::{Build, Snapshot};

/// How a binary comes to be in one process with the keeper of a first copy.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meeting {
    Linked,
    /// The binary is a module, and this host is or links the keeper.
    Host(TargetId),
    /// This program links both.
    Sibling(TargetId),
    /// Both are modules of one host, or are put in one directory.
    Neighbour,
}

/// A link by which extra copies get into a binary.
pub struct Route {
    pub binary: TargetId,
    pub keeper: TargetId,
    pub meeting: Meeting,
    /// The last target on the way that counts on the keeper, and so should not link `entry`.
    pub owner: TargetId,
    pub entry: TargetId,
    /// The keeper holds every object of `entry`.
    pub keeper_has_entry: bool,
    /// Nearest first.
    pub libraries: Vec<TargetId>,
}

impl Route {
    /// From the binary to one of the libraries.
    pub fn path(&self, build: &Build, library: TargetId) -> Vec<TargetId> {
        let graph = build.graph();
        let to_owner = graph.path(self.binary, self.owner).filter(|_| self.owner != self.binary);
        let below = graph.search(self.entry, |id| id == library, |id| graph.interface(id).to_vec());
        let below = below.filter(|_| library != self.entry).unwrap_or(vec![self.entry]);
        [to_owner.unwrap_or(vec![self.binary]), below].concat()
    }
}

pub struct Processes<'a> {
    pub build: &'a Build,
    pub binaries: Arc<Binaries>,
    found: Arc<Found>,
}

/// For each binary, the libraries that it has twice, by keeper.
type Copies = FxHashMap<TargetId, BTreeMap<(Meeting, TargetId), TargetSet>>;

struct Found {
    copies: Copies,
    hidden: TargetSet,
    runtimes: TargetSet,
    /// The modules' copies that their code does not use.
    idle: FxHashSet<(TargetId, TargetId)>,
    /// For each keeper, the static libraries that some binary uses without it.
    independent: FxHashMap<TargetId, TargetSet>,
}

struct FoundByBuild(BTreeMap<String, Arc<Found>>);

impl<'a> Processes<'a> {
    /// Does the work that [`of`](Self::of) shares, which is itself parallel.
    pub fn prepare(snapshot: &'a Snapshot) -> Result<(), Error> {
        snapshot.sound_builds().take(1).try_for_each(|build| Self::of(snapshot, build).map(drop))
    }

    pub fn of(snapshot: &Snapshot, build: &'a Build) -> Result<Self, Error> {
        let all = snapshot.memo.get(|| {
            let (needs, builds) = (Needs::of(snapshot)?, Vec::from_iter(snapshot.sound_builds()));
            let found: Vec<Found> =
                builds.par_iter().map(|build| find(snapshot, &needs, build)).collect::<Result<_, _>>()?;
            let mut by_build = BTreeMap::new();
            for (build, mut found) in builds.into_iter().zip(found) {
                let mut twice = TargetSet::default();
                found.copies.values().flat_map(BTreeMap::values).for_each(|libraries| twice.union_with(libraries));
                for library in twice.iter() {
                    if !needs::is_plain_c(build, library) && needs.registers(build, library) {
                        found.runtimes.insert(library);
                    }
                }
                by_build.insert(build.name().to_owned(), Arc::new(found));
            }
            Ok(FoundByBuild(by_build))
        })?;
        Ok(Self { build, binaries: Binaries::of(build)?, found: all.0[build.name()].clone() })
    }

    /// Whether a binary keeps its static libraries' symbols to itself.
    pub fn hides(&self, binary: TargetId) -> bool {
        self.found.hidden.contains(binary)
    }

    /// Whether a module links a library of which it uses nothing, so that most linkers leave it out.
    pub fn is_idle(&self, module: TargetId, library: TargetId) -> bool {
        self.found.idle.contains(&(module, library))
    }

    /// Whether a library is the linkable flavour of a module's own code.
    pub fn is_flavour_of(&self, module: TargetId, library: TargetId) -> bool {
        let (own, other) = (&self.build.model[module], &self.build.model[library]);

        own.kind == TargetKind::ModuleLibrary
            && other.kind == TargetKind::StaticLibrary
            && (self.shares_objects(module, library) || own.directory == other.directory)
    }

    pub fn shares_objects(&self, module: TargetId, library: TargetId) -> bool {
        let (own, other) = (&self.build.model[module], &self.build.model[library]);
        let is_shared = |link: &Link| own.objects.iter().chain(&own.links).any(|own| own.target == link.target);
        other.objects.iter().any(is_shared)
    }

    /// Whether a library, or one that it passes on, is a runtime that some binary has twice.
    pub fn brings_runtime(&self, library: TargetId) -> bool {
        self.build.graph().closure(&[library]).intersection(&self.found.runtimes).next().is_some()
    }

    pub fn routes(&self, binary: TargetId) -> Vec<Route> {
        let (graph, mut routes) = (self.build.graph(), Vec::new());
        for (&(meeting, keeper), copies) in self.found.copies.get(&binary).into_iter().flatten() {
            let copies: TargetSet = copies.intersection(&self.found.runtimes).collect();
            let counts_on_keeper = |library: TargetId| {
                !self.binaries.holds(keeper, library)
                    && (meeting == Meeting::Linked || !self.is_flavour_of(binary, library))
                    && (!self.found.independent[&keeper].contains(library)
                        || graph.closure(&[library]).contains(keeper))
            };
            let (mut owners, mut seen) = (vec![binary], TargetSet::from_iter([binary]));
            while let Some(owner) = owners.pop().filter(|_| !copies.is_empty()) {
                for &entry in if owner == binary { graph.links(owner) } else { graph.interface(owner) } {
                    // What the keeper passes on comes after it on the link line, so the keeper supplies it.
                    if entry == keeper {
                        continue;
                    } else if counts_on_keeper(entry) {
                        owners.extend(seen.insert(entry).then_some(entry));
                        continue;
                    }
                    let libraries: Vec<TargetId> =
                        graph.nearest_first(entry).into_iter().filter(|&id| copies.contains(id)).collect();
                    if !libraries.is_empty() {
                        let keeper_has_entry = self.binaries.whole(keeper).contains(entry);
                        routes.push(Route { binary, keeper, meeting, owner, entry, keeper_has_entry, libraries });
                    }
                }
            }
        }
        routes
    }
}

fn find(snapshot: &Snapshot, needs: &Needs, build: &Build) -> Result<Found, Error> {
    let (model, binaries) = (&build.model, Binaries::of(build)?);
    let kind = |id: TargetId| model[id].kind;
    let holders: Vec<TargetId> =
        model.target_ids().filter(|&id| !binaries.archives(id).is_empty() || !binaries.whole(id).is_empty()).collect();
    let mut hidden = TargetSet::default();
    for &holder in holders.iter().filter(|&&holder| kind(holder) != TargetKind::Executable) {
        if hides_archives(snapshot, build, holder)? {
            hidden.insert(holder);
        }
    }
    let is_holder: TargetSet = holders.iter().copied().collect();
    let programs = model.target_ids().filter(|&id| kind(id) == TargetKind::Executable || is_holder.contains(id));
    let loaded: BTreeMap<TargetId, Vec<TargetId>> = programs
        .map(|id| (id, binaries.loaded(id).into_iter().filter(|&shared| is_holder.contains(shared)).collect()))
        .collect();
    let loads = |program: TargetId| loaded.get(&program).map_or(&[][..], Vec::as_slice);
    let home = |module: TargetId| match Binaries::named_host(build, module) {
        Some(host) => Some(&model[host].name),
        None => model[module].properties.get("LIBRARY_OUTPUT_DIRECTORY"),
    };

    let mut idle = FxHashSet::default();
    let stays_apart = |binary: TargetId| hidden.contains(binary) && build.platform() != Platform::Emscripten;
    let (mut copies, mut taken) = (Copies::default(), Taken::new(needs.linking(build), &binaries));
    for &binary in &holders {
        let mut keepers: Vec<(Meeting, TargetId)> =
            loads(binary).iter().map(|&keeper| (Meeting::Linked, keeper)).collect();
        if kind(binary) == TargetKind::ModuleLibrary {
            let mut hosts = binaries.hosts(build, binary);
            // Of several that could load it, the nearest in the tree is the one that it was written for.
            let parts = |id: TargetId| model[id].directory.split('/');
            hosts.sort_by_key(|&host| Reverse(parts(host).zip(parts(binary)).take_while(|(a, b)| a == b).count()));
            for host in hosts {
                keepers.extend(loads(host).iter().chain([&host]).map(|&keeper| (Meeting::Host(host), keeper)));
            }
            let is_neighbour =
                |&&other: &&TargetId| other < binary && kind(other) == kind(binary) && home(other) == home(binary);
            let neighbours = holders.iter().filter(is_neighbour).filter(|_| home(binary).is_some());
            keepers.extend(neighbours.map(|&other| (Meeting::Neighbour, other)));
        } else if kind(binary) == TargetKind::SharedLibrary && !stays_apart(binary) {
            for (&program, shared) in loaded.iter().filter(|(_, shared)| shared.contains(&binary)) {
                // Of two equals the later has the extra copy. One that links the other is reported for that.
                let rank = |id: TargetId| (binaries.whole(id).is_empty(), id);
                let others =
                    shared.iter().filter(|&&other| rank(other) < rank(binary) && !loads(other).contains(&binary));
                keepers.extend(others.map(|&other| (Meeting::Sibling(program), other)));
            }
        }
        keepers.retain(|&(meeting, keeper)| !stays_apart(keeper) || meeting == Meeting::Neighbour);
        for library in binaries.archives(binary).iter() {
            let whole = keepers.iter().find(|(_, keeper)| binaries.whole(*keeper).contains(library));
            let Some(&first) = whole.or_else(|| keepers.iter().find(|(_, keeper)| taken.includes(*keeper, library)))
            else {
                continue;
            };
            // A module may be linked with all of each archive, as Emscripten does.
            if taken.includes(binary, library) {
                copies.entry(binary).or_default().entry(first).or_default().insert(library);
            } else if kind(binary) == TargetKind::ModuleLibrary {
                copies.entry(binary).or_default().entry(first).or_default().insert(library);
                idle.insert((binary, library));
            }
        }
    }

    let mut independent = FxHashMap::default();
    for &(_, keeper) in copies.values().flat_map(BTreeMap::keys) {
        independent.entry(keeper).or_insert_with(|| {
            let apart = holders
                .iter()
                .filter(|&&other| kind(other) != TargetKind::ModuleLibrary && !loads(other).contains(&keeper));
            apart.fold(TargetSet::default(), |mut all, &other| {
                all.union_with(binaries.archives(other));
                all
            })
        });
    }
    Ok(Found { copies, hidden, runtimes: TargetSet::default(), idle, independent })
}

/// Whether a shared library or module exports less than all that it links in.
fn hides_archives(snapshot: &Snapshot, build: &Build, binary: TargetId) -> Result<bool, Error> {
    let (model, target) = (&build.model, &build.model[binary]);
    if build.platform() == Platform::Windows {
        return Ok(Binaries::of(build)?.whole(binary).is_empty());
    }
    let flags = target.links.iter().filter(|link| link.target.is_none()).map(|link| &link.name);
    let mut words = target
        .link_options
        .iter()
        .chain(flags)
        .flat_map(|flag| flag.split([',', '=']))
        .map(|word| word.trim_matches('"'));
    while let Some(word) = words.next() {
        if word.ends_with("-exclude-libs") || word.ends_with("-exported_symbols_list") {
            return Ok(true);
        } else if word.ends_with("-version-script") {
            let script = path::join("", words.next().unwrap_or_default().trim_start_matches('/')).unwrap_or_default();
            let script = format!("/{script}");
            let template = model.configured_files.get(&*script).and_then(|file| file.template.as_deref());
            let in_tree = script.strip_prefix(cmedic_cmake::SOURCE_ROOT).map(|path| path.trim_start_matches('/'));
            // One that is made during the build is an export list.
            let Some(path) = template.or(in_tree) else { return Ok(true) };
            return Ok(snapshot.source(path)?.text().contains_str("local"));
        }
    }
    Ok(false)
}
