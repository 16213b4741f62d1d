//! Comments on the diff, with a one-click suggestion where the whole fix lies in one hunk.
//!
//! GitHub refuses a whole review for one line that it does not show, so the hunks come from its own `patch`.

use std::collections::BTreeMap;

use cmedic_analysis::words::count;
use cmedic_analysis::{Finding, Replacement};

use super::markdown::{Marker, block};
use super::{Story, finding, short_name};
use crate::server::github::ReviewComment;

const LONGEST_SUGGESTION: usize = 20_000;

/// Some consecutive lines of the new file.
struct Hunk<'a> {
    first: u32,
    lines: Vec<&'a str>,
}

impl Hunk<'_> {
    fn line(&self, number: u32) -> Option<&str> {
        self.lines.get(number.checked_sub(self.first)? as usize).copied()
    }
}

fn hunks(patch: &str) -> Vec<Hunk<'_>> {
    let mut hunks = Vec::new();
    for line in patch.lines() {
        let start = line.strip_prefix("@@ ").and_then(|header| header.split_once('+')?.1.split([',', ' ']).next());
        if let Some(first) = start.and_then(|start| start.parse().ok()) {
            hunks.push(Hunk { first, lines: Vec::new() });
        } else if let (Some(hunk), Some(text)) = (hunks.last_mut(), line.strip_prefix(['+', ' '])) {
            hunk.lines.push(text);
        }
    }
    hunks
}

/// One replacement that makes all of these, if one hunk shows them all. Part of a fix is never suggested, since only
/// the whole was verified.
fn suggestion(replacements: &[Replacement], patches: &BTreeMap<String, String>) -> Option<Replacement> {
    let (first, last) = (replacements.first()?, replacements.last()?);
    let shows_all = |hunk: &Hunk| hunk.line(first.first_line).and(hunk.line(last.last_line)).is_some();
    let hunk = hunks(patches.get(&first.path)?).into_iter().find(shows_all)?;
    let (mut text, mut next) = (String::new(), first.first_line);
    for replacement in replacements {
        if replacement.path != first.path || replacement.first_line < next {
            return None;
        }
        for number in next..replacement.first_line {
            text += &format!("{}\n", hunk.line(number)?);
        }
        text += &replacement.text.replace("\r\n", "\n");
        next = replacement.last_line + 1;
    }
    (text.len() < LONGEST_SUGGESTION).then(|| Replacement { text, last_line: last.last_line, ..first.clone() })
}

/// The files in which a comment on this finding could go.
pub fn anchor_paths(finding: &Finding) -> impl Iterator<Item = &str> {
    let fixed = finding.fix.iter().filter_map(|fix| fix.replacements.first()).map(|it| it.path.as_str());
    fixed.chain([finding.location.path.as_str()])
}

impl Story<'_> {
    /// `None` if the diff shows neither the finding nor its fix.
    pub fn inline(&self, it: &Finding, patches: &BTreeMap<String, String>) -> Option<ReviewComment> {
        let gist = Marker::finding(&it.fingerprint).above(&finding::gist(it));
        if let Some(new) = it.fix.as_ref().and_then(|fix| suggestion(&fix.replacements, patches)) {
            let start_line = Some(new.first_line).filter(|first| *first < new.last_line);
            let is_here = new.path == it.location.path && (new.first_line..=new.last_line).contains(&it.location.line);
            let place =
                if is_here { String::new() } else { format!("That is at {}.\n\n", finding::place(&it.location)) };
            let body = gist + &place + &finding::remedy(it) + &block("suggestion", &new.text);
            return Some(ReviewComment { path: new.path, start_line, line: new.last_line, body });
        }
        let (path, line) = (it.location.path.clone(), it.location.line);
        hunks(patches.get(&path)?).iter().find_map(|hunk| hunk.line(line))?;
        let mut body = gist;
        if it.fix.is_some() {
            body += "The fix goes beyond these lines, so its patch is in the summary comment.";
        }
        if it.fix.is_some() && self.can_fix {
            body += &format!(" To commit it, reply `/cmedic fix {}`.", short_name(&it.fingerprint));
        }
        Some(ReviewComment { path, start_line: None, line, body })
    }
}

pub fn review_body(comments: usize) -> String {
    format!(
        "cmedic has {} on the lines of this change. Its summary comment has the evidence.",
        count(comments, "new finding")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suggest(ranges: &[(u32, u32, &str)]) -> Option<(u32, u32, String)> {
        let patch = "@@ -1,3 +1,4 @@\n a\n-gone\n+b\r\n+c\n d\n@@ -20 +21 @@ f(\n-x\n+y\n\\ No newline at end of file";
        let replacement = |&(first_line, last_line, text): &(u32, u32, &str)| Replacement {
            path: "f".into(),
            first_line,
            last_line,
            text: text.into(),
        };
        let replacements: Vec<_> = ranges.iter().map(replacement).collect();
        let found = suggestion(&replacements, &[("f".into(), patch.into())].into())?;
        Some((found.first_line, found.last_line, found.text))
    }

    #[test]
    fn edits_in_one_hunk_become_one_suggestion() {
        assert_eq!(suggest(&[(1, 1, "A\r\n"), (4, 4, "")]), Some((1, 4, "A\nb\nc\n".into())));
        assert_eq!(suggest(&[(21, 21, "")]), Some((21, 21, String::new())));
    }

    #[test]
    fn edits_that_leave_the_hunk_become_none() {
        assert_eq!(suggest(&[(4, 5, "")]), None);
        assert_eq!(suggest(&[(1, 1, ""), (21, 21, "")]), None);
    }
}
