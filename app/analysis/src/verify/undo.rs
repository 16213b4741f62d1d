//! Patches that take back part of a pull request. They leave the smallest diff, and where they take back all of it the
//! base has been the experiment already.

use cmedic_tree::Tree;

use crate::error::Error;
use crate::patch::{Change, Edit};
use crate::snapshot::Snapshot;
use crate::source::{Call, Source};
use crate::survey::Survey;

/// If the edit adds a word that the base has in the same list, makes it put the word back where it was.
pub(super) fn restore_place(base: &Snapshot, head: &Snapshot, edit: &mut Edit) -> Result<(), Error> {
    let Change::AddWord { call, keywords, word } = &edit.change else { return Ok(()) };
    let (old, new) = (base.source(&edit.path)?, head.source(&edit.path)?);
    let Some(new) = new.call_at(*call as usize) else { return Ok(()) };
    let find = |call: &Call, text: &str, offset: usize| {
        (0..call.words.len()).find(|&at| call.words[at].text == text && call.keywords_over(at + offset) == *keywords)
    };
    let name = |call: &'_ Call| (call.name.clone(), call.words.first().map(|first| first.text.clone()));
    let previous = old.calls().iter().filter(|old| name(old) == name(new)).find_map(|old| {
        let previous = &old.words[find(old, word, 0)?.checked_sub(1)?];
        Some(new.words[find(new, &previous.text, 1)?].span.start as u32)
    });
    if let Some(previous) = previous {
        edit.change = Change::AddWordAfter { previous, keywords: keywords.clone(), word: word.clone() };
    }
    Ok(())
}

/// Whether `tree` is the base, but for the layout and comments of scripts, and the base's builds are all sound.
pub(super) fn is_base(base: &mut Survey, tree: &Tree, suspects: &[&String]) -> Result<bool, Error> {
    let (outcomes, files) = (base.outcomes()?, base.files());
    for &path in suspects {
        let is_script = || outcomes.iter().any(|outcome| outcome.files.iter().any(|file| **file == **path));
        if files.tree.blob_id(path)? == tree.blob_id(path)? {
            continue;
        } else if !is_script() {
            return Ok(false);
        }
        let (old, new) = (files.source(path)?, Source::new(path, tree.read(path)?.unwrap_or_default()));
        if new.calls().is_empty() || !commands(&old).eq(commands(&new)) {
            return Ok(false);
        }
    }
    Ok(outcomes.iter().all(|outcome| outcome.sound))
}

fn commands(source: &Source) -> impl Iterator<Item = (&str, Vec<&[u8]>)> {
    let words = |call: &Call| call.words.iter().map(|word| &source.text()[word.span.clone()]).collect();
    source.calls().iter().map(move |call| (call.name.as_str(), words(call)))
}
