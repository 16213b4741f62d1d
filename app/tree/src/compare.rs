//! What differs between two trees, and merging one into another in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use git2::MergeFileInput;
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use crate::node::{Directory, File, Node, Source};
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
    /// A file on disk that git ignores does not count as added, nor one whose line endings git converted as changed.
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
        let on_head = changes(ancestor, head)?;
        let (mut edits, mut conflicts) =
            (Vec::new(), [displaced(&on_base, &on_head), displaced(&on_head, &on_base)].concat());
        for (path, (old, new)) in on_head {
            match on_base.get(&path) {
                None => edits.push((path, new.cloned())),
                Some((_, ours)) if same_leaf(*ours, new)? => {}
                Some((_, ours)) => match merge_file(&path, [old, *ours, new])? {
                    Some(merged) => edits.push((path, Some(merged))),
                    None => conflicts.push(path),
                },
            }
        }
        if !conflicts.is_empty() {
            return Ok(Merge::Conflict(conflicts));
        }
        let mounts = [&*base.mounts, &*head.mounts].concat().into();
        Ok(Merge::Clean(Self { mounts, ..base.with_nodes(&edits)? }))
    }
}

/// The files of one side that stand where the other side needs a directory.
fn displaced(files: &Changes<'_>, other: &Changes<'_>) -> Vec<String> {
    let is_needed = |path: &String| {
        let prefix = format!("{path}/");
        other
            .range(prefix.clone()..)
            .take_while(|(inner, _)| inner.starts_with(&prefix))
            .any(|(_, (_, new))| new.is_some())
    };
    files.iter().filter(|(path, (_, new))| new.is_some() && is_needed(path)).map(|(path, _)| path.clone()).collect()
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
                for (name, child) in directory.entries().ok()?.iter() {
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

/// A path, and what is there before and after.
type Pair<'a> = (String, (Option<&'a Node>, Option<&'a Node>));

fn changes<'a>(before: &'a Tree, after: &'a Tree) -> Result<Changes<'a>> {
    let (mut changes, visited) = (Changes::new(), AtomicUsize::new(0));
    let mut level = vec![(String::new(), (Some(&before.root), Some(&after.root)))];
    for _ in 0..=MAX_DEPTH {
        let below = level.par_iter().map(|pair| children(pair, &visited)).collect::<Result<Vec<_>>>()?;
        for (path, (before, after)) in level {
            let [before, after] = [before, after].map(|node| node.filter(|_| directory(node).is_none()));
            if before.or(after).is_some() {
                changes.insert(path, (before, after));
            }
        }
        level = below.into_iter().flatten().collect();
        if level.is_empty() {
            return Ok(changes);
        }
    }
    Err(Error::TreeTooLarge)
}

fn directory(node: Option<&Node>) -> Option<&Directory> {
    match node {
        Some(Node::Directory(directory)) => Some(directory),
        _ => None,
    }
}

/// The entries of two directories that differ, or may.
fn children<'a>((path, (before, after)): &Pair<'a>, visited: &AtomicUsize) -> Result<Vec<Pair<'a>>> {
    let (before, after) = (directory(*before), directory(*after));
    let mut names = BTreeSet::new();
    for directory in before.into_iter().chain(after) {
        names.extend(directory.entries()?.iter().map(|(name, _)| name));
    }
    if visited.fetch_add(names.len(), Ordering::Relaxed) + names.len() > MAX_WALKED_ENTRIES {
        return Err(Error::TreeTooLarge);
    }
    let mut pairs = Vec::new();
    for name in names {
        let pair = (before.map_or(Ok(None), |a| a.get(name))?, after.map_or(Ok(None), |b| b.get(name))?);
        let is_same = match pair {
            (Some(Node::Directory(a)), Some(Node::Directory(b))) => a.is_same(b),
            (None, Some(only)) | (Some(only), None) => is_ignored(only)?,
            (a, b) => same_leaf(a, b)?,
        };
        pairs.extend((!is_same).then(|| (path::child(path, name), pair)));
    }
    Ok(pairs)
}

fn same_leaf(a: Option<&Node>, b: Option<&Node>) -> Result<bool> {
    Ok(match (a, b) {
        (None, None) => true,
        (Some(Node::File(File::Git(_, id))), Some(Node::File(File::Disk(file)))) if file.staged_id() == Some(*id) => {
            true
        }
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
