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

/// What is in one directory.
#[derive(Default)]
pub struct Contents {
    in_tree: Option<Listing>,
    /// What the script has put there, or removed.
    written: BTreeMap<String, Option<Kind>>,
}

impl Contents {
    /// Sorted by name.
    pub fn entries(&self) -> Flow<Vec<(&str, Kind)>> {
        let mut entries = self.in_tree.as_ref().map(Listing::entries).transpose()?.unwrap_or_default();
        limits::spend(entries.len() as u64 * 4 * limits::ELEMENT_WORK);
        if !self.written.is_empty() {
            entries.retain(|entry| !self.written.contains_key(entry.0));
            entries.extend(self.written.iter().filter_map(|(name, kind)| Some((name.as_str(), (*kind)?))));
            entries.sort_by_key(|entry| entry.0);
        }
        Ok(entries)
    }
}

pub struct Files {
    tree: Tree,
    ahead: Ahead,
    pub written: BTreeMap<String, Written>,
    kinds: FxHashMap<String, Option<Kind>>,
    /// The directories whose listing is an input, and so answers for each of their entries.
    listings: Vec<(String, Listing)>,
    /// Positions in `listings`.
    listed: FxHashMap<String, usize>,
    last_asked: usize,
    other_inputs: FxHashSet<(String, Input)>,
    /// Whether `written` holds a path of the tree. Few builds write there.
    has_changed_tree: bool,
}

impl Files {
    pub fn new(tree: Tree) -> Self {
        let (ahead, written, kinds, listings, listed, last_asked, other_inputs, has_changed_tree) = Default::default();
        let mut files =
            Self { tree, ahead, written, kinds, listings, listed, last_asked, other_inputs, has_changed_tree };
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
                if let Some((listing, name)) = self.listing_for(inner) {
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
        let contents = self.ask(inner, |tree| Ok((Input::Contents(tree.blob_id(inner)?), tree.read_often(inner)?)))?;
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

    pub fn list(&mut self, directory: &str) -> Flow<Contents> {
        let mut contents = Contents::default();
        let inner = path::in_tree(directory);
        if inner.is_none() || self.has_changed_tree {
            let prefix = format!("{}/", directory.trim_end_matches('/'));
            let from = self.written.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
            for (name, entry) in from.map_while(|(path, entry)| Some((path.strip_prefix(&prefix)?, entry))) {
                limits::spend(limits::ELEMENT_WORK);
                let kind = match entry {
                    _ if name.is_empty() || name.contains('/') => continue,
                    Written::Removed => None,
                    Written::Directory => Some(Kind::Directory),
                    Written::File { .. } | Written::Copy(_) => Some(Kind::File),
                };
                contents.written.insert(name.to_owned(), kind);
            }
        }
        let Some(inner) = inner else { return Ok(contents) };
        contents.in_tree = self.listed.get(inner).map(|&at| self.listings[at].1.clone());
        if contents.in_tree.is_none() {
            contents.in_tree = self.ask(inner, |tree| {
                let listing = tree.listing(inner)?;
                Ok((Input::listing(listing.as_ref())?, listing))
            })?;
            if let Some(listing) = contents.in_tree.clone().filter(|listing| listing.has_links() == Ok(false)) {
                self.listed.insert(inner.to_owned(), self.listings.len());
                self.listings.push((inner.to_owned(), listing));
            }
        }
        limits::spend(LOOKUP_WORK);
        Ok(contents)
    }

    /// The listing of the directory that holds `inner`, if it is an input, and the name to look for in it.
    #[inline]
    fn listing_for<'a>(&mut self, inner: &'a str) -> Option<(&mut Listing, &'a str)> {
        let slash = memchr::memrchr(b'/', inner.as_bytes())?;
        if self.listings.get(self.last_asked)?.0 != inner[..slash] {
            self.last_asked = *self.listed.get(&inner[..slash])?;
        }
        Some((&mut self.listings[self.last_asked].1, &inner[slash + 1..]))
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
