//! Builds an [`Index`], from earlier ones as far as it can.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cmedic_tree::{Cache, Result, Tree};
use rayon::prelude::*;

use crate::graph::{Graph, Reach};
use crate::index::Index;
use crate::program::Program;
use crate::project::{Project, UnitId};
use crate::snapshot::{Reuse, Snapshot, digest, project_digest};
use crate::store::Store;
use crate::summarise::Summariser;
use crate::table::Table;

/// A base, a head, and the same for one other set of configurations.
const REMEMBERED: usize = 4;
/// A snapshot on disk is replaced once this share of the units has moved away from it. Until then it serves as the
/// starting point of every pull request, and none pays for writing it.
const STALE_SHARE: usize = 20;

/// Remembers what it has scanned and worked out, so one indexer should serve all the trees of an analysis.
pub struct Indexer {
    store: Store,
    /// The newest first.
    recent: Mutex<Vec<Arc<Snapshot>>>,
}

impl Indexer {
    pub fn new(cache: Cache) -> Self {
        Indexer { store: Store::new(cache), recent: Mutex::default() }
    }

    pub fn index(&self, tree: &Tree, project: &Project) -> Result<Arc<Index>> {
        let key = project_digest(project);
        let family = digest((project.units.first().map(|unit| unit.sources.first()), &project.predefined));
        let recent = self.recent().clone();
        let mut same: Vec<Arc<Snapshot>> = recent.iter().filter(|snapshot| snapshot.project == key).cloned().collect();
        if same.is_empty() {
            same.extend(self.load(key).inspect(|snapshot| self.remember(snapshot)));
        }
        if let Some(snapshot) = same.iter().find(|snapshot| snapshot.holds_for(tree, project, &self.store)) {
            return Ok(snapshot.index.clone());
        }
        let related =
            || self.load(u64::from_le_bytes(self.store.cache.get(&entry("family", family))?.try_into().ok()?));
        let earlier = same.first().cloned().or_else(related).or_else(|| recent.first().cloned());
        let (snapshot, fresh) = self.build(tree, project, key, earlier.as_deref())?;
        if self.store.cache.is_enabled()
            && fresh * STALE_SHARE >= project.units.len()
            && let Ok(bytes) = postcard::to_stdvec(&snapshot)
        {
            self.store.cache.put(&entry("snapshot", key), &bytes);
            self.store.cache.put(&entry("family", family), &key.to_le_bytes());
            self.store.save();
        }
        let snapshot = Arc::new(snapshot);
        self.remember(&snapshot);
        Ok(snapshot.index.clone())
    }

    /// Also says how many units had to be worked out.
    fn build(&self, tree: &Tree, project: &Project, key: u64, earlier: Option<&Snapshot>) -> Result<(Snapshot, usize)> {
        let graph = Graph::build(tree, project, &self.store)?;
        let table = Table::new(&graph);
        let program = Program::new(&table, project);
        let reuse = Reuse::new(&program, earlier);
        let units: Vec<UnitId> = graph.units().collect();
        let kept: Vec<_> =
            units.par_iter().map_init(|| Reach::new(&graph), |reach, &unit| reuse.summary(unit, reach)).collect();
        let fresh = kept.iter().filter(|kept| kept.is_none()).count();
        let summarisers = Mutex::new(Vec::new());
        let pool = || summarisers.lock().unwrap_or_else(PoisonError::into_inner);
        let summaries = kept.into_par_iter().zip(units).with_max_len(1).map(|(kept, unit)| {
            kept.unwrap_or_else(|| {
                let idle = pool().pop();
                let mut summariser = idle.unwrap_or_else(|| Summariser::new(&program));
                let (summary, consulted) = summariser.summarise(unit);
                let basis = reuse.basis(unit, consulted, &mut summariser.search.scratch);
                pool().push(summariser);
                (summary, basis)
            })
        });
        Ok((Snapshot::new(tree, key, &graph, summaries.collect())?, fresh))
    }

    fn recent(&self) -> MutexGuard<'_, Vec<Arc<Snapshot>>> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn remember(&self, snapshot: &Arc<Snapshot>) {
        let mut recent = self.recent();
        recent.insert(0, snapshot.clone());
        recent.truncate(REMEMBERED);
    }

    fn load(&self, key: u64) -> Option<Arc<Snapshot>> {
        postcard::from_bytes(&self.store.cache.get(&entry("snapshot", key))?).ok().map(Arc::new)
    }
}

fn entry(kind: &str, key: u64) -> Vec<u8> {
    format!("cxx {kind} {key}").into_bytes()
}
