//! Patches: edits of CMake lists and other text, and how several of them become one diff.

mod diff;
mod edit;
mod lists;

use std::collections::BTreeMap;

use cmedic_tree::{Bytes, Tree};

pub(crate) use diff::LineMap;
pub use edit::{Change, Edit};
pub(crate) use lists::place_in_order;

use crate::error::Error;
use crate::finding::Fix;
use crate::source::Source;

/// Several fixes as one change.
#[derive(Debug, Default)]
pub struct Combined {
    /// The path and new contents of each changed file.
    pub files: Vec<(String, Vec<u8>)>,
    /// For `git apply`.
    pub patch: String,
    /// The positions, among the fixes given, of those that were left out because they clash with an earlier one.
    pub skipped: Vec<usize>,
}

/// Makes fixes together. `head` must be the tree whose analysis gave them.
pub fn combine<'a>(head: &Tree, fixes: impl IntoIterator<Item = &'a Fix>) -> Result<Combined, Error> {
    let (mut batch, mut combined) = (Batch::default(), Combined::default());
    for (index, fix) in fixes.into_iter().enumerate() {
        if !batch.add(&fix.edits) {
            combined.skipped.push(index);
        }
    }
    let files = batch.apply(head)?.ok_or_else(|| Error::Request("the fixes are for another commit".into()))?;
    for file in files {
        combined.patch += &diff::unified(&file.path, &file.old, &file.new)?;
        combined.files.push((file.path, file.new));
    }
    Ok(combined)
}

impl Fix {
    /// `None` if the edits do not fit the tree or change nothing.
    pub(crate) fn new(head: &Tree, title: String, safe: bool, edits: Vec<Edit>) -> Result<Option<Self>, Error> {
        let mut batch = Batch::default();
        batch.add(&edits);
        let (mut patch, mut replacements) = (String::new(), Vec::new());
        for file in batch.apply(head)?.unwrap_or_default() {
            patch += &diff::unified(&file.path, &file.old, &file.new)?;
            replacements.push(diff::replacements(&Source::new(&file.path, file.old), &file.new)?);
        }
        let replacements = replacements.into_iter().collect::<Option<Vec<_>>>().unwrap_or_default().concat();
        Ok((!patch.is_empty()).then_some(Self { safe, title, patch, replacements, edits }))
    }
}

/// Edits that do not clash, by file.
#[derive(Default)]
pub(crate) struct Batch<'a>(BTreeMap<&'a str, Vec<&'a Edit>>);

pub(crate) struct Edited {
    pub path: String,
    pub old: Bytes,
    pub new: Vec<u8>,
}

impl<'a> Batch<'a> {
    /// Takes all of the edits or, if one clashes with those already here, none.
    pub fn add(&mut self, edits: &'a [Edit]) -> bool {
        let clashes =
            |edit: &Edit| self.0.get(edit.path.as_str()).into_iter().flatten().any(|other| edit.clashes(other));
        if edits.iter().any(clashes) {
            return false;
        }
        for edit in edits {
            self.0.entry(&edit.path).or_default().push(edit);
        }
        true
    }

    /// `None` if an edit does not fit the tree. A symbolic link is never edited, since git would replace the link.
    pub fn apply(&self, tree: &Tree) -> Result<Option<Vec<Edited>>, Error> {
        let mut files = Vec::new();
        for (&path, edits) in &self.0 {
            let Some(old) = tree.read(path)? else { return Ok(None) };
            match lists::apply(&old, edits.iter().map(|edit| edit.change.clone())) {
                Some(new) if !tree.is_symlink(path)? => files.push(Edited { path: path.to_owned(), old, new }),
                _ => return Ok(None),
            }
        }
        Ok(Some(files))
    }
}
