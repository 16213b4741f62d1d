//! Reads the preprocessor's lines. Every branch of an `#if` is kept, marked as code that might not be compiled.

use std::ops::Range;

use super::lexer::{Lexer, Until, word_at};
use super::token::{Stream, Tok};
use crate::facts::{Branch, Facts, Include, Placement, Slot};
use crate::name::{Name, is_word_byte};

/// A `#define`, or an `#undef`, which counts as a definition that is not live.
pub(super) struct Define<'a> {
    pub word: &'a [u8],
    pub line: u32,
    pub live: bool,
    /// How many tokens of code come before it.
    pub position: usize,
    pub has_parameters: bool,
    /// Its replacement, if that is one digit.
    pub value: Option<u8>,
    /// Its parameters and replacement, in [`Lexed::macros`].
    pub tokens: Range<usize>,
}

#[derive(Default)]
pub(super) struct Lexed<'a> {
    pub code: Stream,
    pub macros: Stream,
    pub defines: Vec<Define<'a>>,
}

struct Conditional {
    outside: Slot,
    ignored_brackets_outside: bool,
    depth: usize,
    /// A branch holds an `#error`, so only another can be compiled.
    fails: bool,
}

pub(super) fn lex<'a>(text: &'a [u8], facts: &mut Facts) -> Lexed<'a> {
    let mut lexer = Lexer::new(text);
    let mut lexed = Lexed::default();
    lexed.code.tokens.reserve(text.len() / 5);
    let mut conditionals: Vec<Conditional> = Vec::new();
    let mut guard: &[u8] = &[];
    let mut after_define = false;
    while lexer.run(&mut lexed.code, Until::Directive) {
        lexer.skip_blanks();
        let (line, directive) = (lexer.line, lexer.word());
        lexer.skip_blanks();
        let expected_guard = std::mem::take(&mut guard);
        let mut define = None;
        match directive {
            b"include" | b"import" | b"include_next" => {
                let is_row =
                    |last: &Define| after_define && last.has_parameters && last.position == lexed.code.tokens.len();
                let placement = match lexed.defines.last() {
                    _ if lexed.code.is_in_list() => Placement::List,
                    Some(last) if is_row(last) => Placement::Rows,
                    _ => Placement::Declarations,
                };
                include(&mut lexer, placement, facts);
            }
            b"undef" => define = Some((lexer.word(), false)),
            b"define" => {
                let word = lexer.word();
                if !word.is_empty() && word == expected_guard {
                    lexer.branch = Slot::NONE;
                } else {
                    define = Some((word, lexer.peek(0) == b'('));
                }
            }
            b"if" | b"ifdef" | b"ifndef" => {
                let depth = lexed.code.depth();
                let first = conditionals.is_empty() && lexed.code.tokens.is_empty();
                conditionals.push(Conditional {
                    outside: lexer.branch,
                    ignored_brackets_outside: lexer.ignore_brackets,
                    depth,
                    fails: false,
                });
                let subject = word_at(text, lexer.at);
                if directive != b"ifdef" || subject != b"__cplusplus" {
                    lexer.branch = add_branch(&lexer, directive, lexer.branch, Slot::NONE, facts);
                }
                if first && directive == b"ifndef" {
                    guard = subject;
                }
            }
            b"else" | b"elif" | b"elifdef" | b"elifndef" => {
                if let Some(conditional) = conditionals.last() {
                    lexer.branch = match lexer.branch.index() {
                        Some(branch)
                            if conditional.fails
                                && directive == b"else"
                                && facts.branches[branch].earlier == Slot::NONE =>
                        {
                            conditional.outside
                        }
                        Some(_) if lexer.branch != conditional.outside => {
                            add_branch(&lexer, directive, conditional.outside, lexer.branch, facts)
                        }
                        _ => Slot::SPECIAL,
                    };
                    lexer.ignore_brackets |= conditional.depth != lexed.code.depth();
                }
            }
            b"error" => conditionals.last_mut().into_iter().for_each(|conditional| conditional.fails = true),
            b"endif" => {
                if let Some(conditional) = conditionals.pop() {
                    lexer.branch = conditional.outside;
                    lexer.ignore_brackets = conditional.ignored_brackets_outside;
                }
            }
            _ => {}
        }
        after_define = directive == b"define";
        lexer.skip_blanks();
        let (start, digit) = (lexed.macros.tokens.len(), lexer.peek(0).wrapping_sub(b'0'));
        let is_digit = digit < 10 && !is_word_byte(lexer.peek(1)) && lexer.peek(1) != b'.';
        lexer.run(&mut lexed.macros, Until::EndOfLine);
        lexed.macros.finish();
        match define {
            Some((word, parenthesis)) => lexed.defines.push(Define {
                word,
                line,
                live: lexer.is_live() && directive == b"define",
                value: (is_digit && lexed.macros.tokens.len() == start + 1).then_some(digit),
                position: lexed.code.tokens.len(),
                has_parameters: parenthesis && lexed.macros.kind(start) == Tok::OpenParen,
                tokens: start..lexed.macros.tokens.len(),
            }),
            None => lexed.macros.tokens.truncate(start),
        }
        // Keeps one macro's last token from being read as the start of the next one's first.
        lexed.macros.tokens.push(super::token::Token::END);
    }
    lexed.code.finish();
    lexed
}

fn add_branch(lexer: &Lexer, directive: &[u8], parent: Slot, earlier: Slot, facts: &mut Facts) -> Slot {
    const MAX_CONDITION_BYTES: usize = 200;
    let branch = Slot::at(facts.branches.len());
    if parent == Slot::SPECIAL || branch == Slot::NONE {
        return Slot::SPECIAL;
    }
    // A line that is too long, or goes on, gets an expression that cannot be evaluated.
    let line = lexer.rest().iter().take(MAX_CONDITION_BYTES).position(|&byte| matches!(byte, b'\n' | b'/'));
    let line = line.filter(|&end| !matches!(lexer.rest()[end..], [b'/', b' ' | b'0'..=b'9', ..]));
    let text = line.and_then(|end| str::from_utf8(&lexer.rest()[..end]).ok()).unwrap_or_default().trim();
    facts.conditions.extend(match directive {
        b"else" => ["1", ""],
        b"ifdef" | b"elifdef" => ["defined ", text],
        b"ifndef" | b"elifndef" => ["!defined ", text],
        _ => ["", text],
    });
    facts.branches.push(Branch { parent, earlier, line: lexer.line, end: facts.conditions.len() as u32 });
    branch
}

fn include(lexer: &mut Lexer, placement: Placement, facts: &mut Facts) {
    let (line, open) = (lexer.line, lexer.peek(0));
    if !matches!(open, b'"' | b'<') {
        return;
    }
    lexer.at += 1;
    let written = lexer.quoted(if open == b'<' { b'>' } else { b'"' });
    if let Ok(path) = str::from_utf8(written)
        && !path.is_empty()
        && !path.contains('\n')
    {
        facts.add_include(Include { path, line, quoted: open == b'"', live: lexer.is_live(), placement });
    }
}

impl Define<'_> {
    pub fn name(&self) -> Name {
        Name::of(self.word)
    }
}
