//! What a `#define` uses, and whether it compiles its arguments.

use std::ops::Range;

use super::body::Walker;
use super::directives::Define;
use super::token::Tok;
use super::writer::Writer;
use crate::facts::{Flags, Kind, Type};
use crate::name::Name;

/// A macro with more parameters, or one that lies deeper in brackets, is not taken to be compiled.
const MAX_PARAMETERS: usize = 8;
const MAX_DEPTH: usize = 8;

pub(super) fn write(define: &Define, walker: &mut Walker, writer: &mut Writer) {
    let mut entity = writer.begin(Kind::Macro, define.name(), 0, define.line);
    entity.flags.set(Flags::CONDITIONAL, !define.live);
    entity.key = define.word.rsplit(|&byte| byte == b'_').next().map_or(Name::NONE, Name::of);
    entity.flags.set(Flags::CONST, define.value.is_some());
    entity.signature = define.value.unwrap_or_default();
    let (stream, mut body) = (walker.stream, define.tokens.clone());
    if define.has_parameters {
        let parameters = stream.level(body.start + 1).map(|index| stream.get(index)).filter(|it| it.kind != Tok::Comma);
        let parameters: Vec<Name> = parameters.map(|parameter| parameter.name).collect();
        parameters.iter().for_each(|&parameter| writer.declare_local(parameter, Type::PARAMETER));
        body.start = stream.skip(body.start);
        let is_compiled = |&parameter: &Name| compiles(walker, body.clone(), parameter, MAX_DEPTH);
        let compiles_all = (1..=MAX_PARAMETERS).contains(&parameters.len()) && parameters.iter().all(is_compiled);
        entity.flags.set(Flags::EXPLICIT, compiles_all);
    }
    entity.flags.set(Flags::DEFINED, !body.is_empty());
    walker.walk(body, writer);
    writer.finish(entity);
}

/// Whether a word stands in code that is sure to be compiled: not quoted, pasted, unevaluated, given to another macro,
/// or in just one arm of an `if constexpr`.
fn compiles(walker: &Walker, code: Range<usize>, word: Name, depth: usize) -> bool {
    let stream = walker.stream;
    let inside = |open: usize| depth > 0 && compiles(walker, open + 1..stream.skip(open) - 1, word, depth - 1);
    let mut resume = code.start;
    for index in stream.level(code.start).take_while(|&index| index < code.end) {
        let (token, before) = (stream.get(index), stream.get(index.wrapping_sub(1)));
        let is_compiled = match token.kind {
            _ if index < resume => false,
            Tok::Word if token.name == word => {
                let is_quoted = walker.text[..token.link as usize].trim_ascii_end().ends_with(b"#");
                !is_quoted && stream.kind(index + 1) != Tok::Paste
            }
            Tok::Constexpr if before.kind == Tok::Keyword => {
                let first = stream.skip(index + 1);
                let second = stream.skip(first) + 1;
                let has_else = stream.get(second - 1).name == const { Name::of(b"else") };
                let last = if has_else { second } else { first };
                if [first, last].iter().any(|&arm| stream.kind(arm) != Tok::OpenBrace) {
                    return false;
                }
                resume = stream.skip(last);
                has_else && inside(first) && inside(second)
            }
            Tok::OpenParen if before.kind == Tok::Unevaluated || before.capitals => false,
            Tok::OpenParen | Tok::OpenBrace => inside(index),
            _ => false,
        };
        if is_compiled {
            return true;
        }
    }
    false
}
