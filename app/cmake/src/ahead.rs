//! Reads the tree ahead of the evaluator, on a core that would otherwise be idle. It changes speed, never results.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use cmedic_tree::{Kind, Tree, path};

const SCRIPT: &str = "CMakeLists.txt";
/// Reading ahead gives up past this many entries under one directory, or bytes of scripts.
const ENTRIES: usize = 1_000_000;
const BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Ahead {
    /// Dropping it stops the readers.
    wanted: Arc<()>,
    roots: Vec<String>,
}

impl Ahead {
    /// Says that the evaluator has entered a directory, so will want what is below it.
    pub fn enter(&mut self, tree: &Tree, directory: &str) {
        let is_under = |root: &String| root.is_empty() || crate::text::path::under(directory, root).is_some();
        // A folder on disk is quick to read, and may hold a build directory.
        if self.roots.len() < 100 && !self.roots.iter().any(is_under) && tree.id().is_some() {
            self.roots.push(directory.to_owned());
            let (tree, directory, wanted) = (tree.clone(), directory.to_owned(), Arc::downgrade(&self.wanted));
            rayon::spawn(move || _ = read(&tree, directory, &wanted));
        }
    }
}

/// Directories under a script come first, and then the rest, which only a glob may want.
fn read(tree: &Tree, root: String, wanted: &Weak<()>) -> Option<()> {
    let (mut pending, mut entries, mut bytes) = (VecDeque::from([root]), 0, 0);
    while let Some(directory) = pending.pop_front().filter(|_| entries < ENTRIES && bytes < BYTES) {
        let listing = wanted.upgrade().and(tree.listing(&directory).ok()?)?;
        // Deep down, what is loaded has been read ahead by another evaluation, and so has all below it.
        if listing.is_loaded() && directory.matches('/').count() > 1 {
            continue;
        }
        let listed = listing.entries().ok()?;
        let has_script = listed.contains(&(SCRIPT, Kind::File));
        entries += listed.len();
        for (name, _) in listed.iter().filter(|(_, kind)| *kind == Kind::Directory) {
            let child = path::child(&directory, name);
            if has_script { pending.push_front(child) } else { pending.push_back(child) }
        }
        if has_script {
            bytes += tree.read_often(&path::child(&directory, SCRIPT)).ok()??.len();
        }
    }
    Some(())
}
