//! C++ that sets `passthrough`, with as much of its value as literals give.

use std::iter::once;
use std::ops::Range;

use bstr::ByteSlice;
use cmedic_cxx::{TokenKind, Tokens};

use super::{Entry, List, Value};

/// The calls that take an attribute's name and then its value.
const SETTERS: [&str; 10] = [
    "NamedAttribute",
    "addAttribute",
    "append",
    "emplace_back",
    "getNamedAttr",
    "push_back",
    "set",
    "setAttr",
    "setDiscardableAttr",
    "setInherentAttr",
];

/// How many tokens are looked at for one call, on the way to its literals.
const EFFORT: usize = 10_000;
const MAX_NESTING: usize = 16;

/// What an expression is known to hold.
enum Built {
    /// The index of a literal.
    Text(usize),
    Array(Vec<Built>),
    Unknown,
}

pub(super) fn lists(text: &[u8]) -> Vec<List> {
    let tokens = Tokens::new(text);
    // Other dialects have a `passthrough` that is a flag or an operand.
    let knows_dialect = text.contains_str("LLVM::") || text.contains_str("LLVMFuncOp");
    let list = |index: usize| {
        let value = assigned(&tokens, index)?;
        let mut reader = Reader { tokens: &tokens, effort: EFFORT };
        let entries = match reader.read(value, 0).pop() {
            Some(Built::Array(items)) => items.iter().filter_map(|item| entry(&tokens, item)).collect(),
            _ if knows_dialect => Vec::new(),
            _ => return None,
        };
        Some(List { bytes: tokens.bytes(index), function: String::new(), entries })
    };
    tokens.indices().filter_map(list).collect()
}

/// The expression that is given to the attribute, if this token names it in a call that sets it.
fn assigned(tokens: &Tokens, index: usize) -> Option<Range<usize>> {
    match tokens.text(index) {
        "setPassthroughAttr" | "passthroughAttr" => tokens.items(index + 1).pop(),
        "\"passthrough\"" | "getPassthroughAttrName" => {
            let mut groups = std::iter::successors(tokens.parent(index), |&open| tokens.parent(open)).take(2);
            groups.find_map(|open| {
                let is_setter = tokens.is(open, "{") || SETTERS.contains(&tokens.text(open.wrapping_sub(1)));
                let is_short = tokens.close(open) - open < EFFORT / 10;
                let [name, value] =
                    <[Range<usize>; 2]>::try_from((is_setter && is_short).then(|| tokens.items(open))?).ok()?;
                (name.contains(&index) && tokens.kind(value.start) == TokenKind::Word).then_some(value)
            })
        }
        _ => None,
    }
}

fn entry(tokens: &Tokens, item: &Built) -> Option<Entry> {
    let (key, value) = match item {
        Built::Text(key) => (key, Value::Absent),
        Built::Array(pair) => match pair.as_slice() {
            [Built::Text(key), Built::Text(value)] => (key, Value::Text(tokens.string(*value)?.to_owned())),
            [Built::Text(key), Built::Unknown] => (key, Value::Unknown),
            _ => return None,
        },
        Built::Unknown => return None,
    };
    Some(Entry { key: tokens.string(*key)?.to_owned(), value, bytes: tokens.bytes(*key) })
}

struct Reader<'a> {
    tokens: &'a Tokens<'a>,
    effort: usize,
}

impl Reader<'_> {
    /// One value, or several for a list in braces, a vector or a macro's parameter.
    fn read(&mut self, expression: Range<usize>, depth: usize) -> Vec<Built> {
        let tokens = self.tokens;
        if depth > MAX_NESTING || !self.spend(expression.len()) {
            return vec![Built::Unknown];
        }
        let Some(last) = tokens.level(expression.clone()).last() else { return Vec::new() };
        let callee = match tokens.text(last.wrapping_sub(1)) {
            "get" => tokens.text(last.wrapping_sub(3)),
            callee => callee,
        };
        match (tokens.text(last), tokens.kind(last)) {
            (_, TokenKind::Text) if expression.len() == 1 => vec![Built::Text(last)],
            (_, TokenKind::Word) if expression.len() == 1 => self.variable(last, depth + 1),
            ("{", _) => self.read_all(tokens.items(last), depth),
            ("(", _) => {
                let argument = tokens.items(last).pop();
                match callee {
                    "ArrayAttr" | "getArrayAttr" | "getStrArrayAttr" => {
                        vec![Built::Array(self.read_all(argument, depth))]
                    }
                    "StringAttr" | "getStringAttr" | "StringRef" | "ArrayRef" | "move" => {
                        self.read_all(argument, depth)
                    }
                    _ => vec![Built::Unknown],
                }
            }
            _ => vec![Built::Unknown],
        }
    }

    fn read_all(&mut self, expressions: impl IntoIterator<Item = Range<usize>>, depth: usize) -> Vec<Built> {
        expressions.into_iter().flat_map(|expression| self.read(expression, depth + 1)).collect()
    }

    fn spend(&mut self, tokens: usize) -> bool {
        self.effort = self.effort.saturating_sub(tokens);
        self.effort > 0
    }

    /// What the variable was declared with and what has been added to it since.
    fn variable(&mut self, name: usize, depth: usize) -> Vec<Built> {
        let tokens = self.tokens;
        if let Some(arguments) = self.macro_arguments(name) {
            return self.read_all(arguments, depth);
        }
        let mut parts = Vec::new();
        for index in (0..name).rev() {
            if !self.spend(1) {
                break;
            } else if !tokens.is(index, tokens.text(name)) {
                continue;
            }
            let before = index.wrapping_sub(1);
            let is_declared =
                tokens.is(before, ">") || (tokens.kind(before) == TokenKind::Word && !tokens.is(before, "return"));
            let start = if tokens.is(index + 1, "[") { tokens.close(index + 1) + 1 } else { index + 1 };
            let end = || tokens.level(start..name).find(|&at| tokens.is(at, ";")).unwrap_or(name);
            match (tokens.text(start), tokens.text(start + 1)) {
                (".", "push_back" | "emplace_back" | "append") => parts.extend(tokens.items(start + 2).pop()),
                ("=", _) if !matches!(tokens.text(before), "." | "->") => {
                    return self.read_all(once(start + 1..end()).chain(parts.into_iter().rev()), depth);
                }
                ("{", _) if is_declared => {
                    return self.read_all(once(start..end()).chain(parts.into_iter().rev()), depth);
                }
                _ if is_declared || tokens.is(before, "&") => {
                    let unknown = (!tokens.is(start, ";") || parts.is_empty()).then_some(Built::Unknown);
                    return unknown.into_iter().chain(self.read_all(parts.into_iter().rev(), depth)).collect();
                }
                _ => {}
            }
        }
        vec![Built::Unknown]
    }

    /// For a parameter of the macro that it stands in, what each use of the macro passes.
    fn macro_arguments(&mut self, name: usize) -> Option<Vec<Range<usize>>> {
        let tokens = self.tokens;
        let define = tokens.directive(name).filter(|&hash| tokens.is(hash + 1, "define"))?;
        let position = tokens.items(define + 3).iter().position(|item| tokens.is(item.start, tokens.text(name)))?;
        let rest = (name..tokens.indices().end).take_while(|_| self.spend(1));
        let uses = rest.filter(|&index| tokens.is(index, tokens.text(define + 2)));
        let uses = uses.take_while(|&index| !tokens.is(index - 1, "undef"));
        Some(uses.filter_map(|index| tokens.items(index + 1).get(position).cloned()).collect())
    }
}
