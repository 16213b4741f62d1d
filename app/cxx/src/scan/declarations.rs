//! Walks the statements of namespaces and class bodies. Functions and variables are read in `declarator`.

use std::ops::Range;

use super::body::Walker;
use super::directives::{Define, lex};
use super::token::{Stream, Tok};
use super::writer::Writer;
use crate::facts::{Entity, Facts, Flags, Form, Guard, Kind, Role, Scope, Slot, Type};
use crate::name::Name;

/// Scopes nested deeper than this are merged into their parent, which bounds every later walk up a chain of scopes.
const MAX_NESTING: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub scope: u32,
    /// What its declarations inherit: internal linkage, C linkage, or being part of a template.
    pub flags: Flags,
    /// The class whose body it is, and whether a `typedef` began it.
    class: Option<(Name, bool)>,
    close: usize,
    depth: usize,
}

pub(super) struct Parser<'a> {
    pub stream: &'a Stream,
    pub walker: Walker<'a>,
    pub writer: Writer,
    pub defines: &'a [Define<'a>],
    pub block: Block,
    outer: Vec<Block>,
    /// The parameter list of the `template` that introduces this statement.
    pub template: Option<usize>,
}

pub(super) fn scan(text: &[u8]) -> Facts {
    let mut facts = Facts::default();
    let lexed = lex(text, &mut facts);
    facts.uses.reserve(lexed.code.tokens.len() / 4);
    let mut parser = Parser {
        stream: &lexed.code,
        walker: Walker::new(text, &lexed.code),
        writer: Writer::new(facts),
        defines: &lexed.defines,
        block: Block { scope: 0, flags: Flags::empty(), class: None, close: usize::MAX, depth: 0 },
        outer: Vec::new(),
        template: None,
    };
    let mut index = 0;
    while index < lexed.code.tokens.len() {
        index = parser.statement(index).max(index + 1);
    }
    let mut writer = parser.writer;
    let mut walker = Walker::new(text, &lexed.macros);
    for define in &lexed.defines {
        super::macros::write(define, &mut walker, &mut writer);
    }
    writer.facts
}

impl Parser<'_> {
    /// Reads what starts at `index`, and returns where the next statement starts.
    fn statement(&mut self, index: usize) -> usize {
        let stream = self.stream;
        while index >= self.block.close {
            let Some(outer) = self.outer.pop() else { break };
            let closed = std::mem::replace(&mut self.block, outer);
            if let Some((class, typedef)) =
                closed.class.filter(|_| index == closed.close && stream.kind(index + 1) == Tok::Word)
            {
                return self.after_class(index + 1, class, typedef);
            }
        }
        let next = match stream.kind(index) {
            Tok::Template if stream.kind(index + 1) == Tok::OpenAngle => {
                self.template = Some(index + 1);
                return stream.skip(index + 1);
            }
            Tok::Semicolon | Tok::CloseBrace | Tok::Access | Tok::Colon => index + 1,
            Tok::Namespace => self.namespace(index),
            Tok::Extern if stream.kind(index + 1) == Tok::Text && stream.kind(index + 2) == Tok::OpenBrace => {
                self.enter(index + 2, self.block.scope, Flags::EXTERN_C)
            }
            Tok::Using => self.using(index),
            Tok::Template => self.instantiation(index, Flags::DEFINED),
            Tok::Extern if stream.kind(index + 1) == Tok::Template => self.instantiation(index + 1, Flags::empty()),
            _ => match self.declaration(index) {
                // A macro without arguments stood before the statement proper.
                Err(start) => return start,
                Ok(next) => next,
            },
        };
        self.template = None;
        next
    }

    /// The name in `struct A { ... } name;`.
    fn after_class(&mut self, index: usize, class: Name, typedef: bool) -> usize {
        let token = self.stream.get(index);
        let mut entity = self.begin(if typedef { Kind::Alias } else { Kind::Variable }, token.name, index);
        entity.flags |= Flags::DEFINED;
        let role = if typedef { Role::VALUE } else { Role::call(0) };
        entity.ty =
            Type::of(self.writer.add(class, Form::Plain, Slot::NONE, role, Guard::in_branch(token.branch), token.line));
        let end = self.statement_end(index);
        self.walk(index + 1..end);
        self.writer.finish(entity);
        end
    }

    fn enter(&mut self, open: usize, scope: u32, flags: Flags) -> usize {
        let close = self.stream.skip(open) - 1;
        let inner = Block { scope, flags: self.block.flags | flags, class: None, close, depth: self.block.depth + 1 };
        self.outer.push(std::mem::replace(&mut self.block, inner));
        open + 1
    }

    pub fn scope(&self) -> Scope {
        self.writer.facts.scopes[self.block.scope as usize]
    }

    pub fn begin(&mut self, kind: Kind, name: Name, index: usize) -> Entity {
        let token = self.stream.get(index);
        let mut entity = self.writer.begin(kind, name, self.block.scope, token.line);
        entity.flags = self.block.flags;
        entity.flags.set(Flags::CONDITIONAL, !token.is_live());
        if let Some(open) = self.template {
            for parameter in self.stream.level(open + 1) {
                entity.flags |= Flags::TEMPLATE;
                let ends = matches!(self.stream.kind(parameter + 1), Tok::Comma | Tok::CloseAngle | Tok::Assign);
                if ends
                    && self.stream.kind(parameter - 1) != Tok::Assign
                    && self.stream.kind(parameter - 1) != Tok::Colons
                {
                    self.writer.declare_local(self.stream.get(parameter).name, Type::PARAMETER);
                }
            }
            self.walk(open + 1..self.stream.skip(open) - 1);
        }
        entity
    }

    pub fn walk(&mut self, range: Range<usize>) -> Type {
        self.walker.walk(range, &mut self.writer)
    }

    /// The `;` that ends the statement, or else the end of the block.
    pub fn statement_end(&self, start: usize) -> usize {
        let mut end = start;
        for index in self.stream.level(start) {
            if self.stream.kind(index) == Tok::Semicolon {
                return index;
            }
            end = self.stream.skip(index);
        }
        end
    }

    fn namespace(&mut self, index: usize) -> usize {
        let stream = self.stream;
        if stream.kind(index + 2) == Tok::Assign {
            return self.alias(index + 1, index + 3..self.statement_end(index));
        }
        let ends = |&at: &usize| matches!(stream.kind(at), Tok::OpenBrace | Tok::Semicolon | Tok::Namespace);
        let Some(open) = stream.level(index + 1).find(ends) else { return self.statement_end(index) };
        if stream.kind(open) != Tok::OpenBrace {
            return open;
        }
        let mut scope = self.block.scope;
        let mut depth = self.block.depth;
        if stream.kind(index.wrapping_sub(1)) != Tok::Inline {
            let named = |&at: &usize| {
                stream.kind(at) == Tok::Word && matches!(stream.kind(at - 1), Tok::Namespace | Tok::Colons)
            };
            for at in (index + 1..open).filter(named).take(MAX_NESTING.saturating_sub(depth)) {
                scope = self.writer.open_scope(scope, stream.get(at).name, Scope::NAMESPACE);
                depth += 1;
            }
        }
        let next = self.enter(open, scope, if open == index + 1 { Flags::INTERNAL } else { Flags::empty() });
        self.block.depth = depth;
        next
    }

    fn using(&mut self, index: usize) -> usize {
        let end = self.statement_end(index);
        match (self.stream.kind(index + 1), self.stream.kind(index + 2)) {
            (Tok::Namespace, _) => self.using_namespace(index..end),
            (_, Tok::Assign) => self.alias(index + 1, index + 3..end),
            _ => self.alias(end - 1, index + 1..end),
        }
    }

    pub fn using_namespace(&mut self, statement: Range<usize>) -> usize {
        let mut entity = self.begin(Kind::UsingNamespace, Name::NONE, statement.start);
        entity.ty = self.walk(statement.start + 2..statement.end);
        self.writer.finish(entity);
        statement.end
    }

    pub fn alias(&mut self, name: usize, target: Range<usize>) -> usize {
        let mut entity = self.begin(Kind::Alias, self.stream.get(name).name, name);
        entity.ty = self.walk(target.clone());
        self.writer.finish(entity);
        target.end
    }

    /// The last word of a template's first argument: the class that a specialisation is about.
    fn first_argument(&self, open: usize) -> Option<Name> {
        let stream = self.stream;
        let first = stream.level(open + 1).take_while(|&at| stream.kind(at) != Tok::Comma);
        first.filter(|&at| stream.kind(at) == Tok::Word).last().map(|at| stream.get(at).name)
    }

    /// `template class T<A>;` defines what `extern template class T<A>;` declares.
    fn instantiation(&mut self, index: usize, flags: Flags) -> usize {
        let stream = self.stream;
        let end = self.statement_end(index);
        if let Some(open) = stream.level(index).take_while(|&at| at < end).find(|&at| stream.kind(at) == Tok::OpenAngle)
        {
            let template = stream.get(open - 1).name;
            let mut entity =
                self.begin(Kind::Function, self.first_argument(open).unwrap_or(template).companions(), index);
            entity.flags |= flags;
            entity.signature = template.0 as u8;
            if stream.kind(index + 1) == Tok::Class && stream.skip(open) == end {
                entity.flags |= Flags::EXPLICIT;
                entity.key = template;
                let names =
                    (open..end).filter(|&at| stream.kind(at) == Tok::Word && stream.kind(at + 1) != Tok::Colons);
                entity.signature = (names.fold(template, |all, at| all.nest(stream.get(at).name)).0 >> 24) as u8;
            }
            self.walk(index..end);
            self.writer.finish(entity);
        }
        end
    }

    /// Reads the head of a class or enumeration. Returns nothing where the keyword only elaborates a type.
    pub fn class(&mut self, keyword: usize) -> Option<usize> {
        let stream = self.stream;
        let (mut name, mut qualifiers, mut names) = (None, keyword + 1..keyword + 1, 0);
        let mut index = keyword + 1 + usize::from(stream.kind(keyword + 1) == Tok::Class);
        loop {
            match stream.kind(index) {
                Tok::Word if stream.kind(index + 1) == Tok::OpenParen && stream.get(index).capitals => index += 1,
                Tok::Word => {
                    if stream.kind(index - 1) != Tok::Colons {
                        qualifiers.start = index;
                        names += usize::from(!stream.get(index).capitals);
                    }
                    (name, qualifiers.end) = (Some(index), index);
                }
                Tok::Unevaluated => index += 1,
                Tok::OpenSquare | Tok::OpenAngle | Tok::Override | Tok::Colons => {}
                Tok::Colon | Tok::OpenBrace => break,
                Tok::Semicolon if names <= 1 => break,
                _ => return None,
            }
            index = stream.skip(index);
        }
        let ends = |&at: &usize| matches!(stream.kind(at), Tok::OpenBrace | Tok::Semicolon);
        let Some(open) = stream.level(index).find(ends) else { return Some(self.statement_end(index)) };
        let Some(name) = name else {
            // The members of an anonymous union belong to the class around it.
            let transparent = stream.kind(keyword) == Tok::Class
                && stream.kind(open) == Tok::OpenBrace
                && self.scope().class().is_some();
            return Some(if transparent {
                self.enter(open, self.block.scope, Flags::empty())
            } else {
                stream.skip(open)
            });
        };
        let own = stream.get(name).name;
        if stream.kind(keyword) == Tok::Enum || stream.kind(open) != Tok::OpenBrace || self.block.depth >= MAX_NESTING {
            let entity = self.begin(Kind::Forward, own, name);
            self.writer.finish(entity);
            return Some(stream.skip(open));
        }
        let mut entity = self.begin(Kind::Class, own, name);
        let mut depth = self.block.depth;
        let qualifying = stream.level(qualifiers.start).take_while(|&at| at < qualifiers.end);
        for at in qualifying.filter(|&at| stream.kind(at) == Tok::Word).take(MAX_NESTING - depth) {
            entity.scope = self.writer.open_scope(entity.scope, stream.get(at).name, Scope::NAMESPACE);
            depth += 1;
        }
        if stream.kind(name + 1) == Tok::OpenAngle {
            let subject = self.first_argument(name + 1).filter(|&subject| self.writer.local(subject).is_none());
            entity.name = subject.unwrap_or(own).companions();
        }
        self.walk(index..open);
        for at in stream.level(index).take_while(|&at| at <= open) {
            if at > index && (at == open || stream.kind(at) == Tok::Comma) {
                self.writer.add_as(self.walker.type_at(at - 1).dot, Role::BASE);
            }
        }
        let scope = self.writer.open_scope(entity.scope, own, self.writer.facts.entities.len() as u32);
        entity.key = self.writer.facts.scopes[scope as usize].path;
        self.writer.finish(entity);
        let next = self.enter(open, scope, entity.flags & Flags::TEMPLATE);
        self.block.depth = depth + 1;
        self.block.flags -= Flags::EXTERN_C;
        self.block.class = Some((own, stream.kind(keyword.wrapping_sub(1)) == Tok::Typedef));
        Some(next)
    }
}
