//! The facts of each blob, kept in memory and in a few packed files of the cache.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bytemuck::CheckedBitPattern;
use cmedic_tree::{BlobId, Bytes, Cache, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::facts::Facts;
use crate::scan::{Language, scan};

/// Many enough that a small change rewrites little, and few enough that reading all of them is quick.
const PACKS: usize = 64;
/// Past this size a pack keeps only what this process used.
const MAX_PACK_BYTES: usize = 4 << 20;

type Key = (BlobId, Language);

struct Stored {
    facts: Arc<Facts>,
    used: bool,
}

#[derive(Default)]
struct Pack {
    entries: OnceLock<Mutex<FxHashMap<Key, Stored>>>,
    changed: AtomicBool,
}

pub(crate) struct Store {
    pub cache: Cache,
    packs: Vec<Pack>,
}

impl Store {
    pub fn new(cache: Cache) -> Self {
        Store { cache, packs: std::iter::repeat_with(Pack::default).take(PACKS).collect() }
    }

    fn key(pack: usize) -> Vec<u8> {
        format!("cxx facts {pack}").into_bytes()
    }

    fn entries(&self, pack: usize) -> MutexGuard<'_, FxHashMap<Key, Stored>> {
        let load = || Mutex::new(self.cache.get(&Self::key(pack)).and_then(|bytes| decode(&bytes)).unwrap_or_default());
        self.packs[pack].entries.get_or_init(load).lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn facts(&self, blob: BlobId, language: Language, read: impl FnOnce() -> Result<Bytes>) -> Result<Arc<Facts>> {
        let pack = usize::from(blob.0[0]) % PACKS;
        if let Some(stored) = self.entries(pack).get_mut(&(blob, language)) {
            stored.used = true;
            return Ok(stored.facts.clone());
        }
        let facts = Arc::new(scan(&read()?, language));
        self.entries(pack).insert((blob, language), Stored { facts: facts.clone(), used: true });
        self.packs[pack].changed.store(true, Ordering::Relaxed);
        Ok(facts)
    }

    pub fn save(&self) {
        let changed =
            |&pack: &usize| self.cache.is_enabled() && self.packs[pack].changed.swap(false, Ordering::Relaxed);
        (0..PACKS).into_par_iter().filter(changed).for_each(|pack| {
            let entries = self.entries(pack);
            let mut bytes = Vec::new();
            for used in [true, false] {
                for (key, stored) in entries.iter().filter(|(_, stored)| stored.used == used) {
                    if used || bytes.len() < MAX_PACK_BYTES {
                        encode(key, &stored.facts, &mut bytes);
                    }
                }
            }
            drop(entries);
            self.cache.put(&Self::key(pack), &bytes);
        });
    }
}

/// Every part is padded to four bytes, so that the tables can be read where they lie.
fn put(raw: &[u8], bytes: &mut Vec<u8>) {
    bytes.extend((raw.len() as u32).to_le_bytes());
    bytes.extend(raw);
    bytes.resize(bytes.len().next_multiple_of(4), 0);
}

fn take<'a, T: CheckedBitPattern>(bytes: &mut &'a [u8]) -> Option<&'a [T]> {
    let (length, rest) = bytes.split_first_chunk()?;
    let length = u32::from_le_bytes(*length) as usize;
    *bytes = rest.get(length.next_multiple_of(4)..)?;
    bytemuck::checked::try_cast_slice(&rest[..length]).ok()
}

fn encode((blob, language): &Key, facts: &Facts, bytes: &mut Vec<u8>) {
    put(&blob.0, bytes);
    put(&[u8::from(*language == Language::TableGen)], bytes);
    facts.tables().iter().for_each(|table| put(table, bytes));
    put(&facts.digest.to_le_bytes(), bytes);
}

fn decode(mut bytes: &[u8]) -> Option<FxHashMap<Key, Stored>> {
    let mut entries = FxHashMap::default();
    while !bytes.is_empty() {
        let blob = BlobId(take::<u8>(&mut bytes)?.try_into().ok()?);
        let language = if take::<u8>(&mut bytes)? == [1] { Language::TableGen } else { Language::Cxx };
        let facts = Facts {
            includes: str::from_utf8(take(&mut bytes)?).ok()?.to_owned(),
            scopes: take(&mut bytes)?.to_vec(),
            entities: take(&mut bytes)?.to_vec(),
            uses: take(&mut bytes)?.to_vec(),
            branches: take(&mut bytes)?.to_vec(),
            conditions: str::from_utf8(take(&mut bytes)?).ok()?.to_owned(),
            digest: u64::from_le_bytes(take::<u8>(&mut bytes)?.try_into().ok()?),
        };
        entries.insert((blob, language), Stored { facts: Arc::new(facts), used: false });
    }
    Some(entries)
}
