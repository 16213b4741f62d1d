//! Reads TableGen records for the C++ that will be made of them.
//!
//! No backend is run. Where `backends` knows of no naming convention, the output stays opaque, and the index treats it
//! with caution.

use bstr::ByteSlice;

use super::backends::{NAMING_FIELDS, Outline};
use super::lexer::Lexer;
use super::writer::Writer;
use crate::facts::{Entity, Facts, Flags, Form, Guard, Include, Kind, Placement, Role, Scope, Slot};
use crate::name::{Name, is_word_byte, words};

const MAX_NAMESPACE_DEPTH: usize = 16;
const MAX_LANGUAGE_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a [u8]),
    /// A string or a code block.
    Text(&'a [u8]),
    Mark(u8),
}

fn next<'a>(lexer: &mut Lexer<'a>) -> Option<Token<'a>> {
    loop {
        let byte = *lexer.rest().first()?;
        if is_word_byte(byte) {
            return Some(Token::Word(lexer.word()));
        }
        lexer.at += 1;
        match (byte, lexer.peek(0)) {
            (b'\n', _) => lexer.line += 1,
            (b' ' | b'\t' | b'\r', _) => {}
            (b'/', b'/') => lexer.skip_line_comment(),
            (b'/', b'*') => drop(lexer.skip_past(b"*/")),
            (b'[', b'{') => return Some(Token::Text(lexer.skip_past(b"}]"))),
            (b'"', _) => return Some(Token::Text(lexer.quoted(b'"'))),
            _ => return Some(Token::Mark(byte)),
        }
    }
}

/// A record, which is taken to last until the next one starts.
struct Record<'a> {
    entity: Entity,
    outline: Outline<'a>,
    depth: usize,
    /// It has not yet reached its `;` or the end of its body.
    open: bool,
}

#[derive(Default)]
struct Reader<'a> {
    record: Option<Record<'a>>,
    depth: usize,
    field: &'a [u8],
    language: &'a [u8],
    /// From `let cppNamespace = ... in`, each with the depth of braces at which it was written.
    namespaces: Vec<(usize, u32)>,
}

pub(super) fn scan(text: &[u8]) -> Facts {
    let mut lexer = Lexer::new(text);
    let mut writer = Writer::new(Facts::default());
    let mut reader = Reader::default();
    let mut earlier = [Token::Mark(b';'); 3];
    while let Some(token) = next(&mut lexer) {
        reader.read(token, earlier, lexer.line, &mut writer);
        earlier = [token, earlier[0], earlier[1]];
    }
    reader.finish(&mut writer);
    writer.facts
}

impl<'a> Reader<'a> {
    /// `earlier` holds the tokens before this one, nearest first.
    fn read(&mut self, token: Token<'a>, earlier: [Token<'a>; 3], line: u32, writer: &mut Writer) {
        if let (Token::Word(value) | Token::Text(value), Token::Mark(b'='), Some(record)) =
            (token, earlier[0], &mut self.record)
            && NAMING_FIELDS.contains(&self.field)
        {
            record.outline.named = value;
        }
        match (token, earlier[0]) {
            (Token::Text(path), Token::Word(b"include")) => {
                if let Some(path) = str::from_utf8(path).ok().filter(|path| !path.contains('\n')) {
                    writer.facts.add_include(Include {
                        path,
                        line,
                        quoted: true,
                        live: true,
                        placement: Placement::Declarations,
                    });
                }
            }
            (_, Token::Word(keyword @ (b"def" | b"defm" | b"class" | b"multiclass" | b"defvar"))) => {
                self.finish(writer);
                let word = if let Token::Word(word) = token { word } else { &[] };
                let scope = self.namespaces.last().map_or(0, |&(_, scope)| scope);
                let mut entity = writer.begin(Kind::Record, Name::of(word), scope, line);
                entity.flags.set(Flags::TEMPLATE, keyword == b"class");
                let outline = Outline { name: if keyword == b"def" { word } else { &[] }, ..Outline::default() };
                self.record = Some(Record { entity, outline, depth: self.depth, open: true });
                self.field = &[];
            }
            (Token::Mark(b'='), Token::Word(field)) => {
                self.field = field;
                if let Some(record) = self.record.as_mut().filter(|_| field == b"verify") {
                    record.entity.flags |= Flags::DEFINED;
                }
            }
            (Token::Mark(b'{'), _) => self.depth += 1,
            (Token::Mark(mark @ (b'}' | b';')), _) => {
                self.depth = self.depth.saturating_sub(usize::from(mark == b'}'));
                self.field = &[];
                if let Some(record) = &mut self.record {
                    record.open &= self.depth > record.depth;
                }
                while self.namespaces.last().is_some_and(|&(depth, _)| depth >= self.depth) {
                    self.namespaces.pop();
                }
            }
            (Token::Text(text), _) if self.field == b"cppNamespace" => {
                let parts = words(text).take(MAX_NAMESPACE_DEPTH);
                let scope = parts.fold(0, |scope, part| writer.open_scope(scope, Name::of(part), Scope::NAMESPACE));
                match &mut self.record {
                    Some(record) if record.open => record.entity.scope = scope,
                    _ => self.namespaces.push((self.depth, scope)),
                }
                self.field = &[];
            }
            (Token::Text(text), _) if !matches!(self.field, b"description" | b"summary") => {
                self.text(text, line, writer)
            }
            (Token::Word(word), _) if word[0].is_ascii_uppercase() || word.contains(&b'_') => {
                let Some(Record { outline: record, .. }) = &mut self.record else { return };
                let is_parent = earlier[0] == Token::Mark(b':') && record.parent.is_empty();
                if is_parent {
                    record.parent = word;
                }
                let is_first_argument = earlier == [Token::Mark(b'<'), Token::Word(record.parent), Token::Mark(b':')];
                let role = if is_parent || is_first_argument { Role::BASE } else { Role::VALUE };
                writer.add(Name::of(word), Form::Record, Slot::NONE, role, Guard::ALWAYS, line);
            }
            _ => {}
        }
    }

    fn text(&mut self, text: &'a [u8], line: u32, writer: &mut Writer) {
        let Some(record) = &mut self.record else { return };
        let outline = &mut record.outline;
        if self.depth == record.depth && !outline.parent.is_empty() && outline.first_text.is_none() {
            outline.first_text = Some(text);
            // This declares the interface, and is no use of it.
            if outline.parent.contains_str("Interface") && !outline.name.is_empty() {
                return;
            }
        }
        // A name that stands alone is a dependent dialect, or may be a method of an interface.
        let role = match self.field {
            b"dependentDialects" => Role::TYPE_ARGUMENT,
            b"methods" if text.iter().all(|&byte| is_word_byte(byte)) => Role::call(Role::ANY_ARGUMENTS),
            _ => Role::VALUE,
        };
        let could_be_code = |word: &[u8]| word.iter().any(u8::is_ascii_uppercase) || role != Role::VALUE;
        if self.field == b"assemblyFormat" {
            for directive in text.split_str("custom<").skip(1).filter_map(|rest| words(rest).next()) {
                for verb in [b"parse", b"print"] {
                    writer.add(
                        Name::of(&[verb, directive].concat()),
                        Form::Plain,
                        Slot::NONE,
                        role,
                        Guard::ALWAYS,
                        line,
                    );
                }
            }
        }
        let (mut before, mut gap): (&[u8], &[u8]) = (&[], &[]);
        let mut runs = text.chunk_by(|&a, &b| is_word_byte(a) == is_word_byte(b)).peekable();
        while let Some(run) = runs.next() {
            if !is_word_byte(run[0]) {
                gap = run;
                continue;
            }
            // As in `bool hasEffect(`, which declares a member and uses nothing.
            let is_typed = gap.trim().is_empty() && !matches!(before, b"" | b"return" | b"else" | b"new" | b"case");
            let role = if is_typed && runs.peek().is_some_and(|next| next[0] == b'(') { Role::MENTION } else { role };
            if could_be_code(run) {
                writer.add(Name::of(run), Form::Plain, Slot::NONE, role, Guard::ALWAYS, line);
            }
            before = run;
        }
    }

    fn finish(&mut self, writer: &mut Writer) {
        let Some(Record { mut entity, outline, .. }) = self.record.take() else { return };
        if outline.is_pass() {
            entity.key = Name::of(&outline.name.to_ascii_uppercase());
            writer.add(Name::of(b"registerPass"), Form::Plain, Slot::NONE, Role::VALUE, Guard::ALWAYS, entity.line);
        } else if outline.is_language() {
            entity.flags |= Flags::EXPLICIT;
            self.language = &outline.named[..outline.named.len().min(MAX_LANGUAGE_BYTES)];
        }
        writer.finish(entity);
        for product in outline.products(self.language) {
            let generated = writer.begin(product.kind, product.name, 0, entity.line);
            writer.finish(Entity { key: product.selector, flags: product.flags, ..generated });
        }
    }
}
