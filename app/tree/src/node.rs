//! The lazily loaded directories and files behind a tree. Snapshots share every directory that they have in common.

use std::sync::{Arc, OnceLock};

use crate::entries::Entries;
use crate::folder::{DiskFile, Folder};
use crate::{BlobId, Bytes, Error, Kind, Repository, Result};

#[derive(Clone)]
pub(crate) enum Node {
    File(File),
    /// A symbolic link, whose contents are its destination.
    Link(File),
    Directory(Arc<Directory>),
    /// A submodule that is not mounted, with the commit that it is pinned at.
    Submodule(git2::Oid),
}

#[derive(Clone)]
pub(crate) enum File {
    Git(Repository, BlobId),
    Disk(Arc<DiskFile>),
    Memory(BlobId, Bytes),
}

impl File {
    pub fn in_memory(contents: Bytes) -> Result<Self> {
        Ok(Self::Memory(BlobId::of(&contents)?, contents))
    }

    pub fn id(&self) -> Result<BlobId> {
        match self {
            Self::Git(_, id) | Self::Memory(id, _) => Ok(*id),
            Self::Disk(file) => file.id(),
        }
    }

    /// `path` is only for messages.
    pub fn read(&self, path: &str) -> Result<Bytes> {
        match self {
            Self::Git(repository, id) => repository.read_blob(*id, path),
            Self::Disk(file) => file.read(),
            Self::Memory(_, contents) => Ok(contents.clone()),
        }
    }
}

pub(crate) type Names<'a> = Vec<(&'a str, Kind)>;

pub(crate) enum Source {
    Git(Repository, git2::Oid),
    Disk(Arc<Folder>, String),
    Memory,
}

pub(crate) struct Directory {
    pub source: Source,
    entries: OnceLock<Result<Entries>>,
    /// See [`crate::Listing::digest`].
    pub digest: OnceLock<u64>,
}

impl Directory {
    pub fn lazy(source: Source) -> Arc<Self> {
        Arc::new(Self { source, entries: OnceLock::new(), digest: OnceLock::new() })
    }

    pub fn of(entries: Entries) -> Arc<Self> {
        Arc::new(Self { source: Source::Memory, entries: OnceLock::from(Ok(entries)), digest: OnceLock::new() })
    }

    #[inline]
    pub fn entries(&self) -> Result<&Entries> {
        let load = || match &self.source {
            Source::Git(repository, id) => repository.read_directory(*id),
            Source::Disk(folder, path) => folder.read_directory(path),
            Source::Memory => Ok(Entries::default()),
        };
        self.entries.get_or_init(load).as_ref().map_err(Error::clone)
    }

    pub fn is_loaded(&self) -> bool {
        self.entries.get().is_some()
    }

    pub fn names(&self) -> Result<Names<'_>> {
        Ok(self.entries()?.kinds().collect())
    }

    pub fn get(&self, name: &str) -> Result<Option<&Node>> {
        Ok(self.entries()?.get(name))
    }

    pub fn has_links(&self) -> Result<bool> {
        Ok(self.entries()?.has_links)
    }

    /// Whether both are known, without reading them, to hold the same files.
    pub fn is_same(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || matches!((&self.source, &other.source), (Source::Git(_, a), Source::Git(_, b)) if a == b)
    }

    /// A copy with each of `edits`, which are sorted by their path components, put in or taken out.
    pub fn edited(&self, edits: &[(Vec<&str>, Option<Node>)], depth: usize) -> Result<Arc<Self>> {
        if depth > crate::MAX_DEPTH {
            return Err(Error::TreeTooLarge);
        }
        let mut entries: std::collections::BTreeMap<_, _> =
            self.entries()?.iter().map(|(name, node)| (name, node.clone())).collect();
        for group in edits.chunk_by(|a, b| a.0[depth] == b.0[depth]) {
            let name = group[0].0[depth];
            let (here, below) = group.split_at(group.partition_point(|edit| edit.0.len() == depth + 1));
            let mut node = here.last().map_or_else(|| entries.get(name).cloned(), |edit| edit.1.clone());
            let directory = match &node {
                Some(Node::Directory(directory)) => Some(directory.clone()),
                _ => below.iter().any(|edit| edit.1.is_some()).then(|| Self::of(Entries::default())),
            };
            if let Some(directory) = directory.filter(|_| !below.is_empty()) {
                let inner = directory.edited(below, depth + 1)?;
                // Git has no empty directories.
                node = (!inner.entries()?.is_empty()).then_some(Node::Directory(inner));
            }
            match node {
                Some(node) => entries.insert(name, node),
                None => entries.remove(name),
            };
        }
        Ok(Self::of(Entries::new(entries.into_iter().collect())))
    }
}
