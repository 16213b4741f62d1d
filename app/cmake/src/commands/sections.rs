//! A built-in command's arguments, cut at its keywords.

use smallvec::SmallVec;

use crate::text::Value;

pub struct Sections<'a> {
    /// What comes before the first keyword.
    pub leading: &'a [Value],
    sections: SmallVec<[(&'static str, &'a [Value]); 6]>,
}

impl<'a> Sections<'a> {
    pub fn new(arguments: &'a [Value], keywords: &[&'static str]) -> Self {
        let (mut sections, mut end) = (SmallVec::new(), arguments.len());
        for (at, argument) in arguments.iter().enumerate().rev() {
            if argument.first().is_some_and(u8::is_ascii_uppercase)
                && let Some(&keyword) = keywords.iter().find(|keyword| *argument == **keyword)
            {
                sections.push((keyword, &arguments[at + 1..end]));
                end = at;
            }
        }
        sections.reverse();
        Self { leading: &arguments[..end], sections }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&'static str, &'a [Value])> + Clone + '_ {
        self.sections.iter().copied()
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.iter().any(|section| section.0 == keyword)
    }

    /// The values after each use of a keyword.
    pub fn each(&self, keyword: &'static str) -> impl DoubleEndedIterator<Item = &'a [Value]> + Clone + '_ {
        self.iter().filter(move |section| section.0 == keyword).map(|section| section.1)
    }

    pub fn all(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> + Clone + '_ {
        self.each(keyword).flatten()
    }

    /// The value after the last use of a keyword.
    pub fn one(&self, keyword: &'static str) -> Option<&'a Value> {
        self.each(keyword).next_back()?.first()
    }

    /// The arguments that are no keyword's value, given which keywords take none.
    pub fn positional(&self, flags: &'a [&str]) -> impl Iterator<Item = &'a Value> + '_ {
        self.leading
            .iter()
            .chain(self.iter().filter(|section| flags.contains(&section.0)).flat_map(|section| section.1))
    }
}
