//! A handle on one directory, for asking about many of its entries without walking down to it each time.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::node::{Directory, Node};
use crate::{Kind, Result, Tree};

#[derive(Clone)]
pub struct Listing {
    directory: Arc<Directory>,
    /// Entries tend to be asked about in order, so this one is tried first.
    next: usize,
}

impl Tree {
    /// `None` if it is no directory.
    pub fn listing(&self, directory: &str) -> Result<Option<Listing>> {
        let Some(Node::Directory(directory)) = self.find(directory)? else { return Ok(None) };
        Ok(Some(Listing { directory: directory.clone(), next: 0 }))
    }
}

impl Listing {
    /// Whether its entries have been read yet.
    pub fn is_loaded(&self) -> bool {
        self.directory.is_loaded()
    }

    /// As [`Tree::list`] gives them.
    pub fn entries(&self) -> Result<Vec<(&str, Kind)>> {
        self.directory.names()
    }

    /// Whether an entry is a symbolic link, whose true kind depends on the rest of the tree.
    pub fn has_links(&self) -> Result<bool> {
        self.directory.has_links()
    }

    /// A hash of the entries' names and kinds, and of whether any is a link.
    pub fn digest(&self) -> Result<u64> {
        let entries = self.directory.entries()?;
        Ok(*self.directory.digest.get_or_init(|| {
            let mut bytes = Vec::with_capacity(entries.iter().len() * 32);
            for (name, kind) in entries.kinds() {
                bytes.extend_from_slice(name.as_bytes());
                bytes.extend([b'/', kind as u8]);
            }
            xxh3_64_with_seed(&bytes, entries.has_links.into())
        }))
    }

    #[inline]
    pub fn entry(&mut self, name: &str) -> Result<Option<Kind>> {
        let entries = self.directory.entries()?;
        let is_next = entries.at(self.next).is_some_and(|next| next.0 == name.as_bytes());
        let position = if is_next { Some(self.next) } else { entries.position(name) };
        self.next = position.map_or(0, |position| position + 1);
        Ok(position.and_then(|position| entries.at(position)).map(|entry| entry.1))
    }
}
