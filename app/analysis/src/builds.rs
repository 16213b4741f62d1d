//! Finds a configuration's model in memory or on disk, or else evaluates it.
//!
//! A model is keyed by what it read, not by its commit, so one evaluation serves every tree that leaves its CMake alone.

use std::collections::VecDeque;
use std::sync::Arc;

use cmedic_cmake::model::{Input, Inputs};
use cmedic_tree::{Cache, Tree};
use parking_lot::Mutex;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use crate::basis::Basis;
use crate::config::Configuration;
use crate::snapshot::Build;
use crate::store;

/// Models kept in memory: a base's and a head's, in the usual four configurations.
const IN_MEMORY: usize = 8;
/// How many of a configuration's latest models on disk are tried against a tree.
const TRIED_ON_DISK: usize = 32;

#[derive(Default)]
pub(crate) struct Builds {
    /// The most recently used first.
    recent: Mutex<VecDeque<Arc<Build>>>,
}

/// Whether new models are worth keeping.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    Yes,
    /// The tree is an experiment, which nobody will ask about again.
    No,
}

/// The digests under which a model and its basis are cached.
type Entry = (u128, u128);

impl Builds {
    /// The build of each configuration. Those in `likely` are tried first.
    pub fn get(
        &self,
        cache: &Cache,
        tree: &Tree,
        configurations: &[Configuration],
        likely: &[Arc<Build>],
        keep: Keep,
    ) -> Vec<Arc<Build>> {
        let recent: Vec<_> = self.recent.lock().iter().filter(|_| keep == Keep::Yes).cloned().collect();
        let one = |configuration: &Configuration| {
            let fits = |build: &&Arc<Build>| build.configuration == *configuration && build.basis.holds_for(tree);
            likely.iter().chain(&recent).find(fits).cloned().unwrap_or_else(|| {
                let known = if keep == Keep::Yes { load(cache, tree, configuration) } else { None };
                Arc::new(known.unwrap_or_else(|| evaluate(cache, tree, configuration, keep)))
            })
        };
        let builds: Vec<_> = configurations.par_iter().with_max_len(1).map(one).collect();
        if keep == Keep::Yes {
            let mut recent = self.recent.lock();
            recent.retain(|old| !builds.iter().any(|new| Arc::ptr_eq(old, new)));
            builds.iter().for_each(|build| recent.push_front(build.clone()));
            recent.truncate(IN_MEMORY);
        }
        builds
    }
}

fn latest(cache: &Cache, configuration: &Configuration) -> Vec<Entry> {
    store::get(cache, &("latest models", &configuration.settings)).unwrap_or_default()
}

fn make_latest(cache: &Cache, configuration: &Configuration, entry: Entry) {
    let mut entries = latest(cache, configuration);
    if entries.first() != Some(&entry) {
        entries.retain(|other| *other != entry);
        entries.insert(0, entry);
        entries.truncate(TRIED_ON_DISK);
        store::put(cache, &("latest models", &configuration.settings), &entries);
    }
}

fn load(cache: &Cache, tree: &Tree, configuration: &Configuration) -> Option<Build> {
    latest(cache, configuration).into_iter().find_map(|(id, basis_id)| {
        let basis = cache.get(&store::encode(&("basis", basis_id))).map(Basis).filter(|basis| basis.holds_for(tree))?;
        let model = store::get(cache, &("model", id))?;
        make_latest(cache, configuration, (id, basis_id));
        Some(Build::new(configuration.clone(), model, basis, Some(id)))
    })
}

fn evaluate(cache: &Cache, tree: &Tree, configuration: &Configuration, keep: Keep) -> Build {
    let mut model = cmedic_cmake::evaluate(tree, &configuration.settings);
    let inputs = std::mem::take(&mut model.inputs);
    model.inputs = files_among(&inputs);
    if keep == Keep::No {
        return Build::new(configuration.clone(), model, Basis::default(), None);
    }
    // Growing a buffer to this size step by step costs as much as filling it.
    let buffer = Vec::with_capacity(model.targets.len() * 1024);
    let keep_model = || {
        let bytes = store::encode_into(&model, buffer);
        let id = store::digest(&(&configuration.settings, xxh3_128(&bytes)));
        cache.put(&store::encode(&("model", id)), &bytes);
        id
    };
    let keep_basis = || {
        let basis = Basis::new(tree, &inputs);
        let id = xxh3_128(&basis.0);
        cache.put(&store::encode(&("basis", id)), &basis.0);
        (basis, id)
    };
    let (id, (basis, basis_id)) = rayon::join(keep_model, keep_basis);
    make_latest(cache, configuration, (id, basis_id));
    Build::new(configuration.clone(), model, basis, Some(id))
}

/// A model keeps only the inputs that are files. A new file that a glob finds to no effect, such as a test, then gives
/// an equal model, and what the rules made of the old one still holds.
fn files_among(inputs: &Inputs) -> Inputs {
    let files = inputs.0.iter().filter(|(_, input)| matches!(input, Input::Contents(_) | Input::Unreadable));
    let mut files: Vec<_> = files.cloned().collect();
    files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Inputs(files)
}
