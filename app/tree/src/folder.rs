//! Trees read from the disk. In a git checkout, the index supplies the ids of the files that have not been touched.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, UNIX_EPOCH};

use rustc_hash::FxHashMap;

use crate::entries::Entries;
use crate::node::{Directory, File, Node, Source};
use crate::{BlobId, Bytes, Error, MAX_FILE_BYTES, Repository, Result, Submodule, Tree, path};

pub(crate) struct Folder {
    root: PathBuf,
    repository: Option<Repository>,
    index: OnceLock<FxHashMap<Vec<u8>, Staged>>,
}

/// What a file looked like when git last hashed it.
struct Staged {
    id: BlobId,
    modified: Duration,
    size: u32,
}

impl Tree {
    /// The files under `root`, as they are on disk. `.git` is left out, and each submodule that is there is mounted.
    pub fn folder(root: &Path) -> Result<Self> {
        let repository = Repository::open(root).ok().filter(|repository| repository.work_dir().is_some());
        if let Some(repository) = &repository
            && repository.with(|git| Ok(git.config()?.get_bool("core.sparseCheckout").unwrap_or(false)))?
        {
            return Err(Error::SparseCheckout { path: root.display().to_string() });
        }
        let folder = Arc::new(Folder { root: root.to_owned(), repository, index: OnceLock::new() });
        let mut tree = Self::new(Directory::lazy(Source::Disk(folder.clone(), String::new())));
        for Submodule { path, .. } in tree.declared_submodules()? {
            let Some(Node::Directory(directory)) = tree.find(&path)? else { continue };
            let is_own = |of: &Arc<Folder>, at: &String| Arc::ptr_eq(of, &folder) && *at == path;
            if tree.is_mounted(&path) || !matches!(&directory.source, Source::Disk(of, at) if is_own(of, at)) {
                continue;
            }
            // Git leaves an empty directory for a submodule that is not checked out.
            tree = match directory.entries()?.is_empty() {
                true => tree.with_nodes(&[(&path, Some(Node::Submodule(folder.pinned(&path))))])?,
                false => tree.mount(&path, &Self::folder(&root.join(&path))?)?,
            };
        }
        Ok(tree)
    }
}

impl Folder {
    pub fn read_directory(self: &Arc<Self>, directory: &str) -> Result<Entries> {
        let location = self.root.join(directory);
        let failed = |error| Error::io(&location, &error);
        let mut entries = Vec::new();
        for entry in fs::read_dir(&location).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let (name, kind) = (entry.file_name(), entry.file_type().map_err(failed)?);
            let Some(name) = name.to_str().filter(|name| *name != ".git") else { continue };
            let path = path::child(directory, name);
            let node = if kind.is_dir() {
                Node::Directory(Directory::lazy(Source::Disk(self.clone(), path)))
            } else if kind.is_symlink() {
                let destination = fs::read_link(entry.path()).map_err(failed)?;
                Node::Link(File::in_memory(destination.as_os_str().as_encoded_bytes().into())?)
            } else if kind.is_file() {
                Node::File(File::Disk(Arc::new(DiskFile { folder: self.clone(), path, id: OnceLock::new() })))
            } else {
                continue;
            };
            entries.push((name.to_owned(), node));
        }
        Ok(Entries::new(entries))
    }

    pub fn ignores(&self, path: &str) -> Result<bool> {
        self.repository.as_ref().map_or(Ok(false), |repository| repository.with(|git| Ok(git.is_path_ignored(path)?)))
    }

    fn pinned(&self, submodule: &str) -> git2::Oid {
        let in_head = |git: &git2::Repository| Ok(git.head()?.peel_to_tree()?.get_path(Path::new(submodule))?.id());
        self.repository.as_ref().and_then(|repository| repository.with(in_head).ok()).unwrap_or(git2::Oid::ZERO_SHA1)
    }

    /// The id that the index has for a file, if the file has not been touched since.
    fn staged_id(&self, path: &str) -> Option<BlobId> {
        let repository = self.repository.as_ref()?;
        // The index only saves hashing, so one that libgit2 cannot read is as good as an empty one.
        let staged = self.index.get_or_init(|| repository.with(read_index).unwrap_or_default()).get(path.as_bytes())?;
        let metadata = fs::metadata(self.root.join(path)).ok()?;
        (modified(&metadata)? == staged.modified && u64::from(staged.size) == metadata.len()).then_some(staged.id)
    }
}

fn modified(metadata: &fs::Metadata) -> Option<Duration> {
    metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()
}

fn read_index(git: &git2::Repository) -> Result<FxHashMap<Vec<u8>, Staged>> {
    let written = fs::metadata(git.path().join("index")).ok().as_ref().and_then(modified).unwrap_or_default();
    let mut staged = FxHashMap::default();
    for entry in git.index()?.iter() {
        let modified = Duration::new(entry.mtime.seconds().unsigned_abs().into(), entry.mtime.nanoseconds());
        // A file saved in the same instant as the index may have changed again unseen.
        if modified < written {
            staged.insert(entry.path, Staged { id: BlobId::from_oid(entry.id)?, modified, size: entry.file_size });
        }
    }
    Ok(staged)
}

pub(crate) struct DiskFile {
    folder: Arc<Folder>,
    path: String,
    id: OnceLock<Result<BlobId>>,
}

impl DiskFile {
    pub fn id(&self) -> Result<BlobId> {
        let hash = || BlobId::from_oid(git2::Oid::hash_file(git2::ObjectType::Blob, self.location())?);
        // Comparing with the blob's size notices a checkout that converts line endings.
        let is_verbatim = |id: &BlobId| {
            let size = self.folder.repository.as_ref().and_then(|repository| repository.blob_size(*id).ok());
            fs::metadata(self.location()).is_ok_and(|metadata| Some(metadata.len()) == size)
        };
        self.id.get_or_init(|| self.staged_id().filter(is_verbatim).map_or_else(hash, Ok)).clone()
    }

    /// What git would commit, if that is known without reading the file. Its line endings may be other than the disk's.
    pub fn staged_id(&self) -> Option<BlobId> {
        self.folder.staged_id(&self.path)
    }

    pub fn read(&self) -> Result<Bytes> {
        let location = self.location();
        let failed = |error| Error::io(&location, &error);
        let size = fs::metadata(&location).map_err(failed)?.len();
        if size > MAX_FILE_BYTES {
            return Err(Error::FileTooLarge { path: self.path.clone(), size });
        }
        Ok(fs::read(&location).map_err(failed)?.into())
    }

    pub fn is_ignored(&self) -> Result<bool> {
        self.folder.ignores(&self.path)
    }

    fn location(&self) -> PathBuf {
        self.folder.root.join(&self.path)
    }
}
