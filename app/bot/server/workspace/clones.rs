//! The bare, shallow clones on a worker's disk, and their budget.
//!
//! Processes may share them. A clone is used under a shared lock, and removed only under the exclusive one.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use tokio::task::spawn_blocking;

/// Each fetch adds a pack and its index, and reads slow down as they pile up.
const MOST_FILES: usize = 4_000;

#[derive(Clone)]
pub struct Clones {
    directory: PathBuf,
    pub budget: u64,
}

/// Keeps a clone from being removed.
pub struct Lease {
    pub path: PathBuf,
    _lock: File,
}

/// Tells a clone from an earlier one at the same path, of which a child may still hold parts.
#[derive(PartialEq)]
pub struct Generation {
    pub path: PathBuf,
    made: Option<SystemTime>,
}

impl Generation {
    pub fn of(clone: &Path) -> Self {
        Self { path: clone.to_owned(), made: fs::metadata(clone.join("config")).and_then(|it| it.modified()).ok() }
    }

    pub fn is_current(&self) -> bool {
        *self == Self::of(&self.path)
    }
}

impl Clones {
    pub fn new(directory: PathBuf, budget: u64) -> Result<Self> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&directory)?;
        Ok(Self { directory, budget })
    }

    /// A clone named by a repository's id goes when the App loses that repository. Any other goes only for room.
    pub async fn lease(&self, name: &str) -> Result<Lease> {
        let path = self.directory.join(format!("{name}.git"));
        spawn_blocking(move || {
            let lock = lock_file(&path)?;
            lock.lock_shared()?;
            lock.set_modified(SystemTime::now())?;
            Ok(Lease { path, _lock: lock })
        })
        .await?
    }

    /// Removes the least recently used clones beyond the budget, and those of repositories that are not `wanted`.
    pub async fn tidy(&self, wanted: Option<Vec<i64>>) -> Result<()> {
        let clones = self.clone();
        spawn_blocking(move || clones.evict(wanted.as_deref())).await?
    }

    fn evict(&self, wanted: Option<&[i64]>) -> Result<()> {
        let mut clones = Vec::new();
        for entry in fs::read_dir(&self.directory)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "git") {
                let lock = lock_file(&path)?;
                clones.push((lock.metadata()?.modified()?, path, lock));
            }
        }
        clones.sort_by_key(|(used, ..)| std::cmp::Reverse(*used));
        let mut kept = 0;
        for (_, path, lock) in clones {
            let files = walkdir::WalkDir::new(&path).into_iter().flatten().flat_map(|file| file.metadata());
            let (count, bytes) = files.fold((0, 0), |(count, bytes), file| (count + 1, bytes + file.len()));
            let id = path.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
            let unwanted = wanted.zip(id).is_some_and(|(wanted, id)| !wanted.contains(&id));
            if (unwanted || kept + bytes > self.budget || count > MOST_FILES) && lock.try_lock().is_ok() {
                tracing::info!(clone = %path.display(), bytes, "removing a clone");
                remove(&path)?;
            } else {
                kept += bytes;
            }
        }
        Ok(())
    }
}

/// Removes a clone, once nobody is using it.
pub async fn discard(clone: PathBuf) -> Result<()> {
    spawn_blocking(move || {
        let lock = lock_file(&clone)?;
        lock.lock()?;
        Ok(remove(&clone)?)
    })
    .await?
}

fn remove(clone: &Path) -> io::Result<()> {
    fs::remove_dir_all(clone).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Its time of modification is when the clone was last used.
fn lock_file(clone: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(clone.with_extension("lock"))
}
