//! A handle on one directory, for asking about many of its entries without walking down to it each time.

use std::sync::Arc;

use crate::node::{Directory, Node};
use crate::{Kind, Result, Tree};

pub struct Listing(Arc<Directory>);

impl Tree {
    /// `None` unless `directory` is one that holds no symbolic link, since a link's kind depends on the rest of the tree.
    pub fn listing(&self, directory: &str) -> Result<Option<Listing>> {
        let Some(Node::Directory(directory)) = self.find(directory)? else { return Ok(None) };
        let has_links = directory.entries()?.iter().any(|(_, node)| matches!(node, Node::Link(_)));
        Ok((!has_links).then(|| Listing(directory.clone())))
    }
}

impl Listing {
    pub fn entry(&self, name: &str) -> Result<Option<Kind>> {
        Ok(self.0.get(name)?.map(Kind::of))
    }
}
