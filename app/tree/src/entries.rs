//! A directory's children, sorted by name, with the names side by side so that a search touches little memory.

use std::ops::Range;

use crate::Kind;
use crate::node::Node;

#[derive(Default)]
pub(crate) struct Entries {
    names: String,
    /// Each with the start of its name as a number, which decides most comparisons.
    keys: Vec<(u64, Range<usize>)>,
    nodes: Vec<Node>,
    kinds: Vec<Kind>,
    pub has_links: bool,
}

fn prefix(name: &str) -> u64 {
    let bytes = name.as_bytes();
    let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    u64::from_be_bytes(bytes.first_chunk().copied().unwrap_or_else(padded))
}

impl Entries {
    pub fn new(mut children: Vec<(impl AsRef<str>, Node)>) -> Self {
        children.sort_by(|a, b| a.0.as_ref().cmp(b.0.as_ref()));
        let mut names = String::with_capacity(children.iter().map(|child| child.0.as_ref().len()).sum());
        let (mut keys, mut nodes) = (Vec::with_capacity(children.len()), Vec::with_capacity(children.len()));
        for (name, node) in children {
            let (name, start) = (name.as_ref(), names.len());
            names.push_str(name);
            keys.push((prefix(name), start..names.len()));
            nodes.push(node);
        }
        Self {
            has_links: nodes.iter().any(|node| matches!(node, Node::Link(_))),
            names,
            keys,
            kinds: nodes.iter().map(Kind::of).collect(),
            nodes,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Node)> {
        self.keys.iter().map(|key| &self.names[key.1.clone()]).zip(&self.nodes)
    }

    pub fn kinds(&self) -> impl ExactSizeIterator<Item = (&str, Kind)> {
        self.keys.iter().map(|key| &self.names[key.1.clone()]).zip(self.kinds.iter().copied())
    }

    #[inline]
    pub fn at(&self, position: usize) -> Option<(&[u8], Kind)> {
        Some((&self.names.as_bytes()[self.keys.get(position)?.1.clone()], self.kinds[position]))
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        let (wanted, names) = (prefix(name), self.names.as_bytes());
        let first = self.keys.partition_point(|key| key.0 < wanted);
        let alike = match &self.keys[first..] {
            rest @ [_, next, ..] if next.0 == wanted => &rest[..rest.partition_point(|key| key.0 == wanted)],
            rest => rest.get(..1)?,
        };
        Some(first + alike.binary_search_by(|key| names[key.1.clone()].cmp(name.as_bytes())).ok()?)
    }

    pub fn get(&self, name: &str) -> Option<&Node> {
        Some(&self.nodes[self.position(name)?])
    }
}
