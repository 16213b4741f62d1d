//! What differs between two trees, and merging one into another in memory.

use std::collections::{BTreeMap, BTreeSet};

use git2::MergeFileInput;
use xxhash_rust::xxh3::Xxh3;

use crate::node::{File, Node, Source};
use crate::{Error, MAX_DEPTH, MAX_WALKED_ENTRIES, Result, Tree, path};

pub enum Merge {
    Clean(Tree),
    /// The paths that both sides changed in ways that do not combine.
    Conflict(Vec<String>),
}

/// For each path that differs, what is there before and after. Neither is ever a directory.
type Changes<'a> = BTreeMap<String, (Option<&'a Node>, Option<&'a Node>)>;

impl Tree {
    /// Names the contents, as a key for caches: trees with one id have the same files. A folder on disk has none,
    /// since it would have to be read whole.
    pub fn id(&self) -> Option<u128> {
        let mut hasher = Xxh3::new();
        digest(&self.root, &mut hasher)?;
        Some(hasher.digest128())
    }

    /// The sorted paths of the files that were added, deleted or changed between this tree and `other`.
    /// A file on disk that git ignores does not count as added.
    pub fn changes(&self, other: &Self) -> Result<Vec<String>> {
        Ok(changes(self, other)?.into_keys().collect())
    }

    /// `base` with the changes from `ancestor` to `head`. Renames are not followed, so an edit to a file that the
    /// other side moved is a conflict.
    pub fn merge(ancestor: &Self, base: &Self, head: &Self) -> Result<Merge> {
        let on_base = changes(ancestor, base)?;
        if on_base.is_empty() {
            return Ok(Merge::Clean(head.clone()));
        }
        let (mut edits, mut conflicts) = (Vec::new(), Vec::new());
        for (path, (old, new)) in changes(ancestor, head)? {
            match on_base.get(&path) {
                None => edits.push((path, new.cloned())),
                Some((_, ours)) if same_leaf(*ours, new)? => {}
                Some((_, ours)) => match merge_file(&path, [old, *ours, new])? {
                    Some(merged) => edits.push((path, Some(merged))),
                    None => conflicts.push(path),
                },
            }
        }
        Ok(if conflicts.is_empty() { Merge::Clean(base.with_nodes(&edits)?) } else { Merge::Conflict(conflicts) })
    }
}

fn digest(node: &Node, hasher: &mut Xxh3) -> Option<()> {
    match node {
        Node::File(file) => hasher.update(&[b"f", &file.id().ok()?.0[..]].concat()),
        Node::Link(file) => hasher.update(&[b"l", &file.id().ok()?.0[..]].concat()),
        Node::Submodule(pinned) => hasher.update(&[b"s", pinned.as_bytes()].concat()),
        Node::Directory(directory) => match &directory.source {
            Source::Git(_, id) => hasher.update(&[b"t", id.as_bytes()].concat()),
            Source::Disk(..) => return None,
            Source::Memory => {
                hasher.update(b"(");
                for (name, child) in directory.entries().ok()? {
                    hasher.update(format!("/{name}/").as_bytes());
                    digest(child, hasher)?;
                }
                hasher.update(b")");
            }
        },
    }
    Some(())
}

fn merge_file(path: &str, versions: [Option<&Node>; 3]) -> Result<Option<Node>> {
    let [Some(Node::File(old)), Some(Node::File(ours)), Some(Node::File(theirs))] = versions else { return Ok(None) };
    let contents = [old.read(path)?, ours.read(path)?, theirs.read(path)?];
    let [old, ours, theirs] = contents.each_ref().map(|bytes| {
        let mut input = MergeFileInput::new();
        input.content(bytes);
        input
    });
    let merged = git2::merge_file(&old, &ours, &theirs, None)?;
    merged.is_automergeable().then(|| File::in_memory(merged.content().into()).map(Node::File)).transpose()
}

fn changes<'a>(before: &'a Tree, after: &'a Tree) -> Result<Changes<'a>> {
    let (mut changes, mut visited) = (Changes::new(), 0);
    let mut pending = vec![(String::new(), 0, Some(&before.root), Some(&after.root))];
    while let Some((path, depth, before, after)) = pending.pop() {
        visited += 1;
        if visited > MAX_WALKED_ENTRIES || depth > MAX_DEPTH {
            return Err(Error::TreeTooLarge);
        }
        match (before, after) {
            (Some(Node::Directory(a)), Some(Node::Directory(b))) if a.is_same(b) => continue,
            (None, Some(only)) | (Some(only), None) if is_ignored(only)? => continue,
            _ => {}
        }
        let [a, b] = [before, after].map(|node| match node {
            Some(Node::Directory(directory)) => Some(directory),
            _ => None,
        });
        let mut names = BTreeSet::new();
        for directory in a.into_iter().chain(b) {
            names.extend(directory.entries()?.iter().map(|(name, _)| &**name));
        }
        for name in names {
            let (a, b) = (a.map_or(Ok(None), |a| a.get(name))?, b.map_or(Ok(None), |b| b.get(name))?);
            pending.push((path::child(&path, name), depth + 1, a, b));
        }
        let (before, after) = (before.filter(|_| a.is_none()), after.filter(|_| b.is_none()));
        if !same_leaf(before, after)? {
            changes.insert(path, (before, after));
        }
    }
    Ok(changes)
}

fn same_leaf(a: Option<&Node>, b: Option<&Node>) -> Result<bool> {
    Ok(match (a, b) {
        (None, None) => true,
        (Some(Node::File(a)), Some(Node::File(b))) | (Some(Node::Link(a)), Some(Node::Link(b))) => a.id()? == b.id()?,
        (Some(Node::Submodule(a)), Some(Node::Submodule(b))) => a == b,
        _ => false,
    })
}

fn is_ignored(node: &Node) -> Result<bool> {
    match node {
        Node::File(File::Disk(file)) => file.is_ignored(),
        Node::Directory(directory) => match &directory.source {
            Source::Disk(folder, path) => folder.ignores(&format!("{path}/")),
            _ => Ok(false),
        },
        _ => Ok(false),
    }
}
