//! A store on disk for results that can be worked out again.
//!
//! It changes speed, never results: an entry appears whole or not at all, a damaged one reads as absent, and any
//! number of processes can share the directory. Every failure to read or write is therefore just a miss.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

const CHECKSUM_BYTES: usize = 16;
const SUFFIX: &str = ".cmedic-cache";
/// Trimming lists the directory, so it leaves this share of the space free, and runs again only when that is used up.
const SPARE_SHARE: u64 = 64;

#[derive(Clone, Debug, Default)]
pub struct Cache {
    directory: Option<PathBuf>,
    max_bytes: u64,
    version: Vec<u8>,
    /// The bytes that can be written before the directory must be trimmed.
    room: Arc<AtomicU64>,
}

impl Cache {
    /// A cache that keeps nothing.
    pub fn disabled() -> Self {
        Self::default()
    }

    /// A cache in `directory` that drops its least recently used entries beyond `max_bytes`.
    /// Entries written under another `version`, which should identify the program's code, are never returned.
    pub fn new(directory: &Path, max_bytes: u64, version: &[u8]) -> Self {
        Self { directory: Some(directory.to_owned()), max_bytes, version: version.to_vec(), room: Arc::default() }
    }

    pub fn is_enabled(&self) -> bool {
        self.directory.is_some()
    }

    pub fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        let (name, path) = self.entry(key)?;
        let mut value = fs::read(&path).ok()?;
        let stored = value.split_off(value.len().checked_sub(CHECKSUM_BYTES)?);
        let _ = fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        (stored == checksum(name, &value)).then_some(value)
    }

    pub fn put(&self, key: &[u8], value: &[u8]) {
        if let (Some(directory), Some((name, path))) = (&self.directory, self.entry(key)) {
            let _ = write(directory, &path, value, &checksum(name, value));
            let take = |room: u64| room.checked_sub((value.len() + CHECKSUM_BYTES) as u64);
            if self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_err() {
                let _ = self.trim(directory);
            }
        }
    }

    fn entry(&self, key: &[u8]) -> Option<(u128, PathBuf)> {
        let name = xxh3_128(&[&xxh3_128(&self.version).to_le_bytes(), key].concat());
        Some((name, self.directory.as_ref()?.join(format!("{name:032x}{SUFFIX}"))))
    }

    /// Only files with our suffix are counted or removed, so the directory may hold others.
    fn trim(&self, directory: &Path) -> io::Result<()> {
        let ours = fs::read_dir(directory)?.flatten().filter(|e| e.file_name().to_string_lossy().ends_with(SUFFIX));
        let mut entries: Vec<_> = ours
            .filter_map(|entry| {
                let metadata = entry.metadata().ok()?;
                Some((metadata.modified().ok()?, metadata.len(), entry.path()))
            })
            .collect();
        entries.sort_unstable();
        let mut total = self.max_bytes / SPARE_SHARE;
        self.room.store(total, Ordering::Relaxed);
        for (_, size, path) in entries.iter().rev() {
            total += size;
            if total > self.max_bytes {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn checksum(name: u128, value: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = Xxh3::new();
    hasher.update(&name.to_le_bytes());
    hasher.update(value);
    hasher.digest128().to_le_bytes()
}

fn write(directory: &Path, path: &Path, value: &[u8], checksum: &[u8]) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(directory)?;
    file.write_all(value)?;
    file.write_all(checksum)?;
    file.persist(path)?;
    Ok(())
}
