//! Differences between two versions of a file, as git works them out.

use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;
use git2::{DiffOptions, Patch};

use crate::error::Error;
use crate::finding::Replacement;
use crate::source::Source;

/// A patch for `git apply`. Where the lines that it shows are not UTF-8 it is a binary patch, which is plain ASCII.
pub(crate) fn unified(path: &str, old: &[u8], new: &[u8]) -> Result<String, Error> {
    let render = |options: &mut DiffOptions| {
        let path = Some(Path::new(path));
        Patch::from_buffers(old, path, new, path, Some(options))?.to_buf()
    };
    let patch: String = match render(DiffOptions::new().force_text(true))?.to_str() {
        Ok(text) => text.to_owned(),
        Err(_) => render(DiffOptions::new().force_binary(true).show_binary(true).id_abbrev(40))?.to_str_lossy().into(),
    };
    // The second line claims a mode for the file, and `git apply` warns if it has another.
    let mut lines: Vec<&str> = patch.splitn(3, '\n').collect();
    if let Some(index) = lines.get_mut(1) {
        *index = index.trim_end_matches(" 100644");
    }
    Ok(lines.join("\n"))
}

/// A run of changed lines, counted from 0, in the old and the new version.
struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
}

fn hunks(old: &[u8], new: &[u8], options: &mut DiffOptions) -> Result<Vec<Hunk>, Error> {
    let patch = Patch::from_buffers(old, None, new, None, Some(options.force_text(true).context_lines(0)))?;
    // Git numbers an empty run by the line before it.
    let lines = |start: u32, count: u32| {
        let first = (start - u32::from(count > 0)) as usize;
        first..first + count as usize
    };
    (0..patch.num_hunks())
        .map(|index| {
            let (hunk, _) = patch.hunk(index)?;
            Ok(Hunk { old: lines(hunk.old_start(), hunk.old_lines()), new: lines(hunk.new_start(), hunk.new_lines()) })
        })
        .collect()
}

/// The change as replacements of whole lines, or `None` if the new lines are not UTF-8.
pub(crate) fn replacements(old: &Source, new: &[u8]) -> Result<Option<Vec<Replacement>>, Error> {
    let lines: Vec<&[u8]> = new.lines_with_terminator().collect();
    let mut runs: Vec<Hunk> = Vec::new();
    for Hunk { mut old, mut new } in hunks(old.text(), new, &mut DiffOptions::new())? {
        if old.is_empty() && old.start > 0 {
            (old.start, new.start) = (old.start - 1, new.start - 1);
        } else if old.is_empty() {
            (old.end, new.end) = (1, lines.len().min(new.end + 1));
        }
        match runs.last_mut() {
            Some(last) if last.old.end >= old.start => (last.old.end, last.new.end) = (old.end, new.end),
            _ => runs.push(Hunk { old, new }),
        }
    }
    let replacement = |run: Hunk| {
        let text = String::from_utf8(lines[run.new].concat()).ok()?;
        let (first_line, last_line) = (run.old.start as u32 + 1, run.old.end as u32);
        Some(Replacement { path: old.path().to_owned(), first_line, last_line, text })
    };
    Ok(runs.into_iter().map(replacement).collect())
}

/// Finds the lines of one version of a file in another, whatever their line endings.
pub(crate) struct LineMap(Vec<Hunk>);

impl LineMap {
    pub fn new(from: &[u8], to: &[u8]) -> Result<Self, Error> {
        hunks(from, to, DiffOptions::new().ignore_whitespace_eol(true)).map(Self)
    }

    /// The same line in the other version, counted from 1, or else as `Err` the lines that stand in its place.
    pub fn line(&self, line: u32) -> Result<u32, Range<u32>> {
        let index = line.saturating_sub(1) as usize;
        match self.0[..self.0.partition_point(|hunk| hunk.old.start <= index)].last() {
            None => Ok(line),
            Some(hunk) if hunk.old.contains(&index) => Err(hunk.new.start as u32 + 1..hunk.new.end as u32 + 1),
            Some(hunk) => Ok((hunk.new.end + index - hunk.old.end + 1) as u32),
        }
    }
}
