//! Finds the uses in a run of tokens: a body, a parameter list, a type or an initialiser.
//!
//! A use points at the use on its left, so that `a.b().c()` can be followed once the declarations are known. Local
//! variables are not uses: each stands for the use that names its type.

use std::ops::Range;

use super::lexer::word_at;
use super::token::{Stream, Tok, Token};
use super::writer::Writer;
use super::{first_letters, last_letters};
use crate::facts::{Form, Guard, Role, Slot, Type};
use crate::name::Name;

pub(super) struct Walker<'a> {
    pub text: &'a [u8],
    pub stream: &'a Stream,
    /// For each token, the type of the expression that ends there.
    types: Vec<Type>,
}

/// What is in force at one point of a walk.
struct State {
    end: usize,
    guard: Guard,
    guard_end: usize,
    /// The role of a name that is a whole template argument, up to an index.
    argument_role: (Role, usize),
    /// An `auto` variable whose initialiser is still being read.
    deduced: Option<Name>,
}

impl<'a> Walker<'a> {
    pub fn new(text: &'a [u8], stream: &'a Stream) -> Self {
        Walker { text, stream, types: vec![Type::UNKNOWN; stream.tokens.len()] }
    }

    pub fn type_at(&self, index: usize) -> Type {
        self.types.get(index).copied().unwrap_or(Type::UNKNOWN)
    }

    pub fn word(&self, index: usize) -> &'a [u8] {
        word_at(self.text, self.stream.get(index).link as usize)
    }

    /// Returns the type that the run ends in.
    pub fn walk(&mut self, range: Range<usize>, writer: &mut Writer) -> Type {
        let stream = self.stream;
        let end = range.end.min(stream.tokens.len());
        let mut state =
            State { end, guard: Guard::ALWAYS, guard_end: 0, argument_role: (Role::VALUE, 0), deduced: None };
        for index in range.start..end {
            let token = &stream.tokens[index];
            let before = index.wrapping_sub(1);
            self.types[index] = match token.kind {
                Tok::Word => self.name(index, &mut state, writer),
                Tok::This => Type::of(Slot::SPECIAL),
                Tok::Const | Tok::Override if index > range.start => self.type_at(before),
                Tok::Pointer if index > range.start && self.ends_type(before) => Type::of(self.type_at(before).dot),
                Tok::CloseAngle => self.template_id(index),
                Tok::CloseParen | Tok::CloseBrace => self.group(index),
                Tok::Semicolon | Tok::OpenBrace => {
                    if let Some(name) = state.deduced.take() {
                        writer.declare_local(name, self.type_at(before));
                    }
                    Type::UNKNOWN
                }
                Tok::Unevaluated if stream.kind(index + 1) == Tok::OpenParen => {
                    state.enter_guard(index, Guard::UNKNOWN, stream.skip(index + 1));
                    Type::UNKNOWN
                }
                Tok::Constexpr | Tok::Keyword if self.opens_dropped_code(index) => {
                    state.enter_guard(index, Guard::UNKNOWN, end);
                    Type::UNKNOWN
                }
                _ => Type::UNKNOWN,
            };
            if token.kind == Tok::CloseParen && self.is_range_loop(token.link as usize) {
                for name in [const { Name::of(b"begin") }, const { Name::of(b"end") }] {
                    writer.add(
                        name,
                        Form::Dot,
                        self.type_at(before).dot,
                        Role::call(0),
                        state.guard_at(index, token),
                        token.line,
                    );
                }
            }
            if token.kind == Tok::CloseParen
                && !matches!(stream.kind(index + 1), Tok::Dot | Tok::Arrow)
                && let Some(name) = state.deduced.take_if(|_| stream.kind(index + 1) == Tok::CloseParen)
            {
                writer.declare_local(name, self.types[index]);
            }
        }
        if range.start < end { self.types[end - 1] } else { Type::UNKNOWN }
    }

    /// After `if constexpr` or `if (false`, the compiler may emit nothing of a branch.
    fn opens_dropped_code(&self, index: usize) -> bool {
        let name = |back: usize| self.stream.get(index.wrapping_sub(back)).name;
        match self.stream.kind(index) {
            Tok::Constexpr => self.stream.kind(index.wrapping_sub(1)) == Tok::Keyword,
            _ => name(0) == const { Name::of(b"false") } && name(2) == const { Name::of(b"if") },
        }
    }

    fn is_range_loop(&self, open: usize) -> bool {
        let stream = self.stream;
        let mut marks =
            stream.level(open + 1).map(|at| stream.kind(at)).filter(|kind| matches!(kind, Tok::Colon | Tok::Semicolon));
        stream.get(open.wrapping_sub(1)).name == const { Name::of(b"for") }
            && marks.next() == Some(Tok::Colon)
            && marks.next().is_none()
    }

    fn ends_type(&self, index: usize) -> bool {
        matches!(
            self.stream.kind(index),
            Tok::Word | Tok::CloseAngle | Tok::Builtin | Tok::Auto | Tok::Const | Tok::Pointer
        )
    }

    /// `W<T>` is a `W` that points to a `T`, and `f<T>(...)` is taken to give a `T`, as casts and factories do.
    fn template_id(&self, close: usize) -> Type {
        let open = self.stream.get(close).link as usize;
        let template = self.type_at(open.wrapping_sub(1));
        if self.stream.get(open).commas > 0 {
            return template;
        }
        let argument = self.type_at(close - 1).dot;
        match self.stream.kind(close + 1) {
            Tok::OpenParen => Type::of(argument),
            _ => Type { dot: template.dot, arrow: argument },
        }
    }

    fn group(&self, close: usize) -> Type {
        let before = (self.stream.get(close).link as usize).wrapping_sub(1);
        match self.stream.kind(before) {
            Tok::Word | Tok::CloseAngle => self.type_at(before),
            Tok::CloseParen | Tok::CloseSquare => Type::UNKNOWN,
            _ => self.type_at(close - 1),
        }
    }

    fn name(&self, index: usize, state: &mut State, writer: &mut Writer) -> Type {
        let stream = self.stream;
        let token = &stream.tokens[index];
        let mut before = index.wrapping_sub(1);
        if stream.kind(before) == Tok::Template {
            before = before.wrapping_sub(1);
        }
        let left = before.wrapping_sub(1);
        let mut guard = state.guard_at(index, token);
        let (form, on) = match stream.kind(before) {
            Tok::Paste => return Type::UNKNOWN,
            _ if stream.kind(index + 1) == Tok::Paste => {
                let parts = (index..).step_by(2).take_while(|&at| at == index || stream.kind(at - 1) == Tok::Paste);
                let last = parts.last().filter(|&at| stream.kind(at) == Tok::Word);
                if let Some(letters) = first_letters(self.word(index)).or_else(|| last_letters(self.word(last?))) {
                    writer.add(letters, Form::Pasted, Slot::NONE, Role::VALUE, Guard::UNKNOWN, token.line);
                }
                return Type::UNKNOWN;
            }
            Tok::Dot => (Form::Dot, self.type_at(left).dot),
            Tok::Arrow => (Form::Arrow, self.type_at(left).arrow),
            Tok::Colons if self.is_qualifier(left) => (Form::Qualified, self.type_at(left).dot),
            Tok::Colons => (Form::Qualified, Slot::SPECIAL),
            _ if self.is_declarator(index, state.end) => {
                let ty = self.type_at(before);
                writer.declare_local(token.name, ty);
                if ty == Type::UNKNOWN && stream.kind(index + 1) == Tok::Assign && self.is_auto(before) {
                    state.deduced = Some(token.name);
                }
                return Type::UNKNOWN;
            }
            _ => match writer.local(token.name) {
                Some(Type::PARAMETER) => {
                    writer.constructs_parameter |= self.role(index, state).arguments().is_some();
                    return Type::UNKNOWN;
                }
                Some(_) if stream.kind(index + 1) == Tok::Colons => (Form::Plain, Slot::NONE),
                // A variable of an earlier block may have hidden a function of the same name.
                Some(_) if stream.kind(index + 1) == Tok::OpenParen => {
                    guard = Guard::UNKNOWN;
                    (Form::Plain, Slot::NONE)
                }
                Some(ty) => return ty,
                None => (Form::Plain, Slot::NONE),
            },
        };
        let role = if self.copies_local(index, writer) { Role::VALUE } else { self.role(index, state) };
        let slot = writer.add(token.name, form, on, role, guard, token.line);
        if token.capitals && form == Form::Plain && stream.kind(index + 1) == Tok::OpenParen {
            state.enter_guard(index, Guard::in_macro(slot), stream.skip(index + 1));
        }
        Type::of(slot)
    }

    /// In `LLVM_ABI ::a::B`, or `T ::a::f()`, the word on the left is not part of the name.
    fn is_qualifier(&self, index: usize) -> bool {
        let token = self.stream.get(index);
        match token.kind {
            Tok::Word => self.text.get(token.link as usize + self.word(index).len()) != Some(&b' '),
            kind => kind == Tok::CloseAngle,
        }
    }

    /// Whether a type's name starts `T(a)` or `T b(a)`, where `a` is a local variable of that type.
    fn copies_local(&self, index: usize, writer: &Writer) -> bool {
        let stream = self.stream;
        let open = index + 1 + usize::from(stream.kind(index + 1) == Tok::Word);
        stream.kind(open + 1) == Tok::Word
            && stream.get(open).opens()
            && stream.skip(open) == open + 3
            && writer.local(stream.get(open + 1).name).and_then(|ty| writer.name_at(ty.dot))
                == Some(stream.get(index).name)
    }

    fn is_auto(&self, index: usize) -> bool {
        let kind = self.stream.kind(index);
        kind == Tok::Auto || (kind == Tok::Pointer && self.stream.kind(index.wrapping_sub(1)) == Tok::Auto)
    }

    fn is_declarator(&self, index: usize, end: usize) -> bool {
        use Tok::*;
        let stream = self.stream;
        let next = if index + 1 < end { stream.kind(index + 1) } else { Semicolon };
        let ends = matches!(next, Assign | Semicolon | Comma | CloseParen | Colon | OpenSquare);
        match stream.kind(index.wrapping_sub(1)) {
            Word if stream.get(index - 1).capitals && next == OpenParen => false,
            Word | CloseAngle | Builtin | Auto => {
                (ends || matches!(next, OpenParen | OpenBrace)) && (index + 1 < end || stream.kind(end) == CloseParen)
            }
            Pointer => ends && self.ends_type(index.wrapping_sub(2)),
            _ => false,
        }
    }

    fn role(&self, index: usize, state: &mut State) -> Role {
        let stream = self.stream;
        let after = stream.skip_name(index);
        let kind = |index: usize| if index < state.end { stream.kind(index) } else { Tok::End };
        match kind(after) {
            Tok::OpenParen | Tok::OpenBrace => {
                let role = Role::call(stream.arguments(after));
                if after > index + 1 {
                    let passed = match self.word(index) {
                        b"make_unique" | b"make_shared" => role,
                        // As in `patterns.add<A, B>(context)`, which makes one of each.
                        b"add" if role != Role::call(0) => Role::call(Role::ANY_ARGUMENTS),
                        word if word.starts_with(b"add") => Role::ADDED_TYPE,
                        _ => Role::TYPE_ARGUMENT,
                    };
                    state.argument_role = (passed, after);
                }
                role
            }
            Tok::Pointer | Tok::Colons => Role::MENTION,
            Tok::Const if kind(after + 1) == Tok::Pointer => Role::MENTION,
            Tok::Word => match kind(after + 1) {
                Tok::Semicolon => Role::call(0),
                Tok::OpenParen | Tok::OpenBrace => Role::call(stream.arguments(after + 1)),
                _ => Role::VALUE,
            },
            Tok::CloseAngle if after + 1 == state.argument_role.1 => state.argument_role.0,
            Tok::Comma
                if after < state.argument_role.1
                    && state.argument_role.0.arguments().is_none_or(|count| count == Role::ANY_ARGUMENTS) =>
            {
                state.argument_role.0
            }
            _ => Role::VALUE,
        }
    }
}

impl State {
    fn guard_at(&self, index: usize, token: &Token) -> Guard {
        match index < self.guard_end {
            true if token.is_live() => self.guard,
            true => Guard::UNKNOWN,
            false => Guard::in_branch(token.branch),
        }
    }

    fn enter_guard(&mut self, index: usize, guard: Guard, end: usize) {
        self.guard = if index < self.guard_end { Guard::UNKNOWN } else { guard };
        self.guard_end = self.guard_end.max(end);
    }
}
