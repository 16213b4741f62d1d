//! Reads what the dashboard shows of a commit beside its report, since a page has no clone to read it from.

mod layout;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use cmedic_analysis::source::Source;
use cmedic_analysis::{Analyzer, Error, Location, Report};
use cmedic_tree::Tree;
use serde::{Deserialize, Serialize};

pub use layout::Layout;

use super::github::Sha;
use super::store::history::Excerpt;

/// So many of a finding's related places get an excerpt.
const MOST_RELATED: usize = 8;
/// In characters. A longer line is cut.
const LONGEST_LINE: usize = 240;

/// What to read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wanted {
    /// For each finding's fingerprint, its place and then its related places.
    places: Vec<(String, Vec<Location>)>,
    layout: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Inspection {
    pub subject: String,
    pub author: String,
    /// By fingerprint.
    pub excerpts: HashMap<String, Vec<Excerpt>>,
    pub layout: Option<Layout>,
}

impl Wanted {
    pub fn new(report: &Report, layout: bool) -> Self {
        let places = report.findings.iter().map(|finding| {
            let related = finding.related.iter().take(MOST_RELATED).map(|related| &related.location);
            (finding.fingerprint.clone(), [&finding.location].into_iter().chain(related).cloned().collect())
        });
        Self { places: places.collect(), layout }
    }

    pub fn read(self, analyzer: &Analyzer, clone: &Path, commit: &Sha, tree: &Tree) -> Result<Inspection, Error> {
        let (mut sources, mut excerpts) = (HashMap::new(), HashMap::new());
        for (fingerprint, places) in &self.places {
            let mut all = Vec::new();
            for place in places {
                let source = match sources.entry(&place.path) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        new.insert(Source::new(&place.path, tree.read(&place.path)?.unwrap_or_default()))
                    }
                };
                all.push(excerpt(source, place, if all.is_empty() { 3 } else { 1 }));
            }
            excerpts.insert(fingerprint.clone(), all);
        }
        let [subject, author] = headline(clone, commit).map_err(cmedic_tree::Error::from)?;
        Ok(Inspection {
            subject,
            author,
            excerpts,
            layout: self.layout.then(|| Layout::read(analyzer, tree)).transpose()?,
        })
    }
}

/// A commit's first line, and its author.
fn headline(clone: &Path, commit: &Sha) -> Result<[String; 2], git2::Error> {
    let git = git2::Repository::discover(clone)?;
    let commit = git.revparse_single(commit.as_str())?.peel_to_commit()?;
    Ok([shown(commit.summary_bytes().unwrap_or_default()), shown(commit.author().name_bytes())])
}

fn excerpt(source: &Source, place: &Location, context: u32) -> Excerpt {
    let lines = |numbers: std::ops::Range<u32>| {
        let ranges = numbers.map(|number| source.line(number)).filter(|range| !range.is_empty());
        ranges.map(|range| shown(&source.text()[range])).collect()
    };
    let line = source.line(place.line);
    let start = place.bytes().start.clamp(line.start, line.end);
    let end = place.bytes().end.clamp(start, line.end);
    Excerpt {
        before: lines(place.line.saturating_sub(context)..place.line),
        line: [line.start..start, start..end, end..line.end].map(|range| shown(&source.text()[range])),
        after: lines(place.line + 1..place.line + 1 + context),
    }
}

/// Part of a line, as text that a page and PostgreSQL can hold.
fn shown(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_LINE * 5)]);
    let mut characters = text.chars().filter(|it| !matches!(it, '\0' | '\r' | '\n' | '\u{feff}'));
    let kept: String = characters.by_ref().take(LONGEST_LINE).collect();
    kept + characters.next().map_or("", |_| "…")
}

#[cfg(test)]
mod tests {
    use super::{Source, excerpt};

    #[test]
    fn an_excerpt_marks_its_place_however_the_file_was_saved() {
        let source = Source::new("a", b"\xef\xbb\xbf# caf\xe9\r\nlink(\xc3\xa9 Core)\r\n\r\nend"[..].into());
        let found = excerpt(&source, &source.locate(19..23), 3);
        assert_eq!(found.before, ["# caf\u{fffd}"]);
        assert_eq!(found.line, ["link(é ", "Core", ")"]);
        assert_eq!(found.after, ["", "end"]);
    }
}
