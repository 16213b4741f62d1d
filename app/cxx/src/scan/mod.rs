//! Turns a file's bytes into [`Facts`], without a preprocessor and without its includes.
//!
//! Any bytes are accepted. Nothing here recurses, and brackets are paired once, so time is linear in the input.

mod backends;
mod body;
mod declarations;
mod declarator;
mod directives;
mod lexer;
mod tablegen;
mod token;
mod writer;

use crate::facts::Facts;
use crate::name::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) enum Language {
    Cxx,
    TableGen,
}

pub(crate) fn scan(text: &[u8], language: Language) -> Facts {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    let mut facts = match language {
        Language::Cxx => declarations::scan(text),
        Language::TableGen => tablegen::scan(text),
    };
    facts.entities.shrink_to_fit();
    facts.uses.shrink_to_fit();
    facts.digest = facts.tables().iter().fold(0, |seed, table| xxhash_rust::xxh3::xxh3_64_with_seed(table, seed));
    facts
}

/// The first letters of a name, by which a pasted use and a C function are matched. Fewer would match too much.
fn first_letters(word: &[u8]) -> Option<Name> {
    word.get(..8).map(Name::of)
}
