//! The file system that a script sees: the tree, what the script has written, and nothing of ours.
//!
//! Every path here is absolute and resolved. Each question put to the tree is recorded with its answer.

use std::collections::BTreeMap;
use std::ops::Bound;

use cmedic_tree::{Kind, Listing, Tree};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ahead::Ahead;
use crate::failure::{Flow, limit};
use crate::model::{Input, Inputs};
use crate::text::{Value, path};
use crate::{SOURCE_ROOT, limits};

/// What one question about a path costs.
const LOOKUP_WORK: u64 = 2_000;

pub enum Written {
    File {
        contents: Value,
        template: Option<String>,
    },
    /// A copy of a file of the tree, read only if it is needed.
    Copy(String),
    Directory,
    Removed,
}

pub struct Files {
    tree: Tree,
    ahead: Ahead,
    pub written: BTreeMap<String, Written>,
    kinds: FxHashMap<String, Option<Kind>>,
    /// The directories whose listing is an input, and so answers for each of their entries.
    listed: FxHashMap<String, Listing>,
    other_inputs: FxHashSet<(String, Input)>,
    /// Whether `written` holds a path of the tree. Few builds write there.
    has_changed_tree: bool,
}

impl Files {
    pub fn new(tree: Tree) -> Self {
        let (ahead, written, kinds, listed, other_inputs) = Default::default();
        let mut files = Self { tree, ahead, written, kinds, listed, other_inputs, has_changed_tree: false };
        files.put(crate::BUILD_ROOT, Written::Directory);
        files
    }

    fn ask<T>(
        &mut self,
        path: &str,
        ask: impl FnOnce(&Tree) -> cmedic_tree::Result<(Input, T)>,
    ) -> cmedic_tree::Result<T> {
        limits::spend(LOOKUP_WORK);
        let answer = ask(&self.tree);
        if self.other_inputs.insert((path.to_owned(), answer.as_ref().map_or(Input::Unreadable, |answer| answer.0))) {
            limits::hold(path.len() + 64);
        }
        answer.map(|answer| answer.1)
    }

    pub fn kind(&mut self, path: &str) -> Flow<Option<Kind>> {
        limits::spend(LOOKUP_WORK + path.len() as u64);
        // Scripts test any text for being a path, so one that is too long is absent, as in Linux.
        if path.len() > limits::PATH_BYTES {
            return Ok(None);
        }
        let inner = path::in_tree(path);
        let written = if inner.is_none() || self.has_changed_tree { self.written.get(path) } else { None };
        match (written, inner) {
            (Some(Written::Directory), _) => Ok(Some(Kind::Directory)),
            (Some(Written::Removed), _) | (None, None) => Ok(None),
            (Some(_), _) => Ok(Some(Kind::File)),
            (None, Some(inner)) => {
                let listed = memchr::memrchr(b'/', inner.as_bytes())
                    .and_then(|at| Some((self.listed.get_mut(&inner[..at])?, &inner[at + 1..])));
                if let Some((listing, name)) = listed {
                    return Ok(listing.entry(name)?);
                } else if let Some(&kind) = self.kinds.get(inner) {
                    return Ok(kind);
                }
                let kind = self.tree.entry(inner).or_else(|error| self.ask(inner, |_| Err(error)))?;
                limits::hold(inner.len() + 64);
                self.kinds.insert(inner.to_owned(), kind);
                Ok(kind)
            }
        }
    }

    pub fn enter(&mut self, directory: &str) {
        path::in_tree(directory).into_iter().for_each(|inner| self.ahead.enter(&self.tree, inner));
    }

    pub fn is_file(&mut self, path: &str) -> Flow<bool> {
        Ok(self.kind(path)? == Some(Kind::File))
    }

    pub fn is_directory(&mut self, path: &str) -> Flow<bool> {
        Ok(matches!(self.kind(path)?, Some(Kind::Directory | Kind::Submodule)))
    }

    pub fn is_symlink(&mut self, path: &str) -> Flow<bool> {
        let Some(inner) = path::in_tree(path) else { return Ok(false) };
        Ok(self.ask(inner, |tree| tree.is_symlink(inner).map(|answer| (Input::Symlink(answer), answer)))?)
    }

    /// The submodule, absent from the tree, that `path` lies in.
    pub fn absent_submodule(&mut self, mut path: &str) -> Flow<Option<String>> {
        while let Some(inner) = path::in_tree(path).filter(|_| path.len() <= limits::PATH_BYTES) {
            if self.kind(path)? == Some(Kind::Submodule) {
                return Ok(Some(inner.to_owned()));
            }
            path = path::parent(path);
        }
        Ok(None)
    }

    pub fn read(&mut self, path: &str) -> Flow<Option<Value>> {
        let original = match self.written.get(path) {
            Some(Written::File { contents, .. }) => return Ok(Some(contents.clone())),
            Some(Written::Directory | Written::Removed) => return Ok(None),
            Some(Written::Copy(original)) => original.clone(),
            None => path.to_owned(),
        };
        let Some(inner) = path::in_tree(&original) else { return Ok(None) };
        let ready = self.ahead.take(inner);
        let read = |tree: &Tree| if ready.is_some() { Ok(ready) } else { tree.read(inner) };
        let contents = self.ask(inner, |tree| Ok((Input::Contents(tree.blob_id(inner)?), read(tree)?)))?;
        let size = contents.as_ref().map_or(0, |contents| contents.len());
        limits::spend(10 * LOOKUP_WORK + 8 * size as u64);
        if size > limits::VALUE_BYTES {
            return Err(limit(format!(
                "{inner} is over the limit of {} MiB for a file that CMake reads",
                limits::VALUE_BYTES >> 20
            )));
        }
        Ok(contents.map(|contents| Value::from(&*contents)))
    }

    /// Calls `each` with the name of every entry of a directory, and whether it is a directory.
    pub fn list(&mut self, directory: &str, mut each: impl FnMut(&str, bool)) -> Flow {
        let prefix = format!("{}/", directory.trim_end_matches('/'));
        let below = self
            .written
            .range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded))
            .map_while(|(path, entry)| Some((path.strip_prefix(&prefix)?, entry)));
        let mut overlaid = FxHashSet::default();
        for (name, entry) in below
            .inspect(|_| limits::spend(limits::ELEMENT_WORK))
            .filter(|(name, _)| !name.is_empty() && !name.contains('/'))
        {
            if !matches!(entry, Written::Removed) {
                each(name, matches!(entry, Written::Directory));
            }
            overlaid.insert(name.to_owned());
        }
        let Some(inner) = path::in_tree(directory) else { return Ok(()) };
        let listing = self.ask(inner, |tree| {
            let (entries, listing) = tree.listing(inner)?;
            limits::spend(entries.len() as u64 * 4 * limits::ELEMENT_WORK);
            entries
                .iter()
                .filter(|entry| !overlaid.contains(entry.0))
                .for_each(|(name, kind)| each(name, *kind != Kind::File));
            Ok((Input::listing(&entries, listing.is_some()), listing))
        })?;
        self.listed.extend(listing.map(|listing| (inner.to_owned(), listing)));
        Ok(())
    }

    /// Records a file or directory, and the directories above it.
    pub fn put(&mut self, path: &str, entry: Written) {
        limits::spend(LOOKUP_WORK);
        self.has_changed_tree |= path::in_tree(path).is_some();
        let mut directory = path::parent(path);
        while !matches!(directory, "" | "/" | SOURCE_ROOT)
            && !matches!(self.written.get(directory), Some(Written::Directory))
        {
            limits::hold(directory.len() + 96);
            self.written.insert(directory.to_owned(), Written::Directory);
            directory = path::parent(directory);
            if limits::is_exhausted() {
                return;
            }
        }
        if self.written.insert(path.to_owned(), entry).is_none() {
            limits::hold(path.len() + 96);
        }
    }

    pub fn write(&mut self, path: &str, contents: Value) {
        self.put(path, Written::File { contents, template: None });
    }

    pub fn append(&mut self, path: &str, more: &[Value]) -> Flow {
        if !matches!(self.written.get(path), Some(Written::File { .. })) {
            let contents = self.read(path)?.unwrap_or_default();
            self.write(path, contents);
        }
        if let Some(Written::File { contents, .. }) = self.written.get_mut(path) {
            contents.append(more, b"");
        }
        Ok(())
    }

    /// Copies a file, and says whether there was one.
    pub fn copy(&mut self, from: &str, to: &str) -> Flow<bool> {
        let entry = match self.written.get(from) {
            Some(Written::File { contents, template }) => {
                Written::File { contents: contents.clone(), template: template.clone() }
            }
            Some(Written::Copy(original)) => Written::Copy(original.clone()),
            _ => Written::Copy(from.to_owned()),
        };
        let exists = self.is_file(from)?;
        if exists {
            self.put(to, entry);
        }
        Ok(exists)
    }

    pub fn remove(&mut self, path: &str) {
        self.has_changed_tree |= path::in_tree(path).is_some();
        let prefix = format!("{path}/");
        let below = self.written.range_mut(prefix.clone()..).take_while(|(inner, _)| inner.starts_with(&prefix));
        for (_, entry) in below {
            limits::spend(limits::ELEMENT_WORK);
            *entry = Written::Removed;
        }
        limits::hold(path.len() + 96);
        self.written.insert(path.to_owned(), Written::Removed);
    }

    pub fn take_inputs(&mut self) -> Inputs {
        let kinds = self.kinds.drain().map(|(path, kind)| (path, Input::Kind(kind)));
        Inputs(self.other_inputs.drain().chain(kinds).collect())
    }
}
