//! Builds an [`Index`], from earlier ones as far as it can.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cmedic_tree::{Cache, Result, Tree};
use rayon::prelude::*;

use crate::graph::{Graph, Reach};
use crate::index::Index;
use crate::program::Program;
use crate::project::{Project, UnitId};
use crate::snapshot::{Reuse, Snapshot, family_digest, project_digest};
use crate::store::Store;
use crate::summarise::Summariser;
use crate::table::Table;

/// A base, a head, and the same for one other set of configurations.
const REMEMBERED: usize = 4;
/// A project has two places on disk: for the snapshot that the latest index started from, which is usually the base's,
/// and for one other.
const SLOTS: [u8; 2] = [0, 1];
/// A snapshot is written only once this share of the units has moved away from the one that it started from, so most
/// pull requests do not pay for that.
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
        let family = family_digest(project);
        let mut known = self.recent().clone();
        if known.iter().all(|snapshot| snapshot.project != key) {
            known.extend(self.load(key));
        }
        let holds =
            |snapshot: &&Arc<Snapshot>| snapshot.project == key && snapshot.holds_for(tree, project, &self.store);
        if let Some(snapshot) = known.iter().find(holds) {
            self.remember(snapshot);
            return Ok(snapshot.index.clone());
        }
        if known.iter().all(|snapshot| snapshot.family != family) {
            let related = self.store.cache.get(&entry("family", family, 0)).and_then(|bytes| bytes.try_into().ok());
            known.extend(related.into_iter().flat_map(|related| self.load(u64::from_le_bytes(related))));
        }
        let graph = Graph::build(tree, project, &self.store)?;
        let blobs = graph.files.iter().filter_map(|file| file.blob).collect();
        let nearest = known.into_iter().min_by_key(|it| (it.project != key, it.family != family, it.distance(&blobs)));
        let (mut snapshot, fresh) = Self::build(tree, project, key, &graph, nearest.as_deref())?;
        snapshot.slot = nearest.as_ref().filter(|it| it.project == key).map_or(0, |it| it.slot);
        if self.store.cache.is_enabled() && fresh * STALE_SHARE >= project.units.len() {
            snapshot.slot ^= u8::from(nearest.as_ref().is_some_and(|it| it.project == key));
            rayon::join(|| self.save(&snapshot), || self.store.save());
        }
        let snapshot = Arc::new(snapshot);
        nearest.iter().chain([&snapshot]).for_each(|snapshot| self.remember(snapshot));
        Ok(snapshot.index.clone())
    }

    /// Also says how many units had to be worked out.
    fn build(
        tree: &Tree,
        project: &Project,
        key: u64,
        graph: &Graph,
        earlier: Option<&Snapshot>,
    ) -> Result<(Snapshot, usize)> {
        let table = Table::new(graph);
        let program = Program::new(&table, project);
        let reuse = Reuse::new(&program, earlier);
        let units: Vec<UnitId> = graph.units().collect();
        let kept: Vec<_> =
            units.par_iter().map_init(|| Reach::new(graph), |reach, &unit| reuse.summary(unit, reach)).collect();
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
        Ok((Snapshot::new(tree, (key, family_digest(project)), graph, summaries.collect())?, fresh))
    }

    fn recent(&self) -> MutexGuard<'_, Vec<Arc<Snapshot>>> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn remember(&self, snapshot: &Arc<Snapshot>) {
        let mut recent = self.recent();
        recent.retain(|other| !Arc::ptr_eq(other, snapshot));
        recent.insert(0, snapshot.clone());
        recent.truncate(REMEMBERED);
    }

    fn load(&self, key: u64) -> Vec<Arc<Snapshot>> {
        let load = |slot| postcard::from_bytes(&self.store.cache.get(&entry("snapshot", key, slot))?).ok();
        SLOTS.into_par_iter().filter_map(load).collect()
    }

    fn save(&self, snapshot: &Snapshot) {
        if let Ok(bytes) = postcard::to_stdvec(snapshot) {
            self.store.cache.put(&entry("snapshot", snapshot.project, snapshot.slot), &bytes);
            self.store.cache.put(&entry("family", snapshot.family, 0), &snapshot.project.to_le_bytes());
        }
    }
}

fn entry(kind: &str, key: u64, slot: u8) -> Vec<u8> {
    format!("cxx {kind} {key} {slot}").into_bytes()
}
