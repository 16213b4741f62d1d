//! A handle on one directory, for asking about many of its entries without walking down to it each time.

use std::sync::Arc;

use crate::node::{Directory, Names, Node};
use crate::{Kind, Result, Tree};

pub struct Listing {
    directory: Arc<Directory>,
    /// Entries tend to be asked about in order, so this one is tried first.
    next: usize,
}

impl Tree {
    /// The entries, as [`Tree::list`] gives them. There is a handle too if `directory` is one that holds no symbolic
    /// link, since a link's kind depends on the rest of the tree.
    pub fn listing(&self, directory: &str) -> Result<(Names<'_>, Option<Listing>)> {
        let Some(Node::Directory(directory)) = self.find(directory)? else { return Ok((Vec::new(), None)) };
        Ok((directory.names()?, (!directory.has_links()?).then(|| Listing { directory: directory.clone(), next: 0 })))
    }
}

impl Listing {
    pub fn entry(&mut self, name: &str) -> Result<Option<Kind>> {
        let entries = self.directory.entries()?;
        let index = match entries.get(self.next) {
            Some(entry) if *entry.0 == *name => Some(self.next),
            _ => entries.binary_search_by(|entry| (*entry.0).cmp(name)).ok(),
        };
        self.next = index.map_or(0, |index| index + 1);
        Ok(index.map(|index| Kind::of(&entries[index].1)))
    }
}
