//! A file's text, with its lines and, if it is CMake, its commands.

use std::ops::Range;
use std::sync::OnceLock;

use bstr::ByteSlice;
use cmedic_cmake::syntax;
use cmedic_tree::{Bytes, path};

use crate::finding::Location;

pub struct Source {
    path: String,
    text: Bytes,
    line_starts: Vec<usize>,
    script: OnceLock<(Vec<Call>, Vec<Range<usize>>)>,
}

/// A command as it is written.
pub struct Call {
    /// In lower case.
    pub name: String,
    /// From the name to just past the closing parenthesis.
    pub span: Range<usize>,
    pub words: Vec<Word>,
}

/// An argument as it is written, quotes included.
pub struct Word {
    pub text: String,
    pub span: Range<usize>,
}

impl Word {
    pub fn unquoted(&self) -> &str {
        self.text.trim_matches('"')
    }
}

impl Source {
    pub fn new(path: &str, text: Bytes) -> Self {
        let line_starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', &text).map(|end| end + 1)).collect();
        Self { path: path.to_owned(), text, line_starts, script: OnceLock::new() }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The line of a byte, counted from 1.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The bytes of a line, counted from 1, with its ending. Empty past the end of the file.
    pub fn line(&self, line: u32) -> Range<usize> {
        let start = |index: usize| self.line_starts.get(index).copied().unwrap_or(self.text.len());
        start((line as usize).saturating_sub(1))..start(line as usize)
    }

    pub fn line_around(&self, offset: usize) -> Range<usize> {
        self.line(self.line_of(offset))
    }

    /// Where the text of a byte's line ends: after any comment, and before trailing space and the line ending.
    pub fn end_of_line(&self, offset: usize) -> usize {
        let line = self.line_around(offset);
        line.start + self.text[line].trim_ascii_end().len()
    }

    /// Where `name` stands and is not part of a longer name.
    pub fn mentions<'a>(&'a self, name: &'a str) -> impl Iterator<Item = usize> + 'a {
        whole_words(&self.text, name)
    }

    /// Where a template of `configure_file` reads a variable.
    pub fn placeholders(&self, name: &str) -> Vec<Location> {
        let is_read = |&at: &usize| {
            let (before, after) = (self.before(at), &self.text[at + name.len()..]);
            (before.ends_with(b"@") && after.starts_with(b"@"))
                || (before.ends_with(b"${") && after.starts_with(b"}"))
                || before.trim_end().trim_end_with(|c| c.is_ascii_digit()).ends_with(b"cmakedefine")
        };
        self.mentions(name).filter(is_read).map(|at| self.locate(at..at + name.len())).collect()
    }

    /// What stands before a byte on its line, apart from a byte-order mark.
    fn before(&self, offset: usize) -> &[u8] {
        let before = self.text.get(self.line_around(offset).start..offset).unwrap_or_default();
        before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before)
    }

    pub fn starts_line(&self, offset: usize) -> bool {
        self.before(offset).trim().is_empty()
    }

    pub fn is_in_comment_line(&self, offset: usize) -> bool {
        self.text[self.line_around(offset)].trim_start().starts_with(b"#")
    }

    pub fn indentation(&self, offset: usize) -> String {
        self.before(offset).iter().take_while(|byte| matches!(byte, b' ' | b'\t')).map(|&byte| byte as char).collect()
    }

    /// The line ending in use near a byte.
    pub fn line_ending(&self, offset: usize) -> &'static str {
        let line = self.line(self.line_of(offset).min(self.line_starts.len() as u32 - 1));
        if self.text[line].ends_with(b"\r\n") { "\r\n" } else { "\n" }
    }

    pub fn locate(&self, bytes: Range<usize>) -> Location {
        Location {
            path: self.path.clone(),
            line: self.line_of(bytes.start),
            column: self.before(bytes.start).chars().count() as u32 + 1,
            start: bytes.start as u32,
            end: bytes.end as u32,
        }
    }

    /// The place of a line's text, without the space around it.
    pub fn locate_line(&self, line: u32) -> Location {
        let bytes = self.line(line);
        let text = &self.text[bytes.clone()];
        let end = bytes.start + text.trim_end().len();
        self.locate(end - text.trim().len()..end)
    }

    /// The commands of a CMake file. None if it does not parse.
    pub fn calls(&self) -> &[Call] {
        &self.script().0
    }

    /// The comments of a CMake file, from their `#`.
    pub fn comments(&self) -> &[Range<usize>] {
        &self.script().1
    }

    /// The command that holds a byte.
    pub fn call_at(&self, offset: usize) -> Option<&Call> {
        let calls = self.calls();
        calls.get(calls.partition_point(|call| call.span.end <= offset)).filter(|call| call.span.start <= offset)
    }

    fn script(&self) -> &(Vec<Call>, Vec<Range<usize>>) {
        self.script.get_or_init(|| {
            let script = syntax::parse(&self.text).unwrap_or_default();
            let text = |range: &Range<usize>| self.text[range.clone()].to_str_lossy().into_owned();
            let call = |command: syntax::Command| Call {
                name: text(&command.name).to_ascii_lowercase(),
                span: command.range,
                words: command.arguments.into_iter().map(|a| Word { text: text(&a.range), span: a.range }).collect(),
            };
            (script.commands.into_iter().map(call).collect(), script.comments)
        })
    }
}

impl Call {
    /// How many arguments say what the command acts on, before any list.
    pub fn leading_words(&self) -> usize {
        match self.name.as_str() {
            "link_libraries" => 0,
            "list" => 2,
            _ => 1,
        }
    }

    /// The keywords that the argument at `index` stands under, outermost first, as in `LINK_LIBS PUBLIC`.
    pub fn keywords_over(&self, index: usize) -> Vec<String> {
        let mut keywords = Vec::new();
        for word in self.words[..index].iter().skip(self.leading_words()).rev() {
            if is_keyword(&word.text) && !is_visibility(&word.text) {
                keywords.insert(0, word.text.clone());
                break;
            } else if is_visibility(&word.text) && keywords.is_empty() {
                keywords.push(word.text.clone());
            }
        }
        keywords
    }
}

/// Where `name` stands in `text` and is not part of a longer name.
pub fn whole_words<'a>(text: &'a [u8], name: &'a str) -> impl Iterator<Item = usize> + 'a {
    let continues = |at: usize| text.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    text.find_iter(name).filter(move |&at| !continues(at.wrapping_sub(1)) && !continues(at + name.len()))
}

pub fn is_visibility(word: &str) -> bool {
    matches!(word, "PUBLIC" | "PRIVATE" | "INTERFACE")
}

/// Whether an argument heads a list, by its look. Capitals are not enough, since libraries are called `MC` and `LTO`.
pub fn is_keyword(word: &str) -> bool {
    const SINGLE_WORDS: &str = "COMMAND COMMANDS COMPONENTS DEFINITIONS DEPENDENCIES DEPENDS DEPS DESTINATION HDRS \
        HEADERS INCLUDES LIBRARIES LIBS LINK LINKS MODULE NAME OBJECT OBJLIBS OPTIONS OUTPUT PLUGIN SHARED SONAME \
        SOURCES SRCS STATIC SUBPROJECT";
    word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
        && (word.contains('_') || is_visibility(word) || SINGLE_WORDS.split(' ').any(|keyword| keyword == word))
}

pub fn is_cmake_file(path: &str) -> bool {
    path.ends_with(".cmake") || path.ends_with("/CMakeLists.txt") || path == "CMakeLists.txt"
}

/// Whether a file is C or C++ that a compiler is given, unlike a header.
pub fn is_cxx_source(path: &str) -> bool {
    matches!(path::extension(path), Some("c" | "cc" | "cpp" | "cxx"))
}
