//! Turns a file's bytes into [`Facts`], without a preprocessor and without its includes.
//!
//! Any bytes are accepted. Nothing here recurses, and brackets are paired once, so time is linear in the input.

mod backends;
mod body;
mod declarations;
mod declarator;
mod directives;
mod lexer;
mod macros;
pub(crate) mod spans;
mod tablegen;
mod token;
mod writer;

use encoding_rs::Encoding;

use crate::facts::Facts;
use crate::name::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) enum Language {
    Cxx,
    TableGen,
}

pub(crate) fn scan(text: &[u8], language: Language) -> Facts {
    let decoded = Encoding::for_bom(text).map(|(encoding, _)| encoding.decode(text).0);
    let text = decoded.as_deref().map_or(text, str::as_bytes);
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

fn last_letters(word: &[u8]) -> Option<Name> {
    word.last_chunk::<10>().map(|letters| Name::of(letters))
}
