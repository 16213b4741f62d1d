//! Tokens, and the stream that pairs their brackets as they arrive.

use crate::facts::{Role, Slot};
use crate::name::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tok {
    Word,
    Text,
    Number,
    OpenParen,
    CloseParen,
    OpenBrace,
    CloseBrace,
    OpenSquare,
    CloseSquare,
    OpenAngle,
    CloseAngle,
    Colons,
    Colon,
    Dot,
    Arrow,
    Comma,
    Semicolon,
    Assign,
    /// `*`, `&` or `&&` as part of a type or as a prefix.
    Pointer,
    Tilde,
    Ellipsis,
    Paste,
    Other,
    Access,
    Auto,
    Builtin,
    Class,
    Const,
    Constexpr,
    Enum,
    Explicit,
    Extern,
    Friend,
    Inline,
    Namespace,
    Operator,
    Override,
    Static,
    Template,
    This,
    Typedef,
    Using,
    Virtual,
    /// A keyword whose parenthesised operand produces no code.
    Unevaluated,
    /// A keyword that changes nothing for us, and is left out of the stream.
    Noise,
    Keyword,
    End,
}

#[rustfmt::skip]
const KEYWORDS: &[(Tok, &[&str])] = &[
    (Tok::Access, &["public", "protected", "private"]),
    (Tok::Auto, &["auto"]),
    (Tok::Builtin, &[
        "void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "size_t", "uint8_t",
        "uint16_t", "uint32_t", "uint64_t", "int8_t", "int16_t", "int32_t", "int64_t",
    ]),
    (Tok::Class, &["class", "struct", "union"]),
    (Tok::Const, &["const"]),
    (Tok::Constexpr, &["constexpr", "consteval"]),
    (Tok::Enum, &["enum"]),
    (Tok::Explicit, &["explicit"]),
    (Tok::Extern, &["extern"]),
    (Tok::Friend, &["friend"]),
    (Tok::Inline, &["inline"]),
    (Tok::Namespace, &["namespace"]),
    (Tok::Operator, &["operator"]),
    (Tok::Override, &["override", "final"]),
    (Tok::Static, &["static"]),
    (Tok::Template, &["template"]),
    (Tok::This, &["this"]),
    (Tok::Typedef, &["typedef"]),
    (Tok::Using, &["using"]),
    (Tok::Virtual, &["virtual"]),
    (Tok::Unevaluated, &[
        "__attribute__", "__declspec", "alignas", "alignof", "assert", "decltype", "noexcept", "sizeof", "static_assert",
    ]),
    (Tok::Noise, &["typename", "volatile", "mutable", "register", "thread_local", "constinit"]),
    (Tok::Keyword, &[
        "if", "else", "for", "while", "do", "switch", "case", "default", "break", "continue", "return", "goto", "new",
        "delete", "try", "catch", "throw", "true", "false", "nullptr", "co_return", "co_await", "co_yield",
    ]),
];

const KEYWORD_SLOTS: usize = 2048;

static KEYWORD_TABLE: [(Name, Tok); KEYWORD_SLOTS] = {
    let mut table = [(Name::NONE, Tok::Word); KEYWORD_SLOTS];
    let mut group = 0;
    while group < KEYWORDS.len() {
        let (kind, words) = KEYWORDS[group];
        let mut word = 0;
        while word < words.len() {
            let name = Name::of(words[word].as_bytes());
            let mut slot = name.0 as usize % KEYWORD_SLOTS;
            while !matches!(table[slot].1, Tok::Word) {
                slot = (slot + 1) % KEYWORD_SLOTS;
            }
            table[slot] = (name, kind);
            word += 1;
        }
        group += 1;
    }
    table
};

pub(super) fn classify(name: Name) -> Tok {
    let mut slot = name.0 as usize % KEYWORD_SLOTS;
    loop {
        let (keyword, kind) = KEYWORD_TABLE[slot];
        if keyword == name || kind == Tok::Word {
            return kind;
        }
        slot = (slot + 1) % KEYWORD_SLOTS;
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Tok,
    /// The `#if` branch that it lies in.
    pub branch: Slot,
    /// For a word: written in capitals, as macros are.
    pub capitals: bool,
    /// For an opening bracket: the commas directly inside it.
    pub commas: u8,
    pub name: Name,
    pub line: u32,
    /// For a bracket, its partner's index; for a word, its offset in the text.
    pub link: u32,
}

impl Token {
    pub const END: Token =
        Token { kind: Tok::End, branch: Slot::NONE, capitals: false, commas: 0, name: Name::NONE, line: 0, link: 0 };

    pub fn is_live(&self) -> bool {
        self.branch == Slot::NONE
    }

    pub fn opens(&self) -> bool {
        matches!(self.kind, Tok::OpenParen | Tok::OpenBrace | Tok::OpenSquare | Tok::OpenAngle)
    }
}

/// Once finished, every bracket token has a partner: those without one have become [`Tok::Other`].
#[derive(Default)]
pub(super) struct Stream {
    pub tokens: Vec<Token>,
    open: Vec<u32>,
    braces: usize,
}

impl Stream {
    /// Past either end lies [`Tok::End`], so `index.wrapping_sub(1)` is safe to ask for.
    pub fn get(&self, index: usize) -> &Token {
        self.tokens.get(index).unwrap_or(&Token::END)
    }

    pub fn kind(&self, index: usize) -> Tok {
        self.get(index).kind
    }

    /// The index after a token, or after the whole group that it opens.
    pub fn skip(&self, index: usize) -> usize {
        let token = self.get(index);
        if token.opens() { token.link as usize + 1 } else { index + 1 }
    }

    /// The index after a word and its template arguments.
    pub fn skip_name(&self, index: usize) -> usize {
        if self.kind(index + 1) == Tok::OpenAngle { self.skip(index + 1) } else { index + 1 }
    }

    /// The tokens from `start` to the end of the group that holds it, with each inner group as its opening bracket.
    pub fn level(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&index| Some(self.skip(index))).take_while(|&index| {
            !matches!(
                self.kind(index),
                Tok::End | Tok::CloseParen | Tok::CloseBrace | Tok::CloseSquare | Tok::CloseAngle
            )
        })
    }

    pub fn arguments(&self, open: usize) -> u8 {
        let token = self.get(open);
        if token.link as usize == open + 1 { 0 } else { token.commas.saturating_add(1).min(Role::ANY_ARGUMENTS) }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Whether the next token would stand among arguments or enumerators.
    pub fn is_in_list(&self) -> bool {
        const LONGEST_HEAD: usize = 8;
        let Some(&open) = self.open.last() else { return false };
        let head = self.tokens[..open as usize].iter().rev().take(LONGEST_HEAD).map(|token| token.kind);
        let mut head = head.take_while(|kind| !matches!(kind, Tok::Semicolon | Tok::OpenBrace | Tok::CloseBrace));
        self.top() != Tok::OpenBrace || head.any(|kind| kind == Tok::Enum)
    }

    fn top(&self) -> Tok {
        self.open.last().map_or(Tok::End, |&index| self.kind(index as usize))
    }

    fn add_commas(&mut self, count: u8) {
        if let Some(&index) = self.open.last() {
            let commas = &mut self.tokens[index as usize].commas;
            *commas = commas.saturating_add(count);
        }
    }

    fn abandon_top(&mut self) {
        let Some(index) = self.open.pop() else { return };
        let token = &mut self.tokens[index as usize];
        self.braces -= usize::from(token.kind == Tok::OpenBrace);
        token.kind = Tok::Other;
        let commas = token.commas;
        self.add_commas(commas);
    }

    fn abandon_angles(&mut self) {
        while self.top() == Tok::OpenAngle {
            self.abandon_top();
        }
    }

    fn close(&mut self, opener: Tok, token: &mut Token) {
        match self.open.last() {
            Some(&index) if self.top() == opener => {
                self.open.pop();
                self.braces -= usize::from(opener == Tok::OpenBrace);
                self.tokens[index as usize].link = self.tokens.len() as u32;
                token.link = index;
            }
            _ => token.kind = Tok::Other,
        }
    }

    #[inline(always)]
    pub fn push_punctuation(&mut self, mut token: Token) {
        match token.kind {
            Tok::OpenParen | Tok::OpenSquare | Tok::OpenAngle => self.open.push(self.tokens.len() as u32),
            Tok::OpenBrace => {
                self.abandon_angles();
                self.braces += 1;
                self.open.push(self.tokens.len() as u32);
            }
            Tok::CloseAngle => self.close(Tok::OpenAngle, &mut token),
            Tok::CloseParen | Tok::CloseSquare => {
                self.abandon_angles();
                self.close(if token.kind == Tok::CloseParen { Tok::OpenParen } else { Tok::OpenSquare }, &mut token);
            }
            Tok::CloseBrace => {
                while self.braces > 0 && self.top() != Tok::OpenBrace {
                    self.abandon_top();
                }
                self.close(Tok::OpenBrace, &mut token);
            }
            Tok::Semicolon => self.abandon_angles(),
            Tok::Comma => self.add_commas(1),
            Tok::Ellipsis => self.add_commas(u8::MAX),
            _ => {}
        }
        self.tokens.push(token);
    }

    pub fn finish(&mut self) {
        while !self.open.is_empty() {
            self.abandon_top();
        }
    }
}
