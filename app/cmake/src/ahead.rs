//! Reads the tree ahead of the evaluator, on a core that would otherwise be idle. It changes speed, never results.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use cmedic_tree::{Bytes, Kind, Tree, path};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

const SCRIPT: &str = "CMakeLists.txt";
/// Reading ahead gives up past this many entries under one directory, or bytes that wait to be used.
const ENTRIES: usize = 1_000_000;
const BYTES: usize = 16 << 20;

type Scripts = Mutex<FxHashMap<String, Bytes>>;

#[derive(Default)]
pub struct Ahead {
    /// Dropping it stops the readers.
    scripts: Arc<Scripts>,
    roots: Vec<String>,
}

impl Ahead {
    /// Says that the evaluator has entered a directory, so will want what is below it.
    pub fn enter(&mut self, tree: &Tree, directory: &str) {
        let is_under = |root: &String| root.is_empty() || crate::text::path::under(directory, root).is_some();
        // A folder on disk is quick to read, and may hold a build directory.
        if self.roots.len() < 100 && !self.roots.iter().any(is_under) && tree.id().is_some() {
            self.roots.push(directory.to_owned());
            let (tree, directory, scripts) = (tree.clone(), directory.to_owned(), Arc::downgrade(&self.scripts));
            rayon::spawn(move || _ = read(&tree, directory, &scripts));
        }
    }

    pub fn take(&self, file: &str) -> Option<Bytes> {
        self.scripts.lock().remove(file)
    }
}

/// Directories under a script come first, and then the rest, which only a glob may want.
fn read(tree: &Tree, root: String, scripts: &Weak<Scripts>) -> Option<()> {
    let (mut pending, mut entries, mut bytes) = (VecDeque::from([root]), 0, 0);
    while let Some(directory) = pending.pop_front().filter(|_| entries < ENTRIES && bytes < BYTES) {
        let (scripts, listed) = (scripts.upgrade()?, tree.list(&directory).ok()?);
        let has_script = listed.contains(&(SCRIPT, Kind::File));
        entries += listed.len();
        for (name, _) in listed.iter().filter(|(_, kind)| *kind == Kind::Directory) {
            let child = path::child(&directory, name);
            if has_script { pending.push_front(child) } else { pending.push_back(child) }
        }
        if has_script {
            let file = path::child(&directory, SCRIPT);
            let contents = tree.read(&file).ok()??;
            bytes += contents.len();
            scripts.lock().insert(file, contents);
        }
    }
    Some(())
}
