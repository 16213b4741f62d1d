//! Generator expressions, which CMake evaluates once every directory has been read.

mod artifacts;
mod collections;
mod logic;
mod targets;

use std::ops::Range;

use crate::failure::{Flow, limit, misuse};
use crate::generate::Generator;
use crate::limits;
use crate::text::{Builder, Value, list};

/// Bytes that no name holds, put before a link item to say how it is linked.
pub const LINK_ONLY: u8 = 1;
pub const COMPILE_ONLY: u8 = 2;
pub const WHOLE_ARCHIVE: u8 = 3;

/// What an expression is evaluated for.
#[derive(Clone, Copy)]
pub struct Context {
    /// The target being built, which `$<TARGET_PROPERTY:name>` asks about.
    pub head: Option<usize>,
    /// Where names of targets are looked up.
    pub directory: usize,
}

pub fn is_present(text: &[u8]) -> bool {
    memchr::memchr_iter(b'$', text).any(|at| text.get(at + 1) == Some(&b'<'))
}

/// The outermost expressions of a text. A `$<` that is never closed is plain text, and so is all that follows it.
fn expressions(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let (mut depth, mut start) = (0_usize, 0);
    memchr::memchr2_iter(b'<', b'>', text).filter_map(move |at| {
        if text[at] == b'<' && at > 0 && text[at - 1] == b'$' {
            start = if depth == 0 { at - 1 } else { start };
            depth += 1;
        } else if text[at] == b'>' && depth > 0 {
            depth -= 1;
            return (depth == 0).then_some(start..at + 1);
        }
        None
    })
}

/// The pieces between each `separator` that stands outside every expression, with their offsets.
pub fn split(text: &Value, separator: u8) -> impl Iterator<Item = (usize, Value)> {
    let (mut inner, mut start) = (expressions(text).peekable(), 0);
    memchr::memchr_iter(separator, text).chain([text.len()]).filter_map(move |at| {
        while inner.next_if(|range| range.end <= at).is_some() {}
        if inner.peek().is_some_and(|range| range.start < at) {
            return None;
        }
        let piece = (start, text.slice(start..at));
        start = at + 1;
        Some(piece)
    })
}

/// The text without its expressions, and without the empty elements that this leaves.
pub fn strip(text: &Value) -> Value {
    let (mut out, mut copied) = (Builder::default(), 0);
    for range in expressions(text) {
        out.push(&text.slice(copied..range.start));
        copied = range.end;
    }
    out.push(&text.starting_at(copied));
    Value::list(&list::split(&out.finish()))
}

impl Generator<'_> {
    pub fn evaluate(&mut self, text: &Value, context: Context) -> Flow<Value> {
        if !is_present(text) {
            return Ok(text.clone());
        }
        limits::spend(limits::COMMAND_WORK + 2 * text.len() as u64);
        self.state.check_limits()?;
        if self.depth > limits::NESTING {
            return Err(limit(format!("generator expressions are nested past the limit of {}", limits::NESTING)));
        }
        self.depth += 1;
        let (mut out, mut copied) = (Builder::default(), 0);
        let outcome = expressions(text).try_for_each(|range| {
            out.push(&text.slice(copied..range.start));
            copied = range.end;
            let inside = text.slice(range.start + 2..range.end - 1);
            self.expression(&inside, context).map(|value| out.push_or(&value, inside.origin()))
        });
        self.depth -= 1;
        out.push(&text.starting_at(copied));
        outcome.map(|()| out.finish())
    }

    /// What stands between `$<` and `>`.
    fn expression(&mut self, inside: &Value, context: Context) -> Flow<Value> {
        let name = split(inside, b':').next().unwrap_or_default().1;
        let content = (name.len() < inside.len()).then(|| inside.starting_at(name.len() + 1));
        let name = self.evaluate(&name, context)?;
        let name = name.text();
        if let Some(value) =
            content.as_ref().map(|content| self.conditional(&name, content, context)).transpose()?.flatten()
        {
            return Ok(value);
        }
        let raw = content.iter().flat_map(|content| split(content, b','));
        let parameters = raw.map(|(_, parameter)| self.evaluate(&parameter, context)).collect::<Flow<Vec<_>>>()?;
        limits::spend(parameters.iter().map(|parameter| parameter.len() as u64 + limits::ELEMENT_WORK).sum());
        let mut value = self.logic(&name, &parameters, context)?;
        if value.is_none() {
            value = self.about_targets(&name, &parameters, context)?;
        }
        if value.is_none() {
            value = self.collection(&name, &parameters)?;
        }
        value.ok_or_else(|| misuse(format!("$<{inside}> is no generator expression, or has the wrong parameters")))
    }
}
