//! The words of one file that could stand for a backend, by the function, enum or list that they are in.
//!
//! An outline knows no backend, so it depends on its file alone.

use std::collections::BTreeMap;
use std::ops::Range;

use cmedic_cxx::{TokenKind, Tokens};
use cmedic_tree::path;
use memchr::memmem;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::llvm;
use crate::source::Source;

const MAX_QUALIFIERS: usize = 4;

/// What a word looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Kind {
    /// An enumerator of `Triple::ArchType`.
    Architecture,
    /// An `EM_` constant.
    Machine,
    /// A machine value type.
    Type,
    /// The prefix of a set of intrinsics.
    Prefix,
    /// A backend's name, in a CMake list or a configured macro.
    Name,
    /// A path that is included or listed.
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Role {
    Declaration,
    /// After `case`.
    Label,
    /// Beside `==` or `!=`.
    Test,
    Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Mention {
    pub kind: Kind,
    pub role: Role,
    pub word: String,
    pub bytes: Range<usize>,
    /// The string that a label returns or that leads to a value, a machine's number, or the comment on a value type.
    pub gloss: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Scope {
    /// Empty for what stands in no function or named list.
    pub name: String,
    pub bytes: Range<usize>,
    pub mentions: Vec<Mention>,
    /// The other scopes of the file that it calls.
    pub calls: FxHashSet<String>,
    pub otherwise: Otherwise,
}

/// What becomes of a backend that a scope does not list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Otherwise {
    #[default]
    Unknown,
    Fails,
    /// The `default` has an answer for it: yes, no, or what a general function makes of it.
    FallsBack,
}

pub(super) type Outline = Vec<Scope>;

pub(super) fn outline(path: &str, text: &[u8]) -> Option<Outline> {
    let has = |word: &str| memmem::find(text, word.as_bytes()).is_some();
    let mut scopes = match llvm::is_cxx(path) {
        _ if path::file_name(path) == "CMakeLists.txt" => cmake(&Source::new(path, text.into())),
        true if path.contains("ValueType") || ["Triple::", "ArchType", "EM_", "case MVT::"].into_iter().any(has) => {
            cxx(&Tokens::new(text))
        }
        true => return None,
        false => vec![flat(&Tokens::new(text), text)],
    };
    scopes.retain(|scope| !scope.mentions.is_empty());
    let names: FxHashSet<String> = scopes.iter().map(|scope| scope.name.clone()).collect();
    scopes.iter_mut().for_each(|scope| scope.calls.retain(|name| names.contains(name)));
    (!scopes.is_empty()).then_some(scopes)
}

fn plain(kind: Kind, word: &str, bytes: Range<usize>) -> Mention {
    Mention { kind, role: Role::Value, word: word.to_owned(), bytes, gloss: None }
}

fn is_listed_file(path: &str) -> bool {
    // Whoever leaves out a header hears of it from the compiler.
    path.contains('/') && matches!(path::extension(path), Some("def" | "td" | "cpp"))
}

fn cmake(source: &Source) -> Outline {
    let mut scopes = vec![Scope::default()];
    for call in source.calls() {
        match call.words.split_first() {
            Some((variable, values)) if call.name == "set" && variable.text.contains("TARGETS") => scopes.push(Scope {
                name: variable.text.clone(),
                bytes: variable.span.clone(),
                mentions: values.iter().map(|word| plain(Kind::Name, word.unquoted(), word.span.clone())).collect(),
                otherwise: Otherwise::Fails,
                ..Scope::default()
            }),
            _ => scopes[0].mentions.extend(call.words.iter().filter_map(|word| {
                match word.unquoted().split_once("-intrinsic-prefix=") {
                    Some((_, prefix)) => Some(plain(Kind::Prefix, prefix, word.span.clone())),
                    None => {
                        is_listed_file(word.unquoted()).then(|| plain(Kind::File, word.unquoted(), word.span.clone()))
                    }
                }
            })),
        }
    }
    scopes
}

/// TableGen, a module map, or a header's template.
fn flat(tokens: &Tokens, text: &[u8]) -> Scope {
    let mention = |index: usize| match tokens.text(index.wrapping_sub(1)) {
        "cmakedefine" | "cmakedefine01" => Some(plain(Kind::Name, tokens.text(index), tokens.bytes(index))),
        "def" if tokens.is(index + 1, ":") && tokens.is(index + 2, "ValueType") => {
            let line = text[tokens.bytes(index + 2).end..].split(|&byte| byte == b'\n').next().unwrap_or_default();
            let gloss = Some(String::from_utf8_lossy(&line[..line.len().min(200)]).into_owned());
            Some(Mention {
                role: Role::Declaration,
                gloss,
                ..plain(Kind::Type, tokens.text(index), tokens.bytes(index))
            })
        }
        _ => file(tokens, index),
    };
    Scope { mentions: tokens.indices().filter_map(mention).collect(), ..Scope::default() }
}

fn file(tokens: &Tokens, index: usize) -> Option<Mention> {
    let path = tokens.string(index).filter(|path| is_listed_file(path))?;
    matches!(tokens.text(index.wrapping_sub(1)), "include" | "header")
        .then(|| plain(Kind::File, path, tokens.bytes(index)))
}

fn cxx(tokens: &Tokens) -> Outline {
    let (mut outside, mut scopes) = (Scope::default(), BTreeMap::<String, Scope>::new());
    let (mut index, mut header) = (0, 0);
    while index < tokens.indices().end {
        let mut last = index;
        if let Some(parts) = tokens.is(index, "{").then(|| heading(tokens, header..index)).flatten() {
            let bytes = tokens.bytes(parts.start).start..tokens.bytes(parts.end - 1).end;
            let name: String = parts.map(|part| tokens.text(part)).collect();
            let scope = scopes.entry(name.clone()).or_insert_with(|| Scope { name, bytes, ..Scope::default() });
            last = tokens.close(index);
            (index..last).for_each(|at| note(tokens, at, scope));
        } else {
            note(tokens, index, &mut outside);
        }
        if ["{", "}", ";"].iter().any(|end| tokens.is(index, end)) || tokens.directive(index) == Some(header) {
            header = last + 1;
        }
        index = last + 1;
    }
    [outside].into_iter().chain(scopes.into_values()).collect()
}

/// The name of the function, enum or table whose braces follow these tokens. `None` for a namespace, a class or an
/// enum with no name, whose contents count as if they stood outside.
fn heading(tokens: &Tokens, header: Range<usize>) -> Option<Range<usize>> {
    let level: Vec<usize> = tokens.level(header).filter(|&index| tokens.directive(index).is_none()).collect();
    let is_macro =
        |index: usize| !tokens.text(index).contains(char::is_lowercase) || tokens.text(index).starts_with("__");
    let last = level.iter().find_map(|&index| match tokens.text(index) {
        "enum" => Some(index + 1 + usize::from(matches!(tokens.text(index + 1), "class" | "struct"))),
        "(" | "[" | "=" if !is_macro(index.wrapping_sub(1)) => Some(index - 1),
        _ => None,
    });
    let last = last.filter(|&index| tokens.kind(index) == TokenKind::Word)?;
    let mut first = last;
    for _ in 0..MAX_QUALIFIERS {
        if first < 2 || !tokens.is(first - 1, "::") {
            break;
        }
        first -= 2;
        if tokens.is(first, ">") {
            let open = level.iter().rev().find(|&&index| index < first && tokens.is(index, "<"));
            first = open.map_or(first, |open| open.saturating_sub(1));
        }
    }
    Some(first..last + 1)
}

fn note(tokens: &Tokens, index: usize, scope: &mut Scope) {
    if tokens.kind(index) != TokenKind::Word {
        return scope.mentions.extend(file(tokens, index));
    }
    let (word, after) = (tokens.text(index), tokens.text(index + 1));
    if word == "default" && scope.otherwise == Otherwise::Unknown {
        scope.otherwise = match tokens.text(index + 2) {
            "llvm_unreachable" => Otherwise::Fails,
            "return" if matches!(tokens.text(index + 3), "true" | "false") => Otherwise::FallsBack,
            "return" if tokens.is(index + 4, "(") && !tokens.is(index + 5, ")") => Otherwise::FallsBack,
            _ => Otherwise::Unknown,
        };
    }
    if after == "(" && !scope.calls.contains(word) {
        scope.calls.insert(word.to_owned());
    }
    if matches!(after, "(" | "::") || matches!(word, "ArchType" | "UnknownArch" | "LastArchType" | "EM_NONE") {
        return;
    }
    let first = qualified(tokens, index);
    let (before, owner) = (tokens.text(first.wrapping_sub(1)), if first < index { tokens.text(index - 2) } else { "" });
    let in_enum = |name: &str| scope.name == name && matches!(before, "{" | ",");
    let (kind, declares) = match owner {
        _ if word.starts_with("EM_") => (Kind::Machine, after == "="),
        "Triple" | "ArchType" => (Kind::Architecture, false),
        "MVT" => (Kind::Type, false),
        "" if in_enum("ArchType") => (Kind::Architecture, true),
        "" if in_enum("SimpleValueType") => (Kind::Type, true),
        "" if scope.name.starts_with("Triple::") && matches!(after, ":" | ")" | ";") => (Kind::Architecture, false),
        _ => return,
    };
    let (role, gloss) = match (before, after) {
        _ if declares => (Role::Declaration, (after == "=").then(|| tokens.text(index + 2))),
        ("case", _) => (Role::Label, returned(tokens, index)),
        ("==" | "!=", _) | (_, "==" | "!=") => (Role::Test, None),
        _ => (Role::Value, (before == ",").then(|| tokens.string(first.wrapping_sub(2))).flatten()),
    };
    scope.mentions.push(Mention { role, gloss: gloss.map(str::to_owned), ..plain(kind, word, tokens.bytes(index)) });
}

/// The first token of a name with its qualifiers.
pub(super) fn qualified(tokens: &Tokens, mut index: usize) -> usize {
    for _ in 0..MAX_QUALIFIERS {
        if index >= 2 && tokens.is(index - 1, "::") && tokens.kind(index - 2) == TokenKind::Word {
            index -= 2;
        }
    }
    index
}

/// The first token of the statement that a label leads to, past the labels that share it.
pub(super) fn body(tokens: &Tokens, label: usize) -> Option<usize> {
    const MAX_LABEL_TOKENS: usize = 1000;
    let ends = |&index: &usize| tokens.is(index, ":") && !matches!(tokens.text(index + 1), "case" | "default");
    (label..label + MAX_LABEL_TOKENS).find(ends).map(|colon| colon + 1)
}

fn returned<'a>(tokens: &Tokens<'a>, label: usize) -> Option<&'a str> {
    tokens.string(body(tokens, label).filter(|&start| tokens.is(start, "return"))? + 1)
}
