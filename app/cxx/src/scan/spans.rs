//! Tokens with their places, for callers that match and edit text rather than index it.
//!
//! TableGen, MLIR and module maps spell their words, strings, comments and brackets as C++ does, so they split too.

use std::ops::Range;

use super::lexer::Lexer;
use crate::name::is_word_byte;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    /// A string in plain double quotes.
    Text,
    Other,
}

struct Span {
    kind: TokenKind,
    start: u32,
    end: u32,
    /// For an opening bracket, the index of the one that closes it.
    close: u32,
    /// The index of the bracket that it stands in.
    parent: Option<u32>,
    /// The index of the `#` that starts its directive.
    directive: Option<u32>,
}

/// A file's tokens, by index. Past either end they are empty, so `index.wrapping_sub(1)` is safe to ask for.
pub struct Tokens<'a> {
    text: &'a [u8],
    spans: Vec<Span>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut lexer = Lexer::new(text);
        lexer.at = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let (mut spans, mut open) = (Vec::<Span>::with_capacity(text.len() / 8), Vec::<u32>::new());
        let (mut directive, mut starts_line) = (None, true);
        while let Some(&byte) = text.get(lexer.at) {
            let (start, index) = (lexer.at, spans.len() as u32);
            if byte == b'\n' {
                (directive, starts_line) = (None, true);
            }
            let Some(kind) = advance(&mut lexer) else { continue };
            if std::mem::take(&mut starts_line) && byte == b'#' {
                directive = Some(index);
            }
            let opener = open.last().map(|&top| text[spans[top as usize].start as usize]);
            if matches!((opener, byte), (Some(b'('), b')') | (Some(b'['), b']') | (Some(b'{'), b'}'))
                && let Some(top) = open.pop()
            {
                spans[top as usize].close = index;
            }
            let (end, parent) = (lexer.at.min(text.len()) as u32, open.last().copied());
            spans.push(Span { kind, start: start as u32, end, close: index, parent, directive });
            if matches!(byte, b'(' | b'[' | b'{') {
                open.push(index);
            }
        }
        Self { text, spans }
    }

    pub fn indices(&self) -> Range<usize> {
        0..self.spans.len()
    }

    pub fn kind(&self, index: usize) -> TokenKind {
        self.spans.get(index).map_or(TokenKind::Other, |span| span.kind)
    }

    pub fn bytes(&self, index: usize) -> Range<usize> {
        self.spans.get(index).map_or(self.text.len()..self.text.len(), |span| span.start as usize..span.end as usize)
    }

    pub fn is(&self, index: usize, text: &str) -> bool {
        self.text[self.bytes(index)] == *text.as_bytes()
    }

    /// Empty if it is not UTF-8.
    pub fn text(&self, index: usize) -> &'a str {
        str::from_utf8(&self.text[self.bytes(index)]).unwrap_or_default()
    }

    /// What a string holds, with its escapes as written.
    pub fn string(&self, index: usize) -> Option<&'a str> {
        self.text(index).strip_prefix('"')?.strip_suffix('"')
    }

    /// The first token that starts at or after a byte.
    pub fn at(&self, offset: usize) -> usize {
        self.spans.partition_point(|span| (span.start as usize) < offset)
    }

    /// The bracket that closes this one. For any other token, and a bracket left open, the token itself.
    pub fn close(&self, index: usize) -> usize {
        self.spans.get(index).map_or(index, |span| span.close as usize)
    }

    /// The opening bracket of the innermost group around a token.
    pub fn parent(&self, index: usize) -> Option<usize> {
        Some(self.spans.get(index)?.parent? as usize)
    }

    /// The `#` of the preprocessor line that a token is on.
    pub fn directive(&self, index: usize) -> Option<usize> {
        Some(self.spans.get(index)?.directive? as usize)
    }

    /// The tokens of a range, with each inner group as its opening bracket.
    pub fn level(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let end = range.end.min(self.spans.len());
        std::iter::successors(Some(range.start), |&index| Some(self.close(index) + 1)).take_while(move |&at| at < end)
    }

    /// What stands between the commas of the group that opens here.
    pub fn items(&self, open: usize) -> Vec<Range<usize>> {
        let (mut start, close) = (open + 1, self.close(open));
        let ends = self.level(start..close).filter(|&index| self.is(index, ",")).chain([close]);
        ends.map(|end| std::mem::replace(&mut start, end + 1)..end).filter(|item| !item.is_empty()).collect()
    }
}

/// Moves past one token, or past some space or a comment.
fn advance(lexer: &mut Lexer) -> Option<TokenKind> {
    let (byte, next) = (lexer.peek(0), lexer.peek(1));
    if is_word_byte(byte) {
        let word = lexer.word();
        return Some(match byte {
            b'0'..=b'9' => {
                while lexer.peek(0) == b'\'' && is_word_byte(lexer.peek(1)) {
                    lexer.at += 1;
                    lexer.word();
                }
                TokenKind::Number
            }
            _ if lexer.skip_raw_string(word) => TokenKind::Other,
            _ => TokenKind::Word,
        });
    }
    lexer.at += 1;
    match (byte, next) {
        (b' ' | b'\t' | b'\r' | b'\n', _) => lexer.skip_blanks(),
        (b'\\', _) => lexer.skip_line_splice(),
        (b'/', b'/') => lexer.skip_line_comment(),
        (b'/', b'*') => {
            lexer.at += 1;
            lexer.skip_past(b"*/");
        }
        (b'"' | b'\'', _) => {
            lexer.quoted(byte);
            return Some(if byte == b'"' { TokenKind::Text } else { TokenKind::Other });
        }
        _ => {
            lexer.at += usize::from(matches!((byte, next), (b':', b':') | (b'-', b'>') | (b'=' | b'!', b'=')));
            return Some(TokenKind::Other);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_literals_stay_whole() {
        let tokens = Tokens::new("\u{feff}a::b /* ( */ (\"x\\\")\", R\"(\")\", 1'0) // }\r\n== '{'".as_bytes());
        let texts: Vec<&str> = tokens.indices().map(|index| tokens.text(index)).collect();
        assert_eq!(texts, ["a", "::", "b", "(", "\"x\\\")\"", ",", "R\"(\")\"", ",", "1'0", ")", "==", "'{'"]);
        assert_eq!((tokens.close(3), tokens.parent(4), tokens.items(3)), (9, Some(3), vec![4..5, 6..7, 8..9]));
    }

    #[test]
    fn a_directive_runs_over_spliced_lines() {
        let tokens = Tokens::new(b"a\n  #define B \\\r\n c\nd");
        let directives: Vec<_> = tokens.indices().map(|index| tokens.directive(index)).collect();
        assert_eq!(directives, [None, Some(1), Some(1), Some(1), Some(1), None]);
    }

    #[test]
    fn any_bytes_split() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: Vec<u8> = (0..24).filter_map(|_| random.choice(*b"\"'\\/*(){}R#1a,\n\r\xff")).collect();
            let tokens = Tokens::new(&text);
            assert!(tokens.indices().all(|index| tokens.bytes(index).end <= tokens.bytes(index + 1).start));
        }
    }
}
