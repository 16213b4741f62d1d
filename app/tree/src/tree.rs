//! Looking files up in a snapshot, and deriving one snapshot from another.

use std::sync::Arc;

use crate::entries::Entries;
use crate::node::{Directory, File, Names, Node, Source};
use crate::{BlobId, Bytes, DirectoryId, Error, MAX_DEPTH, MAX_WALKED_ENTRIES, Result, path};

/// How many symbolic links one look-up follows, as in Linux.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Kind {
    File,
    Directory,
    /// A submodule whose files are absent.
    Submodule,
}

impl Kind {
    pub(crate) fn of(node: &Node) -> Self {
        match node {
            Node::Directory(_) => Self::Directory,
            Node::Submodule(_) => Self::Submodule,
            Node::File(_) | Node::Link(_) => Self::File,
        }
    }
}

#[derive(Clone)]
pub struct Tree {
    /// Always a directory.
    pub(crate) root: Node,
    pub(crate) mounts: Arc<[String]>,
}

impl Tree {
    pub(crate) fn new(root: Arc<Directory>) -> Self {
        Self { root: Node::Directory(root), mounts: Arc::default() }
    }

    /// A tree of just these files.
    pub fn from_files<P: AsRef<str>, B: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, B)>) -> Result<Self> {
        Self::new(Directory::of(Entries::default()))
            .with_edits(files.into_iter().map(|(path, bytes)| (path, Some(bytes))))
    }

    /// What is at `path`, following symbolic links.
    pub fn entry(&self, path: &str) -> Result<Option<Kind>> {
        Ok(self.find(path)?.map(Kind::of))
    }

    pub fn is_file(&self, path: &str) -> Result<bool> {
        Ok(self.file(path)?.is_some())
    }

    pub fn is_symlink(&self, path: &str) -> Result<bool> {
        let Some(Node::Directory(directory)) = self.find(path::parent(path))? else { return Ok(false) };
        Ok(matches!(directory.get(path::file_name(path))?, Some(Node::Link(_))))
    }

    /// Whether `path` is a file on disk that git ignores.
    pub fn is_ignored(&self, path: &str) -> Result<bool> {
        match self.file(path)? {
            Some(File::Disk(file)) => file.is_ignored(),
            _ => Ok(false),
        }
    }

    /// The id of the file at `path`, if there is one.
    pub fn blob_id(&self, path: &str) -> Result<Option<BlobId>> {
        self.file(path)?.map(File::id).transpose()
    }

    /// The id of the directory at `path`, if it is one that is read unchanged from git.
    pub fn directory_id(&self, path: &str) -> Result<Option<DirectoryId>> {
        let Some(Node::Directory(directory)) = self.find(path)? else { return Ok(None) };
        let Source::Git(_, id) = &directory.source else { return Ok(None) };
        Ok(Some(DirectoryId(BlobId::from_oid(*id)?.0)))
    }

    /// Whether one of a directory's own entries is a symbolic link.
    pub fn has_links(&self, directory: &str) -> Result<bool> {
        let Some(Node::Directory(directory)) = self.find(directory)? else { return Ok(false) };
        directory.has_links()
    }

    /// The contents of the file at `path`, if there is one. They are not kept, so each call reads them again.
    pub fn read(&self, path: &str) -> Result<Option<Bytes>> {
        self.file(path)?.map(|file| file.read(path)).transpose()
    }

    /// Like [`Tree::read`], for a small file that many will ask for. The repository keeps the latest few of these.
    pub fn read_often(&self, path: &str) -> Result<Option<Bytes>> {
        match self.file(path)? {
            Some(File::Git(repository, id)) => repository.keep_blob(*id, path).map(Some),
            file => file.map(|file| file.read(path)).transpose(),
        }
    }

    /// The entries of a directory, sorted by name; none if it is no directory. A symbolic link is listed as a file.
    pub fn list(&self, directory: &str) -> Result<Names<'_>> {
        let Some(Node::Directory(directory)) = self.find(directory)? else { return Ok(Vec::new()) };
        directory.names()
    }

    /// The path of every file under a directory, at any depth. Links to directories are not followed.
    pub fn files_under(&self, directory: &str) -> Result<Vec<String>> {
        self.files_named(directory, |_| true)
    }

    /// The same for just the files whose own name is wanted.
    pub fn files_named(&self, directory: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let Some(Node::Directory(start)) = self.find(directory)? else { return Ok(Vec::new()) };
        let (mut files, mut visited) = (Vec::new(), 0);
        let mut pending = vec![(directory.to_owned(), start, 0)];
        while let Some((path, directory, depth)) = pending.pop() {
            for (name, node) in directory.entries()?.iter() {
                visited += 1;
                if visited > MAX_WALKED_ENTRIES || depth > MAX_DEPTH {
                    return Err(Error::TreeTooLarge);
                }
                match node {
                    Node::File(_) | Node::Link(_) if is_wanted(name) => files.push(path::child(&path, name)),
                    Node::Directory(inner) => pending.push((path::child(&path, name), inner, depth + 1)),
                    _ => {}
                }
            }
        }
        files.sort_unstable();
        Ok(files)
    }

    /// This tree with files replaced, added or, where the contents are `None`, deleted.
    pub fn with_edits<P: AsRef<str>, B: AsRef<[u8]>>(
        &self,
        edits: impl IntoIterator<Item = (P, Option<B>)>,
    ) -> Result<Self> {
        let node = |bytes: B| File::in_memory(bytes.as_ref().into()).map(Node::File);
        let edits = edits.into_iter().map(|(path, bytes)| Ok((path, bytes.map(node).transpose()?)));
        self.with_nodes(&edits.collect::<Result<Vec<_>>>()?)
    }

    /// This tree with the whole of `inner` at `path`.
    pub fn mount(&self, path: &str, inner: &Self) -> Result<Self> {
        let mounts = self.mounts.iter().cloned().chain([path.to_owned()]).collect();
        Ok(Self { mounts, ..self.with_nodes(&[(path, Some(inner.root.clone()))])? })
    }

    /// The directories that hold a mounted submodule.
    pub fn mounts(&self) -> &[String] {
        &self.mounts
    }

    /// Whether `path` belongs to a mounted submodule, and not to this repository.
    pub fn is_mounted(&self, path: &str) -> bool {
        self.mounts.iter().any(|mount| path::is_within(path, mount))
    }

    pub(crate) fn with_nodes(&self, edits: &[(impl AsRef<str>, Option<Node>)]) -> Result<Self> {
        let Node::Directory(root) = &self.root else { return Ok(self.clone()) };
        let mut edits: Vec<(Vec<&str>, _)> =
            edits.iter().map(|(path, node)| (path.as_ref().split('/').collect(), node.clone())).collect();
        edits.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Self { root: Node::Directory(root.edited(&edits, 0)?), mounts: self.mounts.clone() })
    }

    fn file(&self, path: &str) -> Result<Option<&File>> {
        Ok(match self.find(path)? {
            Some(Node::File(file)) => Some(file),
            _ => None,
        })
    }

    pub(crate) fn find(&self, path: &str) -> Result<Option<&Node>> {
        self.find_through_links(path, MAX_LINKS)
    }

    fn find_through_links(&self, path: &str, links_left: usize) -> Result<Option<&Node>> {
        let (mut node, mut start) = (&self.root, 0);
        for (depth, name) in path.split_terminator('/').enumerate() {
            if depth > MAX_DEPTH {
                return Err(Error::TreeTooLarge);
            }
            let Node::Directory(directory) = node else { return Ok(None) };
            let Some(child) = directory.get(name)? else { return Ok(None) };
            if let Node::Link(link) = child {
                let destination = String::from_utf8_lossy(&link.read(path)?).into_owned() + &path[start + name.len()..];
                return match path::join(path[..start].trim_end_matches('/'), &destination) {
                    Some(resolved) if links_left > 0 => self.find_through_links(&resolved, links_left - 1),
                    _ => Ok(None),
                };
            }
            (node, start) = (child, start + name.len() + 1);
        }
        Ok(Some(node))
    }
}
