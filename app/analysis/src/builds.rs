//! Finds a configuration's model in memory or on disk, or else evaluates it.
//!
//! A model is keyed by what it read, not by its commit, so one evaluation serves every tree that leaves its CMake alone.

use std::collections::VecDeque;
use std::sync::Arc;

use cmedic_cmake::model::Inputs;
use cmedic_tree::{Cache, Tree};
use parking_lot::Mutex;
use rayon::prelude::*;

use crate::config::Configuration;
use crate::snapshot::Build;
use crate::store;

/// Models kept in memory: a base's and a head's, in the usual four configurations.
const IN_MEMORY: usize = 8;
/// How many of a configuration's latest models on disk are tried against a tree.
const TRIED_ON_DISK: usize = 12;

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
            let fits = |build: &&Arc<Build>| build.configuration == *configuration && build.model.inputs.hold_for(tree);
            likely.iter().chain(&recent).find(fits).cloned().unwrap_or_else(|| {
                let cache = if keep == Keep::Yes { cache } else { &Cache::disabled() };
                Arc::new(load(cache, tree, configuration).unwrap_or_else(|| evaluate(cache, tree, configuration)))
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

fn latest(cache: &Cache, configuration: &Configuration) -> Vec<u128> {
    store::get(cache, &("latest models", &configuration.settings)).unwrap_or_default()
}

fn make_latest(cache: &Cache, configuration: &Configuration, id: u128) {
    let mut ids = latest(cache, configuration);
    if ids.first() != Some(&id) {
        ids.retain(|other| *other != id);
        ids.insert(0, id);
        ids.truncate(TRIED_ON_DISK);
        store::put(cache, &("latest models", &configuration.settings), &ids);
    }
}

fn load(cache: &Cache, tree: &Tree, configuration: &Configuration) -> Option<Build> {
    let holds = |id: &u128| store::get::<Inputs>(cache, &("inputs", id)).is_some_and(|inputs| inputs.hold_for(tree));
    let id = latest(cache, configuration).into_iter().find(holds)?;
    let model = store::get(cache, &("model", id))?;
    make_latest(cache, configuration, id);
    Some(Build::new(configuration.clone(), model, id))
}

fn evaluate(cache: &Cache, tree: &Tree, configuration: &Configuration) -> Build {
    let model = cmedic_cmake::evaluate(tree, &configuration.settings);
    let id = store::digest(&(&configuration.settings, &model.inputs));
    if cache.is_enabled() {
        store::put(cache, &("model", id), &model);
        store::put(cache, &("inputs", id), &model.inputs);
        make_latest(cache, configuration, id);
    }
    Build::new(configuration.clone(), model, id)
}
