//! CMake's one data type, the string, and the ways in which it is read: as a list, path, number, version or pattern.

pub mod list;
pub mod number;
pub mod path;
pub mod regex;
pub mod shell;
mod value;

pub use value::{Builder, Origin, Value};

/// Where `wanted` first stands in `text`. Most texts are too short to repay preparing a search.
pub fn find(text: &[u8], wanted: &[u8]) -> Option<usize> {
    match *wanted {
        [only] => memchr::memchr(only, text),
        [first, ..] if text.len() < 200 => memchr::memchr_iter(first, text).find(|&at| text[at..].starts_with(wanted)),
        _ => memchr::memmem::find(text, wanted),
    }
}
