//! Fetches what a task needs, and has a child process do it.
//!
//! All that is on a worker's disk can be fetched or worked out again, so whatever is damaged or over budget is simply
//! thrown away.

mod clones;
mod combine;
mod fetch;
mod isolation;
mod reader;
mod submodules;
mod tasks;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use clones::{Clones, Generation, Lease};
pub use combine::{Combine, Patched};
use isolation::Child;
pub use isolation::{Confinement, Failure};
use tasks::Any;
pub use tasks::{Analyse, Inspect, Task};

use super::github::{Remote, Sha};
use super::metrics::Metrics;
use super::settings::Settings;

/// The cache gets one part in so many of the disk budget.
const CACHE_SHARE: u64 = 10;
/// An idle analyst that holds less than this is worth keeping beside those at work, and so many of them are.
const SMALL_MB: u64 = 50;
const SMALL_ANALYSTS: usize = 3;
/// An analysis that has waited this long for a seat goes ahead without one, so a hostile tree holds up no other.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Workspace {
    clones: Clones,
    /// For every child, but for its `clone`.
    confinement: Confinement,
    fetch_timeout: Duration,
    analysis_timeout: Duration,
    /// The longest idle first.
    idle: Mutex<Vec<Analyst>>,
    /// One for each analyst that may be at work. An analysis fills every core and most of a worker's memory, so one
    /// job is left to fetch and to talk with GitHub.
    seats: Semaphore,
}

/// A child, with the clones that it has read. The first is the one that it serves.
struct Analyst {
    child: Child,
    read: Vec<Generation>,
}

/// One try at a task.
struct Attempt<'a> {
    workspace: &'a Workspace,
    metrics: &'a Metrics,
    /// The repository's own clone, then those of its submodules.
    leases: Vec<Lease>,
}

type Done<T> = Result<Result<<T as Task>::Output, Failure>>;

impl Workspace {
    pub fn new(directory: &Path, settings: &Settings) -> Result<Self> {
        let (budget, memory_mb) = (settings.disk_budget_mb.saturating_mul(1_000_000), settings.memory_limit_mb);
        let cache = crate::cache::directory(Some(directory.join("cache")));
        Ok(Self {
            clones: Clones::new(directory.join("clones"), budget - budget / CACHE_SHARE)?,
            confinement: Confinement { clone: PathBuf::new(), cache, cache_bytes: budget / CACHE_SHARE, memory_mb },
            fetch_timeout: Duration::from_secs(settings.fetch_timeout),
            analysis_timeout: Duration::from_secs(settings.analysis_timeout),
            idle: Mutex::default(),
            seats: Semaphore::new(settings.jobs.saturating_sub(1).max(1)),
        })
    }

    /// Clones that prove damaged are fetched afresh, once.
    pub async fn run<T: Task>(&self, remote: &Remote, task: &T, metrics: &Metrics) -> Done<T> {
        let mut may_discard = true;
        loop {
            let mut attempt = Attempt { workspace: self, metrics, leases: Vec::new() };
            let result = attempt.run(remote, task).await;
            let used: Vec<_> = attempt.leases.into_iter().map(|lease| lease.path).collect();
            match result.map_or_else(|error| error.downcast::<Failure>().map(Err), |output| Ok(Ok(output))) {
                Ok(Err(Failure::Damaged(why))) if std::mem::take(&mut may_discard) => {
                    tracing::warn!(why, "discarding a damaged clone");
                    for clone in used {
                        clones::discard(clone).await?;
                    }
                }
                result => return self.tidy(None).await.and(result),
            }
        }
    }

    /// Keeps the disk within its budget. With `wanted`, the clones of all other repositories go too.
    pub async fn tidy(&self, wanted: Option<Vec<i64>>) -> Result<()> {
        self.clones.tidy(wanted).await?;
        drop(self.idle());
        Ok(())
    }

    /// The analysts that wait for a task. One that has read a clone which is gone would keep its space in use.
    fn idle(&self) -> MutexGuard<'_, Vec<Analyst>> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.retain_mut(|it| it.child.is_alive() && it.read.iter().all(Generation::is_current));
        idle
    }

    /// An analyst that has served this clone, or else a new one.
    ///
    /// Taking one makes room for it. A large idle analyst stays only for a seat that is free or that a small one has
    /// taken, so the large ones never outnumber the seats. Those that have been idle longest go first.
    fn analyst(&self, clone: &Path) -> Result<Analyst> {
        let mut idle = self.idle();
        let known = idle.iter().rposition(|it| it.read[0].path == clone).map(|index| idle.remove(index));
        let is_small = |analyst: &Analyst| analyst.child.resident_mb < SMALL_MB;
        let spare = self.seats.available_permits() + usize::from(known.as_ref().is_some_and(is_small));
        let mut room = [spare, SMALL_ANALYSTS];
        for index in (0..idle.len()).rev() {
            match &mut room[usize::from(is_small(&idle[index]))] {
                0 => drop(idle.remove(index)),
                left => *left -= 1,
            }
        }
        known.map_or_else(|| Ok(Analyst { child: self.child(clone)?, read: Vec::new() }), Ok)
    }

    fn child(&self, clone: &Path) -> std::io::Result<Child> {
        Child::start(&Confinement { clone: clone.to_owned(), ..self.confinement.clone() })
    }
}

impl Attempt<'_> {
    async fn run<T: Task>(&mut self, remote: &Remote, task: &T) -> Result<T::Output> {
        let clone = self.lease(&remote.repository.id.to_string()).await?;
        self.fetch(remote, &clone, task.commits()).await?;
        let submodules = if T::READS_SUBMODULES { self.submodules(remote, task.commits()).await? } else { Vec::new() };
        self.ask(task.clone().into_any(submodules)).await
    }

    async fn lease(&mut self, name: &str) -> Result<PathBuf> {
        let lease = self.workspace.clones.lease(name).await?;
        Ok(self.leases.push_mut(lease).path.clone())
    }

    /// The child that is given the token reads no file of the repository, and ends with the fetch.
    async fn fetch(&self, remote: &Remote, clone: &Path, commits: Vec<Sha>) -> Result<()> {
        if commits.iter().all(|commit| fetch::has(clone, commit)) {
            return Ok(());
        }
        let (url, token) = (remote.repository.clone_url.clone(), remote.token().await?.expose_secret().to_owned());
        let fetch = Any::Fetch(fetch::Fetch { url, token, commits, most_bytes: self.workspace.clones.budget });
        let fetching = self.workspace.child(clone)?.ask::<()>(&fetch, self.workspace.fetch_timeout);
        Ok(self.metrics.time(fetch.name(), fetching).await.map(drop)?)
    }

    async fn ask<T: DeserializeOwned>(&self, task: Any) -> Result<T> {
        let _seat = tokio::time::timeout(PATIENCE, self.workspace.seats.acquire()).await;
        let Analyst { child, mut read } = self.workspace.analyst(&self.leases[0].path)?;
        for generation in self.leases.iter().map(|lease| Generation::of(&lease.path)) {
            if !read.contains(&generation) {
                read.push(generation);
            }
        }
        let (output, child) = self.metrics.time(task.name(), child.ask(&task, self.workspace.analysis_timeout)).await?;
        self.workspace.idle().extend(child.map(|child| Analyst { child, read }));
        Ok(output)
    }
}
