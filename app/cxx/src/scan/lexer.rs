//! Splits C and C++ text into tokens. Comments and the insides of literals go no further.

use memchr::{memchr, memchr_iter, memmem};

use super::token::{Stream, Tok, Token, classify};
use crate::facts::Slot;
use crate::name::{Name, is_word_byte};

pub(super) struct Lexer<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub line: u32,
    pub branch: Slot,
    /// Set in an `#else` whose `#if` left a bracket open, since only one of the two may count.
    pub ignore_brackets: bool,
}

/// Where [`Lexer::run`] hands back.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Until {
    Directive,
    EndOfLine,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Lexer { text, at: 0, line: 1, branch: Slot::NONE, ignore_brackets: false }
    }

    pub fn is_live(&self) -> bool {
        self.branch == Slot::NONE
    }

    pub fn peek(&self, ahead: usize) -> u8 {
        self.text.get(self.at + ahead).copied().unwrap_or(0)
    }

    pub fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    pub fn word(&mut self) -> &'a [u8] {
        let word = word_at(self.text, self.at);
        self.at += word.len();
        word
    }

    pub fn skip_blanks(&mut self) {
        self.at += self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    }

    /// Moves past the next `end`, or to the end of the text, and returns what lay before it.
    pub fn skip_past(&mut self, end: &[u8]) -> &'a [u8] {
        let rest = self.rest();
        let skipped = &rest[..memmem::find(rest, end).unwrap_or(rest.len())];
        self.line += memchr_iter(b'\n', skipped).count() as u32;
        self.at += skipped.len() + end.len();
        skipped
    }

    pub fn skip_line_comment(&mut self) {
        loop {
            let rest = self.rest();
            let length = memchr(b'\n', rest).unwrap_or(rest.len());
            self.at += length;
            if !matches!(rest[..length], [.., b'\\'] | [.., b'\\', b'\r']) {
                return;
            }
            self.at += 1;
            self.line += 1;
        }
    }

    /// Starts after the opening quote. A literal that is never closed ends with its line.
    pub fn quoted(&mut self, quote: u8) -> &'a [u8] {
        let start = self.at;
        while let Some(&byte) = self.text.get(self.at) {
            match byte {
                b'\n' => break,
                b'\\' => {
                    self.at += 1 + usize::from(self.peek(1) == b'\r');
                    self.line += u32::from(self.peek(0) == b'\n');
                }
                _ if byte == quote => {
                    self.at += 1;
                    return &self.text[start..self.at - 1];
                }
                _ => {}
            }
            self.at += 1;
        }
        &[]
    }

    /// Starts after a word, and says whether that was the prefix of a raw string.
    pub fn skip_raw_string(&mut self, prefix: &[u8]) -> bool {
        if self.peek(0) != b'"' || !matches!(prefix, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") {
            return false;
        }
        self.at += 1;
        let rest = self.rest();
        match rest.iter().take(17).position(|&byte| byte == b'(') {
            Some(length) => self.skip_past(&[b")", &rest[..length], b"\""].concat()),
            None => self.quoted(b'"'),
        };
        true
    }

    /// Starts after a backslash.
    pub fn skip_line_splice(&mut self) {
        self.skip_blanks();
        self.at += usize::from(self.peek(0) == b'\r');
        if self.peek(0) == b'\n' {
            self.at += 1;
            self.line += 1;
        }
    }

    fn token(&self, kind: Tok) -> Token {
        Token { kind, branch: self.branch, line: self.line, ..Token::END }
    }

    /// Returns whether it stopped at the `#` of a directive, which it has then passed.
    pub fn run(&mut self, stream: &mut Stream, until: Until) -> bool {
        while let Some(&byte) = self.text.get(self.at) {
            match byte {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'\n' if until == Until::EndOfLine => return false,
                b'\n' => {
                    self.line += 1;
                    self.at += 1;
                    self.skip_blanks();
                }
                b'#' if until == Until::Directive => {
                    self.at += 1;
                    return true;
                }
                b'0'..=b'9' => {
                    // The suffix of a user-defined literal is a word of its own.
                    while (is_word_byte(self.peek(0)) && self.peek(0) != b'_')
                        || (matches!(self.peek(0), b'.' | b'\'') && is_word_byte(self.peek(1)))
                    {
                        self.at += 1;
                    }
                    stream.tokens.push(self.token(Tok::Number));
                }
                _ if is_word_byte(byte) => self.identifier(stream),
                _ => self.punctuation(byte, stream),
            }
        }
        false
    }

    fn identifier(&mut self, stream: &mut Stream) {
        let link = self.at as u32;
        let word = self.word();
        let line = self.line;
        if self.peek(0) == b'"' && self.skip_raw_string(word) {
            return stream.tokens.push(Token { line, ..self.token(Tok::Text) });
        }
        let name = Name::of(word);
        let kind = classify(name);
        if kind != Tok::Noise {
            let capitals = word.len() > 3 && !word.iter().any(u8::is_ascii_lowercase);
            stream.tokens.push(Token { name, capitals, link, ..self.token(kind) });
        }
    }

    fn punctuation(&mut self, byte: u8, stream: &mut Stream) {
        let spaced_before = self.at > 0 && self.text[self.at - 1].is_ascii_whitespace();
        // Formatted code puts a space on both sides of a binary operator, and of nothing that belongs to a type.
        let binary = |length: usize| spaced_before && self.peek(length).is_ascii_whitespace();
        let (kind, length) = match (byte, self.peek(1)) {
            (b'/', b'/') => return self.skip_line_comment(),
            (b'/', b'*') => {
                self.at += 2;
                self.skip_past(b"*/");
                return;
            }
            (b'\\', _) => {
                self.at += 1;
                return self.skip_line_splice();
            }
            (b'"' | b'\'', _) => {
                stream.tokens.push(self.token(Tok::Text));
                self.at += 1;
                self.quoted(byte);
                return;
            }
            (b'(' | b')' | b'{' | b'}' | b'[' | b']', _) if self.ignore_brackets => (Tok::Other, 1),
            (b'(', _) => (Tok::OpenParen, 1),
            (b')', _) => (Tok::CloseParen, 1),
            (b'{', _) => (Tok::OpenBrace, 1),
            (b'}', _) => (Tok::CloseBrace, 1),
            (b'[', _) => (Tok::OpenSquare, 1),
            (b']', _) => (Tok::CloseSquare, 1),
            (b',', _) => (Tok::Comma, 1),
            (b';', _) => (Tok::Semicolon, 1),
            (b':', b':') => (Tok::Colons, 2),
            (b':', _) => (Tok::Colon, 1),
            (b'-', b'>') => (Tok::Arrow, 2),
            (b'.', b'.') if self.peek(2) == b'.' => (Tok::Ellipsis, 3),
            (b'.', _) => (Tok::Dot, 1),
            (b'#', b'#') => (Tok::Paste, 2),
            (b'~', _) => (Tok::Tilde, 1),
            (b'<', b'<') | (b'=' | b'!' | b'<' | b'+' | b'-' | b'|' | b'^' | b'/' | b'%', b'=') => (Tok::Other, 2),
            (b'*' | b'&' | b'>', b'=') if spaced_before => (Tok::Other, 2),
            (b'=', _) => (Tok::Assign, 1),
            (b'&', b'&') => (if binary(2) { Tok::Other } else { Tok::Pointer }, 2),
            (b'*' | b'&', _) => (if binary(1) { Tok::Other } else { Tok::Pointer }, 1),
            (b'<', _) => match stream.tokens.last().map(|token| token.kind) {
                Some(Tok::Template) => (Tok::OpenAngle, 1),
                Some(Tok::Word) if !binary(1) => (Tok::OpenAngle, 1),
                _ => (Tok::Other, 1),
            },
            (b'>', _) => (Tok::CloseAngle, 1),
            _ => (Tok::Other, 1),
        };
        stream.push_punctuation(self.token(kind));
        self.at += length;
    }
}

pub(super) fn word_at(text: &[u8], offset: usize) -> &[u8] {
    let rest = text.get(offset..).unwrap_or_default();
    &rest[..rest.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(rest.len())]
}
