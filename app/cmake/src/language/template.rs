//! An argument, split once into its text and its variable references.

use super::names::{Name, Names};
use crate::limits;
use crate::text::{Origin, Value};

pub enum Template {
    Literal(Value),
    Variable(Name),
    Parts(Box<[Part]>),
    /// CMake reports a bad escape or reference only when the command runs.
    Invalid(&'static str),
}

pub enum Part {
    Text(Box<[u8]>),
    Variable(Name),
    /// A reference whose name is put together, or one into another table.
    Lookup(Table, Box<[Part]>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Variables,
    Environment,
    Cache,
}

impl Template {
    pub fn compile(text: &[u8], origin: Origin, names: &mut Names) -> Self {
        if memchr::memchr3(b'$', b'\\', b'\r', text).is_none() {
            return Self::Literal(Value::word(text, origin));
        }
        match parts(&mut &text[..], 0, names) {
            Err(message) => Self::Invalid(message),
            Ok(parts) => match &parts[..] {
                [] => Self::Literal(Value::default()),
                [Part::Text(text)] => Self::Literal(Value::word(text, origin)),
                [Part::Variable(name)] => Self::Variable(*name),
                _ => Self::Parts(parts.into()),
            },
        }
    }
}

pub fn is_variable_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'/' | b'.' | b'+' | b'-')
}

/// Reads up to the end of the text or, inside a reference, past its closing brace.
fn parts(rest: &mut &[u8], depth: usize, names: &mut Names) -> Result<Vec<Part>, &'static str> {
    if depth > limits::NESTING {
        return Err("variable references are nested past the limit of 200");
    }
    let (mut parts, mut text) = (Vec::new(), Vec::new());
    loop {
        let (used, table) = match **rest {
            [] if depth > 0 => return Err("a variable reference lacks its closing `}`"),
            [] => break,
            [b'}', ..] if depth > 0 => {
                *rest = &rest[1..];
                break;
            }
            [b'$', b'{', ..] => (2, Some(Table::Variables)),
            [b'$', b'E', b'N', b'V', b'{', ..] => (5, Some(Table::Environment)),
            [b'$', b'C', b'A', b'C', b'H', b'E', b'{', ..] => (7, Some(Table::Cache)),
            [b'$', ..] if names_unknown_table(&rest[1..]) => {
                return Err("only `${}`, `$ENV{}` and `$CACHE{}` are variable references");
            }
            [b'\\', b'\r', b'\n', ..] => (3, None),
            [b'\\', b'\n', ..] => (2, None),
            [b'\r', b'\n', ..] => (1, None),
            [b'\\', escaped, ..] => {
                match escaped {
                    b't' => text.push(b'\t'),
                    b'n' => text.push(b'\n'),
                    b'r' => text.push(b'\r'),
                    // It is list splitting that resolves this one.
                    b';' if depth == 0 => text.extend(b"\\;"),
                    _ if escaped.is_ascii_alphanumeric() => return Err("this is not one of CMake's escape sequences"),
                    _ => text.push(escaped),
                }
                (2, None)
            }
            [b'\\'] => return Err("an argument ends in a backslash"),
            [byte, ..] if depth > 0 && !is_variable_byte(byte) && !matches!(byte, b'$' | b'\n') => {
                return Err("a variable's name holds a character that it may not");
            }
            [byte, ..] => {
                text.push(byte);
                (1, None)
            }
        };
        *rest = &rest[used..];
        if let Some(table) = table {
            if !text.is_empty() {
                parts.push(Part::Text(std::mem::take(&mut text).into()));
            }
            let name = self::parts(rest, depth + 1, names)?;
            parts.push(match (&name[..], table) {
                ([Part::Text(name)], Table::Variables) => Part::Variable(names.intern(name)),
                _ => Part::Lookup(table, name.into()),
            });
        }
    }
    if !text.is_empty() {
        parts.push(Part::Text(text.into()));
    }
    Ok(parts)
}

fn names_unknown_table(text: &[u8]) -> bool {
    let length = text.iter().take_while(|&&byte| is_variable_byte(byte)).count();
    length > 0 && text.get(length) == Some(&b'{')
}
