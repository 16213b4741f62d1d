//! Reads the declaration of a function, a variable or a `typedef`, or a macro that stands in for one.

use std::ops::Range;

use bstr::ByteSlice;

use super::declarations::Parser;
use super::token::Tok;
use super::{first_letters, last_letters};
use crate::facts::{Entity, Flags, Form, Guard, Kind, Role, Slot};
use crate::name::Name;

/// The part of a declaration before its parameters or initialiser.
#[derive(Clone, Copy)]
struct Head {
    start: usize,
    /// Where the qualified name starts, and so where the type ends.
    qualifiers: usize,
    name: usize,
    /// The token that ended the head.
    end: usize,
    flags: Flags,
    external: bool,
    friend: bool,
    typedef: bool,
}

#[derive(Default)]
struct Parameters {
    least: u8,
    most: u8,
    signature: Name,
    last_type: Name,
    /// They are really the arguments of a variable's constructor.
    are_arguments: bool,
}

impl Parser<'_> {
    /// Returns where the next statement starts or, as an error, where this one turned out to start.
    pub fn declaration(&mut self, start: usize) -> Result<usize, usize> {
        let stream = self.stream;
        let flags = Flags::empty();
        let mut head = Head {
            start,
            qualifiers: start,
            name: start,
            end: start,
            flags,
            external: false,
            friend: false,
            typedef: false,
        };
        let mut named = false;
        loop {
            let index = head.end;
            let token = stream.get(index);
            match token.kind {
                Tok::Namespace | Tok::Using | Tok::Access => return Err(index),
                Tok::Template if stream.kind(index.wrapping_sub(1)) != Tok::Colons => return Err(index),
                Tok::Class | Tok::Enum if !head.friend && stream.kind(index.wrapping_sub(1)) != Tok::Enum => {
                    if let Some(next) = self.class(index) {
                        return Ok(next);
                    }
                }
                Tok::Word if stream.kind(index + 1) == Tok::OpenParen && self.is_macro(index, &head, named) => {
                    if index == start || !named {
                        return Ok(self.expansion(index));
                    }
                    head.end += 1;
                }
                Tok::Word if named && token.capitals && self.is_trailing_macro(index, &head) => {}
                Tok::Word | Tok::Operator => {
                    let before = index.wrapping_sub(1 + usize::from(stream.kind(index.wrapping_sub(1)) == Tok::Tilde));
                    if stream.kind(before) != Tok::Colons || !named {
                        head.qualifiers = before.wrapping_add(1).max(start);
                    }
                    (head.name, named) = (index, true);
                    if token.kind == Tok::Operator {
                        let after = index + if stream.kind(index + 1) == Tok::OpenParen { 3 } else { 1 };
                        let ends = |&at: &usize| matches!(stream.kind(at), Tok::OpenParen | Tok::Semicolon | Tok::End);
                        head.end = (after..).find(ends).unwrap_or(after);
                        break;
                    }
                }
                Tok::Unevaluated if stream.kind(index + 1) == Tok::OpenParen => head.end += 1,
                Tok::OpenSquare if stream.kind(index + 1) == Tok::OpenSquare => {}
                Tok::OpenParen if self.is_function_pointer(index) => {
                    let parameters = stream.skip(index);
                    (head.qualifiers, head.name, head.end, named) =
                        (index, parameters - 2, stream.skip(parameters), true);
                    head.flags |= Flags::INDIRECT;
                    break;
                }
                Tok::OpenParen | Tok::OpenBrace | Tok::OpenSquare | Tok::Assign | Tok::Comma | Tok::Colon => break,
                Tok::Semicolon | Tok::CloseBrace | Tok::End => break,
                Tok::Extern if stream.kind(index + 1) == Tok::Text => head.flags |= Flags::EXTERN_C,
                Tok::Extern => head.external = true,
                Tok::Friend => head.friend = true,
                Tok::Typedef => head.typedef = true,
                Tok::Static => head.flags |= Flags::STATIC,
                Tok::Inline => head.flags |= Flags::INLINE,
                Tok::Constexpr => head.flags |= Flags::INLINE | Flags::CONST,
                Tok::Const => head.flags |= Flags::CONST,
                Tok::Virtual => head.flags |= Flags::VIRTUAL,
                Tok::Explicit => head.flags |= Flags::EXPLICIT,
                Tok::Pointer => head.flags |= Flags::INDIRECT,
                _ => {}
            }
            head.end = stream.skip(head.end);
        }
        Ok(match stream.kind(head.end) {
            Tok::OpenBrace if !named => stream.skip(head.end),
            _ if !named => self.statement_end(head.end),
            _ if head.typedef => {
                self.alias(head.name, start..head.qualifiers);
                self.statement_end(head.end)
            }
            Tok::OpenParen => {
                let parameters = self.parameters(head.end);
                let in_class = self.scope().class().is_some();
                if parameters.are_arguments && !in_class && stream.kind(stream.skip(head.end)) == Tok::Semicolon {
                    self.variables(&head)
                } else {
                    self.function(&head, &parameters)
                }
            }
            _ if head.friend => self.statement_end(head.end),
            _ => self.variables(&head),
        })
    }

    /// Whether `(*name)(` starts here.
    fn is_function_pointer(&self, open: usize) -> bool {
        let after = self.stream.skip(open);
        [open + 1, after - 2, after].map(|at| self.stream.kind(at)) == [Tok::Pointer, Tok::Word, Tok::OpenParen]
    }

    /// A word before `(` is a macro where a function would lack its return type, or more of a declaration follows.
    fn is_macro(&self, index: usize, head: &Head, named: bool) -> bool {
        let stream = self.stream;
        let token = stream.get(index);
        if self.scope().class().is_some() && token.name == self.scope().name {
            return false;
        }
        let before = stream.kind(index.wrapping_sub(1));
        let followed = matches!(stream.kind(stream.skip(index + 1)), Tok::Word | Tok::Builtin | Tok::Operator);
        (index == head.start && stream.kind(index + 2) != Tok::Pointer)
            || (token.capitals && before != Tok::Colons && (followed || (!named && before == Tok::Static)))
    }

    /// As in `int count GUARDED;`, but not `Type NAME;`.
    fn is_trailing_macro(&self, index: usize, head: &Head) -> bool {
        let stream = self.stream;
        head.name + 1 == index
            && !stream.get(head.name).capitals
            && head.qualifiers > head.start
            && matches!(stream.kind(head.qualifiers - 1), Tok::Builtin | Tok::CloseAngle | Tok::Pointer)
    }

    fn expansion(&mut self, index: usize) -> usize {
        let stream = self.stream;
        let mut entity = self.begin(Kind::Expansion, stream.get(index).name, index);
        if matches!(stream.kind(index + 3), Tok::Comma | Tok::CloseParen) {
            entity.key = stream.get(index + 2).name;
        }
        entity.max_arguments = stream.arguments(index + 1);
        let end = stream.skip(index + 1);
        self.walk(index..end);
        if stream.kind(end) != Tok::OpenBrace {
            self.writer.finish(entity);
            return end;
        }
        entity.flags |= Flags::DEFINED;
        self.body(entity, end..stream.skip(end))
    }

    fn parameters(&self, open: usize) -> Parameters {
        let stream = self.stream;
        let mut found = Parameters::default();
        let only_void = stream.skip(open) == open + 3 && stream.get(open + 1).name == const { Name::of(b"void") };
        if only_void || stream.arguments(open) == 0 {
            return found;
        }
        let (mut typed, mut defaulted, mut variadic) = (false, false, false);
        let mut count = 1u8;
        for index in stream.level(open + 1) {
            let token = stream.get(index);
            match token.kind {
                Tok::Comma => {
                    found.least = if defaulted { found.least } else { count };
                    count = count.saturating_add(1);
                    (typed, defaulted) = (false, false);
                }
                _ if defaulted => {}
                Tok::Assign => defaulted = true,
                Tok::Ellipsis => (variadic, defaulted) = (true, true),
                Tok::Word | Tok::Builtin if !typed && stream.kind(stream.skip_name(index)) != Tok::Colons => {
                    typed = true;
                    found.signature = found.signature.nest(token.name);
                    found.last_type = if token.kind == Tok::Word { token.name } else { found.last_type };
                }
                Tok::Text | Tok::Number | Tok::Dot | Tok::Keyword | Tok::OpenBrace => found.are_arguments = true,
                Tok::Pointer => found.are_arguments |= !typed,
                Tok::OpenParen => {
                    found.are_arguments |= stream.kind(index - 1) == Tok::Word
                        && !stream.get(index - 1).capitals
                        && stream.kind(index + 1) != Tok::Pointer;
                }
                _ => {}
            }
        }
        found.least = if defaulted { found.least } else { count };
        found.most = if variadic { u8::MAX } else { count };
        found
    }

    fn begin_declared(&mut self, kind: Kind, name: Name, head: &Head) -> Entity {
        let mut entity = self.begin(kind, name, head.name);
        entity.flags |= head.flags;
        if head.flags.contains(Flags::STATIC) && self.scope().class().is_none() {
            entity.flags |= Flags::INTERNAL;
        }
        entity.ty = self.walk(head.start..head.qualifiers);
        let colons = head.name.wrapping_sub(1 + usize::from(name == Name::DESTRUCTOR));
        if head.qualifiers < head.name && self.stream.kind(colons) == Tok::Colons {
            self.walk(head.qualifiers..colons + 1);
            entity.owner = self.walker.type_at(colons.wrapping_sub(1)).dot;
        }
        entity
    }

    fn function_name(&self, head: &Head, parameters: &Parameters) -> Name {
        let stream = self.stream;
        let token = stream.get(head.name);
        let before = head.name.wrapping_sub(1);
        let owner = match (stream.kind(before), stream.get(before.wrapping_sub(1))) {
            (Tok::Colons, left) if left.kind == Tok::CloseAngle => {
                Some(stream.get((left.link as usize).wrapping_sub(1)).name)
            }
            (Tok::Colons, left) => Some(left.name),
            _ => self.scope().class().filter(|_| !head.friend).map(|_| self.scope().name),
        };
        match token.kind {
            Tok::Operator if stream.kind(head.name + 1) == Tok::Text => stream.get(head.name + 2).name,
            Tok::Operator if owner.is_none() => parameters.last_type.companions(),
            Tok::Operator => Name::OPERATOR,
            _ if stream.kind(before) == Tok::Tilde => Name::DESTRUCTOR,
            _ if owner == Some(token.name) && !self.has_return_type(head) => Name::CONSTRUCTOR,
            _ => token.name,
        }
    }

    fn has_return_type(&self, head: &Head) -> bool {
        (head.start..head.qualifiers).map(|index| self.stream.get(index)).any(|token| match token.kind {
            Tok::Word => !token.capitals && self.scope().class().is_none(),
            kind => kind == Tok::Builtin,
        })
    }

    fn function(&mut self, head: &Head, parameters: &Parameters) -> usize {
        let stream = self.stream;
        let after = stream.skip(head.end);
        let (mut end, mut initialisers, mut flags) = (after, false, Flags::empty());
        loop {
            match stream.kind(end) {
                Tok::OpenBrace if initialisers && matches!(stream.kind(end - 1), Tok::Word | Tok::CloseAngle) => {}
                Tok::OpenBrace | Tok::Semicolon | Tok::CloseBrace | Tok::End => break,
                // What was taken for a function was a macro, and the next statement has begun.
                Tok::Namespace | Tok::Template | Tok::Class | Tok::Using | Tok::Access | Tok::Static => break,
                Tok::Colon => initialisers = true,
                Tok::Override => flags |= Flags::VIRTUAL,
                Tok::Assign if stream.get(end + 1).name == const { Name::of(b"default") } => flags |= Flags::DEFINED,
                Tok::Assign => flags |= Flags::PURE,
                _ => {}
            }
            end = stream.skip(end);
        }
        let has_body = stream.kind(end) == Tok::OpenBrace;
        if head.friend && !has_body && stream.kind(head.name.wrapping_sub(1)) == Tok::Colons {
            return end;
        }
        let mut entity = self.begin_declared(Kind::Function, self.function_name(head, parameters), head);
        entity.flags |= flags;
        entity.flags.set(Flags::DEFINED, has_body || flags.contains(Flags::DEFINED));
        if self.scope().class().is_some() {
            entity.flags.set(Flags::INLINE, entity.is(Flags::DEFINED));
            entity.scope = if head.friend { self.scope().parent } else { entity.scope };
        }
        (entity.min_arguments, entity.max_arguments) = (parameters.least, parameters.most);
        entity.signature = (parameters.signature.0 >> 24) as u8;
        let word = self.walker.word(head.name);
        let key = if has_body { first_letters(word) } else { stem(word) };
        entity.key =
            if entity.name == Name::OPERATOR { parameters.last_type.companions() } else { key.unwrap_or_default() };
        entity.flags.set(Flags::DISTINCTIVE, is_distinctive(word));
        let keeps = |at: usize| {
            stream.get(at).capitals && ["DUMP", "USED"].iter().any(|mark| self.walker.word(at).contains_str(mark))
        };
        entity
            .flags
            .set(Flags::KEPT, has_body && !entity.is(Flags::TEMPLATE) && (head.start..head.qualifiers).any(keeps));
        let is_free = entity.owner == Slot::NONE && !entity.is(Flags::INLINE | Flags::INTERNAL);
        if let Some(letters) = last_letters(word).filter(|_| has_body && is_free) {
            self.writer.add(letters, Form::Ending, Slot::NONE, Role::MENTION, Guard::UNKNOWN, entity.line);
        }
        self.walk(head.end..after);
        self.body(entity, after..if has_body { stream.skip(end) } else { end })
    }

    fn body(&mut self, mut entity: Entity, range: Range<usize>) -> usize {
        let stream = self.stream;
        self.walk(range.clone());
        // A macro defined inside a body is there for a file that the body includes.
        let first = self.defines.partition_point(|define| define.position <= range.start);
        for define in self.defines[first..].iter().take_while(|define| define.position < range.end) {
            self.writer.add(define.name(), Form::Plain, Slot::NONE, Role::VALUE, Guard::UNKNOWN, define.line);
        }
        let mut directives = Vec::new();
        for index in range.clone() {
            match (stream.kind(index), stream.kind(index + 1)) {
                (Tok::Static, Tok::Const | Tok::Constexpr) => {}
                (Tok::Static, _) => entity.flags |= Flags::STATEFUL,
                (Tok::Using, Tok::Namespace) => directives.push(index),
                _ => {}
            }
        }
        self.writer.finish(entity);
        self.template = None;
        for start in directives {
            let end = (start + 2..).find(|&at| !matches!(stream.kind(at), Tok::Word | Tok::Colons)).unwrap_or(start);
            self.using_namespace(start..end);
        }
        range.end
    }

    fn variables(&mut self, first: &Head) -> usize {
        /// Each variable reads the type again, so no more than this of it is taken.
        const MAX_TYPE_TOKENS: usize = 32;
        let (stream, end, mut head) = (self.stream, self.statement_end(first.end), *first);
        for comma in stream.level(first.end).take_while(|&at| at < end).filter(|&at| stream.kind(at) == Tok::Comma) {
            let name = comma + 1 + usize::from(stream.kind(comma + 1) == Tok::Pointer);
            let is_named = stream.get(name + 1).opens()
                || matches!(stream.kind(name + 1), Tok::Assign | Tok::Comma | Tok::Semicolon);
            if stream.kind(name) == Tok::Word && is_named && stream.kind(name + 1) != Tok::OpenAngle {
                self.variable(&head, comma);
                self.template = None;
                head.start = first.start.max(first.qualifiers.saturating_sub(MAX_TYPE_TOKENS));
                (head.name, head.end) = (name, name + 1);
                head.flags.set(Flags::INDIRECT, name > comma + 1);
            }
        }
        self.variable(&head, end);
        end
    }

    fn variable(&mut self, head: &Head, end: usize) {
        let stream = self.stream;
        let mut entity = self.begin_declared(Kind::Variable, stream.get(head.name).name, head);
        entity.flags.set(Flags::DISTINCTIVE, is_distinctive(self.walker.word(head.name)));
        let initialised = matches!(stream.kind(head.end), Tok::OpenParen | Tok::OpenBrace)
            || stream.level(head.end).take_while(|&at| at < end).any(|at| stream.kind(at) == Tok::Assign);
        if self.scope().class().is_some() {
            if initialised || !entity.is(Flags::STATIC) {
                entity.flags |= Flags::DEFINED | Flags::INLINE;
            }
        } else if initialised || !(head.external || head.flags.contains(Flags::EXTERN_C)) {
            entity.flags |= Flags::DEFINED;
        }
        if entity.is(Flags::DEFINED) && !entity.is(Flags::INDIRECT) {
            match stream.kind(head.end) {
                Tok::OpenParen | Tok::OpenBrace => {
                    self.writer.add_as(entity.ty.dot, Role::call(stream.arguments(head.end)))
                }
                Tok::Semicolon if self.scope().class().is_none() => self.writer.add_as(entity.ty.dot, Role::call(0)),
                _ => {}
            }
        }
        self.walk(head.end..end);
        self.writer.finish(entity);
    }
}

fn is_distinctive(word: &[u8]) -> bool {
    word.len() >= 10 && word.iter().any(|&byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// A camel-case name without its first and last word, which is what a macro that defines it is usually given.
fn stem(word: &[u8]) -> Option<Name> {
    let start = 1 + word.get(1..)?.iter().position(u8::is_ascii_uppercase)?;
    let end = word.iter().rposition(u8::is_ascii_uppercase)?;
    (start + 5 < end).then(|| Name::of(&word[start..end]))
}
