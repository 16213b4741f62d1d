//! Strings as lists. A `;` separates elements unless it is escaped or stands between square brackets.

use memchr::{memchr, memchr_iter, memchr2, memmem};

use super::{Builder, Value};
use crate::limits;

/// Most texts are too short to be worth a call.
#[inline]
fn has_separator(text: &[u8]) -> bool {
    let holds = |chunk: &[u8; 8]| chunk.iter().fold(false, |found, &byte| found | (byte == b';'));
    match (text.first_chunk(), text.last_chunk()) {
        (Some(first), Some(last)) if text.len() <= 16 => holds(first) | holds(last),
        (None, _) => text.iter().fold(false, |found, &byte| found | (byte == b';')),
        _ => memchr(b';', text).is_some(),
    }
}

/// Calls `each` with every element, empty ones too. An empty string has no elements.
#[inline]
pub fn for_each(list: &Value, mut each: impl FnMut(Value)) {
    if !is_single(list) {
        several(list, each);
    } else if !list.is_empty() {
        each(list.clone());
    }
}

/// Whether it has no `;`, and so is one element or none.
#[inline]
pub fn is_single(list: &Value) -> bool {
    list.is_known_element() || !has_separator(list)
}

/// Whether it is the same element after being joined to any others and split from them.
#[inline]
pub fn is_plain_element(text: &Value) -> bool {
    !text.is_empty() && is_single(text) && text.is_plain()
}

fn several(list: &Value, mut each: impl FnMut(Value)) {
    if !list.is_plain() {
        return walk(list, &mut each);
    }
    let (mut start, mut count) = (0, 1);
    for end in separators(list) {
        count += 1;
        if count > limits::ELEMENTS {
            return limits::overflow();
        }
        each(list.element(start..end));
        start = end + 1;
    }
    each(list.element(start..list.len()));
    limits::spend(count as u64 * limits::ELEMENT_WORK);
}

/// The position of each `;`. They lie too close together for a search from each to the next to pay.
#[inline]
fn separators(text: &[u8]) -> impl Iterator<Item = usize> {
    const LOW: u64 = u64::from_le_bytes([0x7f; 8]);
    let (words, tail) = text.as_chunks();
    let last = std::array::from_fn(|at| tail.get(at).copied().unwrap_or(0));
    let (mut read, mut found) = (0, 0_u64);
    std::iter::from_fn(move || {
        while found == 0 {
            let word = if read == words.len() { &last } else { words.get(read)? };
            let others = u64::from_le_bytes(*word) ^ u64::from_le_bytes([b';'; 8]);
            (read, found) = (read + 1, !(((others & LOW) + LOW) | others | LOW));
        }
        let at = (read - 1) * 8 + found.trailing_zeros() as usize / 8;
        found &= found - 1;
        Some(at)
    })
}

#[cold]
fn walk(list: &Value, each: &mut dyn FnMut(Value)) {
    limits::spend(list.len() as u64 * 4);
    let (mut start, mut depth, mut count, mut pending) = (0, 0, 0, None::<Builder>);
    for at in 0..=list.len() {
        match list.get(at) {
            Some(b'[') => depth += 1,
            Some(b']') => depth -= 1,
            Some(b';') if at > 0 && list[at - 1] == b'\\' => {
                pending.get_or_insert_default().push(&list.slice(start..at - 1));
                start = at;
            }
            Some(b';') if depth != 0 => {}
            Some(b';') | None => {
                count += 1;
                if count > limits::ELEMENTS {
                    return limits::overflow();
                }
                let mut element = list.slice(start..at);
                if let Some(mut builder) = pending.take() {
                    builder.push(&element);
                    element = builder.finish();
                }
                each(element);
                start = at + 1;
            }
            Some(_) => {}
        }
    }
}

/// Every element, as `list()` sees them.
pub fn all(list: &Value) -> Vec<Value> {
    let mut elements = Vec::new();
    for_each(list, |element| elements.push(element));
    elements
}

/// Adds the elements that are not empty, as an unquoted argument does.
#[inline]
pub fn extend(elements: &mut Vec<Value>, list: &Value) {
    for_each(list, |element| {
        if !element.is_empty() {
            elements.push(element);
        }
    });
}

pub fn split(list: &Value) -> Vec<Value> {
    let mut elements = Vec::new();
    extend(&mut elements, list);
    elements
}

pub fn len(list: &Value) -> usize {
    if list.is_empty() || !list.is_plain() { all(list).len() } else { memchr_iter(b';', list).count() + 1 }
}

pub fn get(list: &Value, index: usize) -> Option<Value> {
    if list.is_empty() || !list.is_plain() {
        return all(list).into_iter().nth(index);
    }
    // Counting a stretch's separators is many times quicker than visiting them.
    let (mut skipped, mut left) = (0, index);
    for stretch in list.as_chunks::<256>().0 {
        match memchr_iter(b';', stretch).count() {
            count if count < left => (skipped, left) = (skipped + stretch.len(), left - count),
            _ => break,
        }
    }
    let mut ends = separators(&list[skipped..]).map(|at| skipped + at).chain([list.len()]);
    let start = if left == 0 { 0 } else { ends.nth(left - 1)? + 1 };
    Some(list.element(start..ends.next()?))
}

pub fn position(list: &Value, wanted: &[u8]) -> Option<usize> {
    if wanted.is_empty() || memchr2(b';', b'\\', wanted).is_some() || !list.is_plain() {
        return all(list).iter().position(|element| **element == *wanted);
    }
    let bytes = &**list;
    // Preparing a search costs more than walking a short list.
    if bytes.len() < 200 + 16 * wanted.len() {
        let mut start = 0;
        let is_wanted = |end: usize| bytes[std::mem::replace(&mut start, end + 1)..end] == *wanted;
        return separators(bytes).chain([bytes.len()]).position(is_wanted);
    }
    let is_element = |&at: &usize| {
        (at == 0 || bytes[at - 1] == b';') && bytes.get(at + wanted.len()).is_none_or(|&byte| byte == b';')
    };
    memmem::find_iter(bytes, wanted).find(is_element).map(|at| memchr_iter(b';', &bytes[..at]).count())
}

/// Keeps the first of equal elements.
pub fn deduplicate(elements: &mut Vec<Value>) {
    let mut seen = rustc_hash::FxHashSet::with_capacity_and_hasher(elements.len(), rustc_hash::FxBuildHasher);
    elements.retain(|element| seen.insert(element.clone()));
}

/// The list of `elements`, with each one's own `;` escaped so that it stays one element.
pub fn escaped(elements: &[Value]) -> Value {
    let escape = |element: &Value| replace(element, b";", &"\\;".into());
    Value::list(&elements.iter().map(escape).collect::<Vec<_>>())
}

/// `text` with each `old` replaced. What stays keeps its origins.
pub fn replace(text: &Value, old: &[u8], new: &Value) -> Value {
    if old.is_empty() || super::find(text, old).is_none() {
        return text.clone();
    }
    let (mut builder, mut start) = (Builder::with_capacity(text.len().min(256)), 0);
    for at in memmem::find_iter(text, old) {
        limits::spend(limits::ELEMENT_WORK);
        builder.push(&text.slice(start..at));
        builder.push_bytes(new);
        start = at + old.len();
    }
    builder.push(&text.starting_at(start));
    builder.finish()
}

/// `text` with every line, the last too, ended by a line feed alone, as CMake reads a template.
pub fn terminated(text: &Value) -> Value {
    let text = replace(text, b"\r\n", &"\n".into());
    if text.last().is_some_and(|&byte| byte != b'\n') { Builder::around(b"", &text, b"\n") } else { text }
}

/// `text` without the white space around it.
pub fn strip(text: &Value) -> Value {
    let is_text = |byte: &u8| !byte.is_ascii_whitespace() && *byte != 0x0b;
    let start = text.iter().position(is_text).unwrap_or(0);
    text.slice(start..text.iter().rposition(is_text).map_or(0, |last| last + 1))
}
