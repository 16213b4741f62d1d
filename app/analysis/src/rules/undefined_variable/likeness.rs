//! Which variable a name was meant to be. Names in a build are much alike, so each kind of likeness is narrow.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

/// How many variables must share a prefix for it to be a project's.
const FAMILY: usize = 10;

/// From the surest to the least sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Case,
    /// One word is mistyped.
    Slip,
    /// One word is shortened or spelt out.
    Abbreviation,
    /// One word is added or left out.
    Word,
    /// It has the prefix of another of the tree's projects.
    Project,
}

/// Names, indexed so that those which differ from another in one word are found without comparing all.
pub(super) struct Dictionary<'a> {
    /// The patterns of each name with one word blanked, and with none, sorted.
    patterns: Vec<(Pattern, &'a str)>,
    prefixes: FxHashMap<&'a str, usize>,
}

fn words(name: &str) -> Vec<&str> {
    name.split('_').collect()
}

/// A hash of some words, whatever their letter case.
type Pattern = u128;

/// Longer names are like no other.
const LONGEST: usize = 200;

/// `words`, with `blank` in the place of `range`.
fn pattern(words: &[&str], range: std::ops::Range<usize>, blank: &[&str]) -> Pattern {
    let (mut text, mut end) = ([b'_'; LONGEST + 3], 0);
    for word in words[..range.start].iter().chain(blank).chain(&words[range.end..]) {
        text[end..end + word.len()].copy_from_slice(word.as_bytes());
        end += word.len() + 1;
    }
    text[..end].make_ascii_lowercase();
    xxh3_128(&text[..end])
}

fn run_together(words: &[&str]) -> Pattern {
    pattern(&[&words.concat()], 0..0, &[])
}

impl<'a> Dictionary<'a> {
    pub fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut dictionary = Self { patterns: Vec::new(), prefixes: FxHashMap::default() };
        for name in names.into_iter().filter(|name| name.len() < LONGEST) {
            let words = words(name);
            *dictionary.prefixes.entry(words[0]).or_default() += 1;
            let blanked = (0..words.len()).map(|at| pattern(&words, at..at + 1, &["*"]));
            let patterns = blanked.chain([pattern(&words, 0..0, &[]), run_together(&words)]);
            dictionary.patterns.extend(patterns.map(|pattern| (pattern, name)));
        }
        dictionary.patterns.sort_unstable_by_key(|entry| entry.0);
        dictionary
    }

    /// The likeliest name, unless another is as likely.
    pub fn likeliest(&self, name: &str) -> Option<(Likeness, &'a str)> {
        let (own, mut found) = (words(name), Vec::new());
        let matching = |pattern: Pattern| {
            let from = &self.patterns[self.patterns.partition_point(|entry| entry.0 < pattern)..];
            from.iter().take_while(move |entry| entry.0 == pattern).map(|entry| entry.1).filter(|it| *it != name)
        };
        let is_project =
            |prefix: &str| prefix != "CMAKE" && self.prefixes.get(prefix).is_some_and(|&count| count >= FAMILY);
        if name.len() >= LONGEST {
            return None;
        }
        for other in matching(run_together(&own)).filter(|_| name.len() > 3) {
            found.push((if other.eq_ignore_ascii_case(name) { Likeness::Case } else { Likeness::Slip }, other));
        }
        for at in 0..own.len() {
            for other in matching(pattern(&own, at..at + 1, &["*"])) {
                let word = words(other)[at];
                if at == 0 && is_project(own[0]) && is_project(word) {
                    found.extend((own.len() > 2).then_some((Likeness::Project, other)));
                } else if is_slip(own[at], word, own.len()) {
                    found.push((Likeness::Slip, other));
                } else if own.len() > 2 && (abbreviates(own[at], word) || abbreviates(word, own[at])) {
                    found.push((Likeness::Abbreviation, other));
                }
            }
        }
        if own.len() > 2 {
            // A last word more or less makes another variable, as `_DEFAULT` does.
            let longer = (0..own.len()).flat_map(|at| matching(pattern(&own, at..at, &["*"])));
            let shorter =
                (1..own.len() - 1).filter(|_| own.len() > 3).flat_map(|at| matching(pattern(&own, at..at + 1, &[])));
            found.extend(longer.chain(shorter).map(|other| (Likeness::Word, other)));
        }
        found.sort_unstable();
        found.dedup();
        match found[..] {
            [(first, name), (second, other), ..] if first == second && first != Likeness::Project && name != other => {
                None
            }
            // Of several projects' variables, the largest project's is the one that others copy.
            [(Likeness::Project, _), ..] => found.into_iter().max_by_key(|(_, name)| self.prefixes[words(name)[0]]),
            _ => found.first().copied(),
        }
    }
}

/// As `SRC` does `SOURCE`.
fn abbreviates(short: &str, long: &str) -> bool {
    let mut letters = long.bytes();
    matches!(short.len(), 3 | 4)
        && short.bytes().next() == long.bytes().next()
        && short.bytes().all(|wanted| letters.any(|letter| letter == wanted))
}

/// Short words differ by a letter as a matter of course, as `ARM` and `ARC` do, and so do numbers.
fn is_slip(wrong: &str, right: &str, words: usize) -> bool {
    let (wrong, right) = (wrong.to_ascii_lowercase(), right.to_ascii_lowercase());
    let digits = |word: &str| word.replace(|letter: char| !letter.is_ascii_digit(), "");
    let is_plural = wrong.strip_suffix('s') == Some(&right) || right.strip_suffix('s') == Some(&wrong);
    let most = match wrong.len().max(right.len()) {
        9.. => 2,
        5.. => 1,
        4 => usize::from(words > 1 && (is_plural || wrong.len() == right.len() && words > 2)),
        _ => 0,
    };
    digits(&wrong) == digits(&right) && (1..=most).contains(&strsim::osa_distance(&wrong, &right))
}
