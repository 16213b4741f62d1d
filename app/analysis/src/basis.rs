//! What a model rests on, arranged so that testing it against a tree costs as much as the tree differs.
//!
//! The evaluator's questions are grouped by directory, each with git's id for it. Where the id is the same, every answer
//! below it is too, and that part is skipped without being decoded.

use cmedic_cmake::model::{Input, Inputs};
use cmedic_tree::{DirectoryId, Tree, path};
use serde::{Deserialize, Serialize};

use crate::store;

/// Questions that lie deeper than this are kept in one group, and are always asked again.
const MAX_DEPTH: usize = 16;

/// One encoded [`Group`]. The default holds for no tree.
#[derive(Default)]
pub(crate) struct Basis(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
struct Group<'a> {
    directory: &'a str,
    /// Absent unless the answers depend on nothing outside the directory, as they may through a symbolic link.
    id: Option<DirectoryId>,
    /// About its own entries, by name.
    questions: &'a [u8],
    /// The groups of its subdirectories, one after another.
    below: &'a [u8],
}

impl Basis {
    /// `tree` is the one that gave the answers.
    pub fn new(tree: &Tree, inputs: &Inputs) -> Self {
        let mut questions: Vec<(&str, Input)> = inputs.0.iter().map(|(path, input)| (path.as_str(), *input)).collect();
        questions.sort_unstable_by_key(|(path, _)| *path);
        let mut bytes = Vec::new();
        write(tree, "", &questions, 0, &mut bytes);
        Self(bytes)
    }

    /// Whether evaluating `tree` with the same settings would give the same model.
    pub fn holds_for(&self, tree: &Tree) -> bool {
        !self.0.is_empty() && hold(tree, &self.0) == Some(true)
    }
}

/// Writes the group of the sorted `questions`, which lie under `directory`. Says whether they stay inside it.
fn write(tree: &Tree, directory: &str, mut questions: &[(&str, Input)], depth: usize, out: &mut Vec<u8>) -> bool {
    let start = directory.len() + usize::from(depth > 0);
    let (mut own, mut below) = (Vec::new(), Vec::new());
    let mut is_closed = depth < MAX_DEPTH && tree.has_links(directory) == Ok(false);
    while let Some(&(path, input)) = questions.first() {
        let mut taken = 1;
        if let Some(slash) = path[start..].find('/').filter(|_| depth < MAX_DEPTH) {
            let prefix = &path[..=start + slash];
            taken = questions.partition_point(|(other, _)| other.starts_with(prefix));
            is_closed &= write(tree, &path[..start + slash], &questions[..taken], depth + 1, &mut below);
        } else {
            is_closed &= input != Input::Unreadable;
            own.push((&path[start..], input));
        }
        questions = &questions[taken..];
    }
    let id = tree.directory_id(directory).ok().flatten().filter(|_| is_closed);
    out.extend(store::encode(&Group { directory, id, questions: &store::encode(&own), below: &below }));
    is_closed
}

fn hold(tree: &Tree, mut groups: &[u8]) -> Option<bool> {
    while !groups.is_empty() {
        let group: Group;
        (group, groups) = postcard::take_from_bytes(groups).ok()?;
        if group.id.is_some() && tree.directory_id(group.directory).ok()? == group.id {
            continue;
        }
        let questions: Vec<(&str, Input)> = postcard::from_bytes(group.questions).ok()?;
        let holds = |(name, input): &(&str, Input)| input.holds(tree, &path::child(group.directory, name));
        if !questions.iter().all(holds) || !hold(tree, group.below)? {
            return Some(false);
        }
    }
    Some(true)
}
