//! A pull request as it would land: the head merged into its base's tip, and the way back to the head's own lines.

use std::collections::hash_map::Entry;

use bstr::ByteSlice;
use cmedic_tree::{Merge, Tree};
use rustc_hash::FxHashMap;

use crate::causes::Authorship;
use crate::error::Error;
use crate::finding::{Finding, Location};
use crate::patch::{Edit, LineMap};
use crate::report::Base;
use crate::source::Source;

pub(crate) struct Landing {
    /// The tree to compare with, if there is one.
    pub before: Option<Tree>,
    /// The tree to analyse.
    pub after: Tree,
    pub head: Tree,
    /// The sorted paths that differ between `before` and `after`.
    pub changed: Vec<String>,
    pub conflicts: Vec<String>,
    to_before: FxHashMap<String, Option<Versions>>,
    to_head: FxHashMap<String, Option<Versions>>,
}

/// A file of the analysed tree, and a version of it that differs.
struct Versions {
    after: Source,
    other: Source,
    lines: LineMap,
}

impl Landing {
    pub fn new(head: &Tree, base: Option<Base>) -> Result<Self, Error> {
        let (before, after, conflicts) = match base {
            None => (None, head.clone(), Vec::new()),
            Some(base) => match Tree::merge(base.merge_base, base.tip, head)? {
                Merge::Clean(merged) => (Some(base.tip.clone()), merged, Vec::new()),
                Merge::Conflict(paths) => (Some(base.merge_base.clone()), head.clone(), paths),
            },
        };
        let changed = before.as_ref().map(|before| before.changes(&after)).transpose()?.unwrap_or_default();
        let (to_before, to_head) = Default::default();
        Ok(Self { before, after, head: head.clone(), changed, conflicts, to_before, to_head })
    }

    pub fn authorship(&mut self, place: &Location) -> Result<Authorship, Error> {
        if self.after.is_mounted(&place.path) {
            return Ok(Authorship::InSubmodule);
        }
        let Some(before) = self.before.as_ref().filter(|_| self.changed.binary_search(&place.path).is_ok()) else {
            return Ok(Authorship::Untouched);
        };
        let Some(file) = versions(&mut self.to_before, &self.after, before, &place.path)? else {
            return Ok(Authorship::Untouched);
        };
        let Err(lines) = file.lines.line(place.line) else { return Ok(Authorship::Untouched) };
        let replaced = &file.other.text()[file.other.line(lines.start).start..file.other.line(lines.end).start];
        let word = file.after.text().get(place.bytes()).unwrap_or_default();
        let was_there = replaced.fields_with(|c| c.is_whitespace() || c == '(' || c == ')').any(|old| old == word);
        Ok(if was_there { Authorship::TouchedLine } else { Authorship::WroteWord })
    }

    /// Moves a finding's locations to the head's lines.
    pub fn relocate_finding(&mut self, finding: &mut Finding) -> Result<(), Error> {
        let related = finding.related.iter_mut().map(|related| &mut related.location);
        let steps =
            finding.chains.iter_mut().flat_map(|chain| &mut chain.steps).filter_map(|step| step.location.as_mut());
        [&mut finding.location].into_iter().chain(related).chain(steps).try_for_each(|place| self.relocate(place))
    }

    /// A line that only the base has becomes the nearest line of the head. A file that only the base has keeps its own.
    pub fn relocate(&mut self, place: &mut Location) -> Result<(), Error> {
        let Some(file) = versions(&mut self.to_head, &self.after, &self.head, &place.path)? else { return Ok(()) };
        match file.offset(place.start as usize) {
            _ if file.other.text().is_empty() => {}
            Ok(start) => *place = file.other.locate(start..file.other.text().len().min(start + place.bytes().len())),
            Err(line) => *place = file.other.locate_line(line.min(file.other.line_of(file.other.text().len() - 1))),
        }
        Ok(())
    }

    /// The same edits for the head, or `None` if they touch text that the head does not have.
    pub fn relocate_edits(&mut self, mut edits: Vec<Edit>) -> Result<Option<Vec<Edit>>, Error> {
        for edit in &mut edits {
            let Some(file) = versions(&mut self.to_head, &self.after, &self.head, &edit.path)? else { continue };
            let bytes = edit.change.bytes();
            match file.offset(bytes.start) {
                Ok(start) if file.other.text().get(start..start + bytes.len()) == file.after.text().get(bytes) => {
                    edit.change.move_to(start);
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(edits))
    }
}

impl Versions {
    /// The same byte in the other version, or else the nearest line.
    fn offset(&self, offset: usize) -> Result<usize, u32> {
        let line = self.after.line_of(offset);
        let other = self.lines.line(line).map_err(|lines| lines.start)?;
        Ok(self.other.line(other).start + offset - self.after.line(line).start)
    }
}

fn versions<'a>(
    known: &'a mut FxHashMap<String, Option<Versions>>,
    after: &Tree,
    other: &Tree,
    path: &str,
) -> Result<Option<&'a Versions>, Error> {
    let versions = match known.entry(path.to_owned()) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) if after.blob_id(path)? == other.blob_id(path)? => entry.insert(None),
        Entry::Vacant(entry) => {
            let (after, other) = (after.read(path)?.unwrap_or_default(), other.read(path)?.unwrap_or_default());
            let lines = LineMap::new(&after, &other)?;
            entry.insert(Some(Versions { after: Source::new(path, after), other: Source::new(path, other), lines }))
        }
    };
    Ok(versions.as_ref())
}
