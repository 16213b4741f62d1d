//! `# cmedic: allow(RULE) reason`, which silences one place.
//!
//! The comment stands at the end of the finding's line or on the comment lines just above it. In CMake it may also
//! stand at or above the first line of the command, and then covers all of the command's words.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::effect::Effect;
use crate::error::Error;
use crate::finding::Location;
use crate::rules::{self, Family, Rule};
use crate::snapshot::Snapshot;
use crate::source::{Source, is_cmake_file};
use crate::spelling;

const MARKER: &str = "cmedic:";

/// Drops the effects that are allowed at one of their places. A fault of the link graph is one however many targets
/// and edges show it, so there the whole cause goes.
pub(crate) fn remove_allowed(snapshot: &Snapshot, rule: &Rule, effects: &mut Vec<Effect>) -> Result<(), Error> {
    let is_graph = rule.family == Family::Graph;
    let (mut kept, mut allowed_causes) = (Vec::with_capacity(effects.len()), FxHashSet::default());
    let mut is_marked: FxHashMap<String, bool> = FxHashMap::default();
    for effect in effects.drain(..) {
        let mut is_allowed = false;
        for place in effect.places().take(if is_graph { 1 + effect.suspects.len() } else { usize::MAX }) {
            if is_marked.get(&place.path) != Some(&false) {
                let source = snapshot.source(&place.path)?;
                let marked = || source.text().to_ascii_lowercase().contains_str(MARKER);
                is_allowed |= *is_marked.entry(place.path.clone()).or_insert_with(marked)
                    && allowances(&source, place).iter().any(|(_, id)| id.as_deref() == Some(rule.id));
            }
        }
        if !is_allowed {
            kept.push(effect);
        } else if is_graph {
            allowed_causes.insert(effect.cause);
        }
    }
    effects.extend(kept.into_iter().filter(|effect| !allowed_causes.contains(&effect.cause)));
    Ok(())
}

/// Fails if a comment that covers a reported place names no rule, since it was surely meant to silence the finding.
pub(crate) fn check_spelling(snapshot: &Snapshot, place: &Location) -> Result<(), Error> {
    for (line, id) in allowances(&*snapshot.source(&place.path)?, place) {
        let mistake = |message: String| Error::File { path: place.path.clone(), line, message };
        let id = id.ok_or_else(|| mistake("the form of this comment is `cmedic: allow(RULE) reason`".into()))?;
        rules::find(&id).map_err(|error| mistake(error.to_string()))?;
    }
    Ok(())
}

/// The rules that are allowed at a place, each with the line of its comment. `None` for a comment that is malformed.
fn allowances(source: &Source, place: &Location) -> Vec<(u32, Option<String>)> {
    let text = |line: u32| &source.text()[source.line(line)];
    let is_comment = |line: &u32| ["#", "//"].iter().any(|start| text(*line).trim_start().starts_with_str(start));
    let command = is_cmake_file(source.path()).then(|| source.call_at(place.start as usize)).flatten();
    let anchors = [place.line].into_iter().chain(command.map(|call| source.line_of(call.span.start)));
    let lines = anchors.flat_map(|line| [line].into_iter().chain((1..line).rev().take_while(is_comment)));
    lines
        .flat_map(|line| named(&text(line).to_str_lossy().to_lowercase()).into_iter().map(move |id| (line, id)))
        .collect()
}

fn named(line: &str) -> Vec<Option<String>> {
    let mut rest = line.split_once(MARKER).map_or("", |(_, rest)| rest.trim_start());
    let mut ids = Vec::new();
    while let Some((list, after)) =
        rest.strip_prefix("allow").and_then(|rest| rest.trim_start().strip_prefix('(')?.split_once(')'))
    {
        ids.extend(list.split(',').map(|id| Some(id.trim().to_owned())));
        rest = after.trim_start();
    }
    let verb = rest.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    if ids.is_empty() && spelling::distance(verb, "allow") <= 1 { vec![None] } else { ids }
}
