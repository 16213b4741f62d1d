//! Reads git objects by id. This is gitoxide's work, since it inflates them twice as fast as libgit2 does.

use std::path::PathBuf;
use std::sync::Arc;

use gix_object::{Find, Kind};
use gix_odb::{HandleArc, Header, Store};
use gix_pack::cache::lru::MemoryCappedHashmap;
use gix_pack::data::DecodeLimits;
use parking_lot::Mutex;

use crate::{BlobId, Error, Result};

/// Pages of a mapped pack count as our memory, so the packs are mapped afresh once this much has been read.
const REMAP_BYTES: usize = 32 << 20;
/// For each thread, of the objects that others are stored as deltas of.
const DELTA_BASE_BYTES: usize = 16 << 20;
/// For one object with those that it is a delta of, which may be far larger than a file that we read.
const MAX_DECODE_BYTES: u64 = 1 << 30;

pub(crate) struct Objects {
    directory: PathBuf,
    mapping: Mutex<Option<Mapping>>,
}

struct Mapping {
    store: Arc<Store>,
    /// Each busy thread has a handle and a buffer of its own.
    idle: Vec<(HandleArc, Vec<u8>)>,
    read_bytes: usize,
}

impl Objects {
    pub fn new(directory: PathBuf) -> Self {
        Self { directory, mapping: Mutex::default() }
    }

    /// Unmaps the packs. The next read finds those that there are then.
    pub fn close(&self) {
        *self.mapping.lock() = None;
    }

    pub fn size(&self, id: BlobId) -> Result<u64> {
        let header = self.with(|handle, _| handle.try_header(&object_id(id)).map_err(damaged))?;
        Ok(header.ok_or_else(|| absent(id))?.size())
    }

    pub fn read<T>(&self, id: BlobId, kind: Kind, decode: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        // Git knows the empty tree without storing it.
        if kind == Kind::Tree && object_id(id).is_empty_tree() {
            return decode(&[]);
        }
        self.with(|handle, buffer| {
            let object = handle.try_find(&object_id(id), buffer).map_err(damaged)?;
            decode(object.filter(|object| object.kind == kind).ok_or_else(|| absent(id))?.data)
        })
    }

    fn with<T>(&self, read: impl FnOnce(&HandleArc, &mut Vec<u8>) -> Result<T>) -> Result<T> {
        let (store, idle) = match &mut *self.mapping.lock() {
            Some(mapping) => (mapping.store.clone(), mapping.idle.pop()),
            none => (none.insert(self.map()?).store.clone(), None),
        };
        let (handle, mut buffer) = idle.unwrap_or_else(|| {
            let bases = || Box::new(MemoryCappedHashmap::new(DELTA_BASE_BYTES)) as _;
            (store.to_cache_arc().with_pack_cache(bases), Vec::new())
        });
        buffer.clear();
        let result = read(&handle, &mut buffer);
        let mut current = self.mapping.lock();
        if let Some(mapping) = current.as_mut().filter(|mapping| Arc::ptr_eq(&mapping.store, &store)) {
            mapping.read_bytes += buffer.len();
            mapping.idle.push((handle, buffer));
            current.take_if(|mapping| mapping.read_bytes > REMAP_BYTES);
        }
        result
    }

    fn map(&self) -> Result<Mapping> {
        let decode_limits = DecodeLimits { max_entry_bytes: None, max_decode_workspace_bytes: Some(MAX_DECODE_BYTES) };
        let options = gix_odb::store::init::Options { decode_limits, ..Default::default() };
        let store = Store::at_opts(self.directory.clone(), gix_hash::Kind::Sha1, &mut std::iter::empty(), options);
        Ok(Mapping { store: Arc::new(store.map_err(damaged)?), idle: Vec::new(), read_bytes: 0 })
    }
}

fn object_id(id: BlobId) -> gix_hash::ObjectId {
    id.0.into()
}

pub(crate) fn damaged(error: impl std::fmt::Display) -> Error {
    Error::Git(error.to_string())
}

fn absent(id: BlobId) -> Error {
    Error::Git(format!("the object {id} is absent, as it may be from a partial clone"))
}
