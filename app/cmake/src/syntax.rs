//! CMake's syntax: a file's commands, arguments and comments, as byte ranges of the text as it was saved.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Script {
    pub commands: Vec<Command>,
    /// Line and bracket comments, from their `#`, without the line ending.
    pub comments: Vec<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    pub name: Range<usize>,
    /// From the name to just past the closing parenthesis.
    pub range: Range<usize>,
    pub line: u32,
    /// Inner parentheses are unquoted arguments of their own.
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    pub quoting: Quoting,
    /// With its quotes or brackets.
    pub range: Range<usize>,
    /// Without them. Escapes are not resolved.
    pub content: Range<usize>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    Unquoted,
    Quoted,
    Bracket,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub offset: usize,
    pub line: u32,
    pub message: &'static str,
}

/// Parses a file. Like CMake, it accepts a UTF-8 byte-order mark and any bytes in comments and arguments.
pub fn parse(text: &[u8]) -> Result<Script, SyntaxError> {
    let at = if text.starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 };
    let mut parser = Parser { text, at, line: 1, script: Script::default() };
    if [b"\xFF\xFE", b"\xFE\xFF"].iter().any(|mark| text.starts_with(*mark)) {
        return Err(parser.error("the file is saved as UTF-16, but CMake reads only UTF-8"));
    }
    let mut line_is_free = true;
    loop {
        line_is_free |= parser.skip_space()?;
        match parser.peek() {
            None => return Ok(parser.script),
            Some(byte) if byte.is_ascii_alphabetic() || byte == b'_' => {
                if !line_is_free {
                    return Err(parser.error("a command must start on a new line"));
                }
                parser.command()?;
                line_is_free = false;
            }
            Some(b')') => return Err(parser.error("this `)` closes no command")),
            Some(_) => return Err(parser.error("expected the name of a command")),
        }
    }
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
    line: u32,
    script: Script,
}

impl Parser<'_> {
    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn error(&self, message: &'static str) -> SyntaxError {
        SyntaxError { offset: self.at, line: self.line, message }
    }

    /// The end of the run of bytes from `start` that satisfy `keep`.
    fn run(&self, start: usize, keep: impl Fn(u8) -> bool) -> usize {
        start + self.text.get(start..).unwrap_or_default().iter().take_while(|&&byte| keep(byte)).count()
    }

    fn advance_to(&mut self, end: usize) {
        self.line += memchr_iter(b'\n', &self.text[self.at..end]).count() as u32;
        self.at = end;
    }

    /// Skips blanks and comments, and says whether a line ended among them.
    fn skip_space(&mut self) -> Result<bool, SyntaxError> {
        let mut line_ended = false;
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r') => self.at += 1,
                Some(b'\n') => (self.at, self.line, line_ended) = (self.at + 1, self.line + 1, true),
                Some(b'#') => {
                    let start = self.at;
                    match self.bracket(start + 1)? {
                        Some((_, end)) => self.advance_to(end),
                        None => {
                            self.at = memchr(b'\n', &self.text[start..]).map_or(self.text.len(), |n| start + n);
                            self.at -= usize::from(self.text[self.at - 1] == b'\r');
                        }
                    }
                    self.script.comments.push(start..self.at);
                }
                _ => return Ok(line_ended),
            }
        }
    }

    /// If `[[` or `[=[` opens at `start`: its content, and the end of its closing bracket.
    fn bracket(&self, start: usize) -> Result<Option<(Range<usize>, usize)>, SyntaxError> {
        if self.text.get(start) != Some(&b'[') {
            return Ok(None);
        }
        let open = self.run(start + 1, |byte| byte == b'=');
        if self.text.get(open) != Some(&b'[') {
            return Ok(None);
        }
        let close = [b"]", &self.text[start + 1..open], b"]"].concat();
        let rest = &self.text[open + 1..];
        let length = memmem::find(rest, &close).ok_or_else(|| self.error("this bracket is never closed"))?;
        let first_newline = if rest.starts_with(b"\r\n") { 2 } else { usize::from(rest.starts_with(b"\n")) };
        Ok(Some((open + 1 + first_newline..open + 1 + length, open + 1 + length + close.len())))
    }

    fn command(&mut self) -> Result<(), SyntaxError> {
        let (unclosed, line) = (self.error("this command lacks its closing `)`"), self.line);
        let name = self.at..self.run(self.at, is_name_byte);
        self.at = self.run(name.end, |byte| matches!(byte, b' ' | b'\t'));
        if self.peek() != Some(b'(') {
            return Err(self.error("expected `(` after the name of a command"));
        }
        self.at += 1;
        let (mut arguments, mut depth) = (Vec::<Argument>::new(), 0_usize);
        loop {
            self.skip_space()?;
            let byte = self.peek().ok_or_else(|| unclosed.clone())?;
            match byte {
                b')' if depth == 0 => break,
                b')' => depth -= 1,
                b'(' => depth += 1,
                _ => {}
            }
            let argument = self.argument(byte)?;
            if let Some(last) = arguments.last().filter(|last| last.range.end == self.at && !b"()".contains(&byte))
                && self.text[last.range.start] != b'('
                && (last.quoting == Quoting::Bracket || argument.quoting == Quoting::Bracket)
            {
                return Err(self.error("a bracket argument needs a space between it and its neighbour"));
            }
            match argument.quoting {
                Quoting::Unquoted => self.at = argument.range.end,
                Quoting::Quoted | Quoting::Bracket => self.advance_to(argument.range.end),
            }
            arguments.push(argument);
        }
        self.at += 1;
        self.script.commands.push(Command { range: name.start..self.at, name, line, arguments });
        Ok(())
    }

    fn argument(&self, first: u8) -> Result<Argument, SyntaxError> {
        let start = self.at;
        let (quoting, content, end) = if let Some((content, end)) = self.bracket(start)? {
            (Quoting::Bracket, content, end)
        } else if first == b'"' {
            let mut end = start + 1;
            loop {
                match self.text.get(end) {
                    Some(b'"') => break (Quoting::Quoted, start + 1..end, end + 1),
                    Some(b'\\') => end += 2,
                    Some(_) => end += 1,
                    None => return Err(self.error("this string is never closed")),
                }
            }
        } else {
            let end = if matches!(first, b'(' | b')') { start + 1 } else { self.unquoted_end(start, false) };
            if end == start {
                return Err(self.error("this character cannot start an argument"));
            }
            (Quoting::Unquoted, start..end, end)
        };
        Ok(Argument { quoting, range: start..end, content, line: self.line })
    }

    /// An unquoted argument may hold `$(MAKE_VARIABLE)` and, as in `-DX="a b"`, a simple string on one line.
    fn unquoted_end(&self, mut at: usize, in_string: bool) -> usize {
        loop {
            match &self.text[at..] {
                [b' ' | b'\t', ..] if in_string => at += 1,
                [b'"', ..] if !in_string => match self.unquoted_end(at + 1, true) {
                    end if self.text.get(end) == Some(&b'"') => at = end + 1,
                    _ => return at,
                },
                [] | [b' ' | b'\t' | b'\r' | b'\n' | b'(' | b')' | b'#' | b'"' | 0, ..] => return at,
                [b'\\'] | [b'\\', b'\n' | 0, ..] | [b'\\', b'\r', b'\n', ..] => return at,
                [b'\\', ..] => at += 2,
                [b'$', b'(', ..] => match self.run(at + 2, is_name_byte) {
                    end if self.text.get(end) == Some(&b')') => at = end + 1,
                    _ => at += 1,
                },
                _ => at += 1,
            }
        }
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
