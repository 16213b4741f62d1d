//! Trees read from git objects.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use git2::Oid;
use gix_object::tree::{EntryKind, EntryRef};
use gix_object::{Kind, TreeRefIter};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::entries::Entries;
use crate::node::{Directory, File, Node, Source};
use crate::objects::{Objects, damaged};
use crate::{BlobId, Bytes, Error, MAX_FILE_BYTES, Result, Tree};

/// Several times all of llvm-project's CMake files. Past it, what was kept is forgotten.
const KEPT_BYTES: usize = 32 << 20;

/// A git repository that several threads can read at once. Nothing is ever written to it.
#[derive(Clone)]
pub struct Repository(Arc<Shared>);

struct Shared {
    git_dir: PathBuf,
    work_dir: Option<PathBuf>,
    objects: Objects,
    /// A handle of libgit2 serves one thread at a time.
    idle: Mutex<Vec<git2::Repository>>,
    directories: Mutex<FxHashMap<Oid, Weak<Directory>>>,
    /// With the sum of their sizes.
    kept: Mutex<(FxHashMap<BlobId, Bytes>, usize)>,
}

impl Repository {
    /// Opens the repository at `path`, bare or not.
    pub fn open(path: &Path) -> Result<Self> {
        Self::adopt(path, git2::Repository::open(path))
    }

    /// Opens the repository that holds `path`, which may be a subdirectory of it.
    pub fn discover(path: &Path) -> Result<Self> {
        Self::adopt(path, git2::Repository::discover(path))
    }

    fn adopt(path: &Path, opened: std::result::Result<git2::Repository, git2::Error>) -> Result<Self> {
        let handle = opened.map_err(|error| Error::NotARepository {
            path: path.display().to_string(),
            reason: error.message().to_owned(),
        })?;
        Ok(Self(Arc::new(Shared {
            git_dir: handle.path().to_owned(),
            work_dir: handle.workdir().map(Path::to_owned),
            objects: Objects::new(handle.commondir().join("objects")),
            idle: Mutex::new(vec![handle]),
            directories: Mutex::default(),
            kept: Mutex::default(),
        })))
    }

    /// Closes its files, which are opened afresh when next needed. Call it before reading what has been fetched since.
    /// The directories of each tree that is still held stay loaded, for the trees that share them.
    pub fn close_files(&self) {
        self.0.objects.close();
        self.0.idle.lock().clear();
        self.0.directories.lock().retain(|_, directory| directory.strong_count() > 0);
    }

    /// The top of the checkout, unless the repository is bare.
    pub fn work_dir(&self) -> Option<&Path> {
        self.0.work_dir.as_deref()
    }

    /// The full id of the commit that `rev` names.
    pub fn resolve(&self, rev: &str) -> Result<String> {
        self.with(|git| Ok(commit(git, rev)?.id().to_string()))
    }

    /// The best common ancestor of two commits. A shallow clone may hold none.
    pub fn merge_base(&self, a: &str, b: &str) -> Result<Option<String>> {
        self.with(|git| match git.merge_base(commit(git, a)?.id(), commit(git, b)?.id()) {
            Ok(id) => Ok(Some(id.to_string())),
            Err(error) if error.code() == git2::ErrorCode::NotFound => Ok(None),
            Err(error) => Err(error.into()),
        })
    }

    /// The files of a commit. Each submodule that is checked out and has its pinned commit is mounted.
    pub fn tree(&self, rev: &str) -> Result<Tree> {
        let root = self.with(|git| Ok(commit(git, rev)?.tree_id()))?;
        let mut tree = Tree::new(self.directory(root));
        let Some(work_dir) = self.work_dir() else { return Ok(tree) };
        for (path, pinned) in tree.submodules()? {
            if let Ok(inner) = Self::open(&work_dir.join(&path)).and_then(|inner| inner.tree(&pinned)) {
                tree = tree.mount(&path, &inner)?;
            }
        }
        Ok(tree)
    }

    pub(crate) fn with<T>(&self, read: impl FnOnce(&git2::Repository) -> Result<T>) -> Result<T> {
        let idle = self.0.idle.lock().pop();
        let handle = idle.map_or_else(|| git2::Repository::open(&self.0.git_dir), Ok)?;
        let result = read(&handle);
        self.0.idle.lock().push(handle);
        result
    }

    fn directory(&self, id: Oid) -> Arc<Directory> {
        let mut known = self.0.directories.lock();
        known.get(&id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let directory = Directory::lazy(Source::Git(self.clone(), id));
            known.insert(id, Arc::downgrade(&directory));
            directory
        })
    }

    pub(crate) fn read_directory(&self, id: Oid) -> Result<Entries> {
        let node = |entry: &EntryRef| -> Result<_> {
            if entry.filename.is_empty() || entry.filename.contains(&b'/') {
                return Err(damaged(format!("the tree {id} has an entry whose name is empty or a path")));
            }
            let id = Oid::from_bytes(entry.oid.as_bytes())?;
            let file = || Ok::<_, Error>(File::Git(self.clone(), BlobId::from_oid(id)?));
            Ok(match entry.mode.kind() {
                EntryKind::Tree => Node::Directory(self.directory(id)),
                EntryKind::Commit => Node::Submodule(id),
                EntryKind::Link => Node::Link(file()?),
                EntryKind::Blob | EntryKind::BlobExecutable => Node::File(file()?),
            })
        };
        self.0.objects.read(BlobId::from_oid(id)?, Kind::Tree, |bytes| {
            let mut children = Vec::with_capacity(bytes.len() / 32);
            for entry in TreeRefIter::from_bytes(bytes, gix_hash::Kind::Sha1) {
                let entry = entry.map_err(damaged)?;
                let name = std::str::from_utf8(entry.filename);
                children
                    .push((name.map_or_else(|_| String::from_utf8_lossy(entry.filename), Into::into), node(&entry)?));
            }
            Ok(Entries::new(children))
        })
    }

    pub(crate) fn blob_size(&self, id: BlobId) -> Result<u64> {
        self.0.objects.size(id)
    }

    pub(crate) fn keep_blob(&self, id: BlobId, path: &str) -> Result<Bytes> {
        if let Some(contents) = self.0.kept.lock().0.get(&id) {
            return Ok(contents.clone());
        }
        let contents = self.read_blob(id, path)?;
        let (kept, size) = &mut *self.0.kept.lock();
        if *size > KEPT_BYTES {
            (*kept, *size) = Default::default();
        }
        *size += kept.insert(id, contents.clone()).map_or(contents.len() + 100, |_| 0);
        Ok(contents)
    }

    pub(crate) fn read_blob(&self, id: BlobId, path: &str) -> Result<Bytes> {
        match self.blob_size(id)? {
            size if size > MAX_FILE_BYTES => Err(Error::FileTooLarge { path: path.to_owned(), size }),
            _ => self.0.objects.read(id, Kind::Blob, |bytes| Ok(bytes.into())),
        }
    }
}

fn commit<'git>(git: &'git git2::Repository, rev: &str) -> Result<git2::Commit<'git>> {
    git.revparse_single(rev)
        .and_then(|object| object.peel_to_commit())
        .map_err(|error| Error::UnknownRevision { rev: rev.to_owned(), reason: error.message().to_owned() })
}
