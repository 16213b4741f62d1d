//! `# cmedic: allow(RULE) reason`, which silences one place.
//!
//! The comment stands at the end of the finding's line or on the comment lines just above it. In CMake it may also
//! stand at or above the first line of the command, and then covers all of the command's words.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::effect::Effect;
use crate::error::Error;
use crate::finding::Location;
use crate::rules::{self, Rule};
use crate::snapshot::Snapshot;
use crate::source::{Source, is_cmake_file};

const MARKER: &str = "cmedic:";

/// Drops every effect of each cause that is allowed at one of its locations.
pub(crate) fn remove_allowed(snapshot: &Snapshot, rule: &Rule, effects: &mut Vec<Effect>) -> Result<(), Error> {
    let mut allowed = FxHashSet::default();
    let mut clean: FxHashSet<&str> = FxHashSet::default();
    for effect in effects.iter() {
        for place in [&effect.location].into_iter().chain(&effect.suspects) {
            if clean.contains(&*place.path) {
                continue;
            }
            let source = snapshot.source(&place.path)?;
            if !source.text().contains_str(MARKER) {
                clean.insert(&place.path);
            } else if allowances(&source, place).iter().any(|(_, id)| id == rule.id) {
                allowed.insert(effect.cause.clone());
            }
        }
    }
    effects.retain(|effect| !allowed.contains(&effect.cause));
    Ok(())
}

/// Fails if a comment that covers a reported place names no rule, since it was surely meant to silence the finding.
pub(crate) fn check_spelling(snapshot: &Snapshot, place: &Location) -> Result<(), Error> {
    for (line, id) in allowances(&*snapshot.source(&place.path)?, place) {
        rules::find(&id).map_err(|error| Error::File { path: place.path.clone(), line, message: error.to_string() })?;
    }
    Ok(())
}

/// The rules that are allowed at a place, each with the line of its comment.
fn allowances(source: &Source, place: &Location) -> Vec<(u32, String)> {
    let text = |line: u32| &source.text()[source.line(line)];
    let is_comment = |line: &u32| ["#", "//"].iter().any(|start| text(*line).trim_start().starts_with_str(start));
    let command = is_cmake_file(source.path()).then(|| source.call_at(place.start as usize)).flatten();
    let anchors = [place.line].into_iter().chain(command.map(|call| source.line_of(call.span.start)));
    let lines = anchors.flat_map(|line| [line].into_iter().chain((1..line).rev().take_while(is_comment)));
    let named = |line: u32| {
        let (_, rest) = text(line).split_once_str(MARKER)?;
        let (ids, _) =
            rest.trim_start().strip_prefix(b"allow")?.trim_start().strip_prefix(b"(")?.split_once_str(")")?;
        Some(ids.split_str(",").map(move |id| (line, id.trim().to_str_lossy().into_owned())))
    };
    lines.filter_map(named).flatten().collect()
}
