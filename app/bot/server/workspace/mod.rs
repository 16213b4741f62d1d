//! A worker's disk: one bare, shallow clone for each repository, and the analysis cache.
//!
//! All of it can be fetched or worked out again, so whatever is damaged or over budget is simply thrown away.
//! Processes may share it. A clone is used under a shared lock, and removed only under the exclusive one.

mod fetch;
mod isolation;
mod tasks;

use std::fs::{self, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use secrecy::ExposeSecret;
use tokio::task::spawn_blocking;

use isolation::Child;
pub use isolation::{Confinement, Failure};
use tasks::Any;
pub use tasks::{Analyse, Combine, Patched, Task};

use super::github::Remote;
use super::metrics::Metrics;
use super::settings::Settings;

/// Each fetch adds a pack and its index, and reads slow down as they pile up.
const MOST_FILES: usize = 4_000;
/// The cache gets one part in so many of the disk budget.
const CACHE_SHARE: u64 = 10;

#[derive(Clone)]
pub struct Workspace {
    clones: PathBuf,
    clone_budget: u64,
    /// For every child, but for its `clone`.
    confinement: Confinement,
    fetch_timeout: Duration,
    analysis_timeout: Duration,
    /// The children that wait for a task, the longest idle first, each with the clone that it has read.
    idle: Arc<Mutex<Vec<(Generation, Child)>>>,
    most_idle: usize,
}

/// Tells a clone from an earlier one of the same repository, of which a child may still hold parts.
type Generation = (i64, Option<SystemTime>);

type Done<T> = Result<Result<<T as Task>::Output, Failure>>;

impl Workspace {
    pub fn new(directory: &Path, settings: &Settings) -> Result<Self> {
        let clones = directory.join("clones");
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&clones)?;
        let (budget, memory_mb) = (settings.disk_budget_mb.saturating_mul(1_000_000), settings.memory_limit_mb);
        let cache = std::env::var_os("CMEDIC_CACHE_DIR").map_or_else(|| directory.join("cache"), PathBuf::from);
        Ok(Self {
            clones,
            clone_budget: budget - budget / CACHE_SHARE,
            confinement: Confinement { clone: PathBuf::new(), cache, cache_bytes: budget / CACHE_SHARE, memory_mb },
            fetch_timeout: Duration::from_secs(settings.fetch_timeout),
            analysis_timeout: Duration::from_secs(settings.analysis_timeout),
            idle: Arc::default(),
            most_idle: settings.jobs,
        })
    }

    /// Fetches the commits that a task needs, and does it. A clone that proves damaged is fetched afresh, once.
    pub async fn run<T: Task>(&self, remote: &Remote, task: &T, metrics: &Metrics) -> Done<T> {
        let result = self.try_once(remote, task, metrics).await?;
        let Err(Failure::Damaged(why)) = result else { return Ok(result) };
        tracing::warn!(why, "discarding a damaged clone");
        let (workspace, id) = (self.clone(), remote.repository.id);
        spawn_blocking(move || {
            let lock = workspace.lock_file(id)?;
            lock.lock()?;
            workspace.remove(id)
        })
        .await??;
        self.try_once(remote, task, metrics).await
    }

    async fn try_once<T: Task>(&self, remote: &Remote, task: &T, metrics: &Metrics) -> Done<T> {
        let (workspace, id) = (self.clone(), remote.repository.id);
        let in_use = spawn_blocking(move || {
            let lock = workspace.lock_file(id)?;
            lock.lock_shared()?;
            lock.set_modified(SystemTime::now()).map(|()| lock)
        })
        .await??;
        let fetch = Any::Fetch(fetch::Fetch {
            url: remote.repository.clone_url.clone(),
            token: remote.token().await?.expose_secret().to_owned(),
            commits: task.commits(),
            most_bytes: self.clone_budget,
        });
        // The child that is given the token reads no file of the repository, and ends with the fetch.
        let confinement = Confinement { clone: self.path(id), ..self.confinement.clone() };
        let fetching = Child::start(&confinement)?.ask::<()>(&fetch, self.fetch_timeout);
        let result = match metrics.time(fetch.name(), fetching).await.map(drop) {
            Err(failure) => Err(failure),
            Ok(()) => {
                let generation = (id, fs::metadata(self.path(id).join("config")).and_then(|it| it.modified()).ok());
                let child = self.take_idle(generation).map_or_else(|| Child::start(&confinement), Ok)?;
                let task = task.clone().into();
                metrics.time(task.name(), child.ask(&task, self.analysis_timeout)).await.map(|(output, child)| {
                    self.idle().extend(child.map(|child| (generation, child)));
                    output
                })
            }
        };
        drop(in_use);
        self.tidy(None).await?;
        Ok(result)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Generation, Child)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Where there is none for this clone, it makes room for a new one.
    fn take_idle(&self, wanted: Generation) -> Option<Child> {
        let mut idle = self.idle();
        idle.retain_mut(|(_, child)| child.is_alive());
        let found = idle.iter().rposition(|(generation, _)| *generation == wanted).map(|index| idle.remove(index).1);
        let excess = (idle.len() + 1).saturating_sub(self.most_idle).min(idle.len());
        idle.drain(..excess);
        found
    }

    /// The caller holds the exclusive lock.
    fn remove(&self, repository: i64) -> std::io::Result<()> {
        self.idle().retain(|((id, _), _)| *id != repository);
        match fs::remove_dir_all(self.path(repository)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }

    /// Removes the least recently used clones beyond the budget, and those of repositories that are not `wanted`.
    pub async fn tidy(&self, wanted: Option<Vec<i64>>) -> Result<()> {
        let workspace = self.clone();
        spawn_blocking(move || workspace.evict(wanted.as_deref())).await?
    }

    fn evict(&self, wanted: Option<&[i64]>) -> Result<()> {
        let mut clones = Vec::new();
        for entry in fs::read_dir(&self.clones)? {
            let name = entry?.file_name();
            if let Some(id) = name.to_str().and_then(|name| name.strip_suffix(".git")?.parse().ok()) {
                let lock = self.lock_file(id)?;
                clones.push((lock.metadata()?.modified()?, id, lock));
            }
        }
        clones.sort_by_key(|(used, ..)| std::cmp::Reverse(*used));
        let mut kept = 0;
        for (_, id, lock) in clones {
            let files = walkdir::WalkDir::new(self.path(id)).into_iter().flatten().flat_map(|file| file.metadata());
            let (count, bytes) = files.fold((0, 0), |(count, bytes), file| (count + 1, bytes + file.len()));
            let unwanted = wanted.is_some_and(|wanted| !wanted.contains(&id));
            if (unwanted || kept + bytes > self.clone_budget || count > MOST_FILES) && lock.try_lock().is_ok() {
                tracing::info!(repository = id, bytes, "removing a clone");
                self.remove(id)?;
            } else {
                kept += bytes;
            }
        }
        Ok(())
    }

    fn path(&self, repository: i64) -> PathBuf {
        self.clones.join(format!("{repository}.git"))
    }

    /// Its time of modification is when the clone was last used.
    fn lock_file(&self, repository: i64) -> std::io::Result<File> {
        File::options().create(true).append(true).open(self.path(repository).with_extension("lock"))
    }
}
