//! CMake's regular expressions, translated for an engine whose time is linear in the text.
//!
//! The dialect has `^ $ . [] * + ? | ()` and nothing else: braces are ordinary, and `\d` is the letter.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use regex_automata::nfa::thompson::{self, backtrack, pikevm};
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Anchored, Input};
use regex_syntax::hir::{self, Hir};
use rustc_hash::FxHashMap;

use super::{Builder, Value};
use crate::limits;

/// CMake's own limit on groups.
const GROUPS: usize = 32;
/// CMake compiles a pattern into at most this many bytes.
const PATTERN_BYTES: usize = 65_535;

pub struct Regex {
    /// Most patterns are used a few times on short text, so engines that are quick to build win over a DFA.
    short: backtrack::BoundedBacktracker,
    long: pikevm::PikeVM,
    scratch: RefCell<(backtrack::Cache, Option<pikevm::Cache>)>,
    /// Text that every match holds, which rules most subjects out at once.
    required: Vec<u8>,
    anchored: bool,
}

/// The range of the match and of each group.
#[derive(Clone)]
pub struct Groups(smallvec::SmallVec<[Option<NonMaxUsize>; 8]>);

impl Groups {
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        Some((*self.0.get(2 * group)?)?.get()..(*self.0.get(2 * group + 1)?)?.get())
    }

    pub fn whole(&self) -> Range<usize> {
        self.get(0).unwrap_or_default()
    }

    pub fn count(&self) -> usize {
        self.0.len() / 2
    }
}

#[derive(Default)]
pub struct Regexes {
    compiled: FxHashMap<Box<[u8]>, Rc<Regex>>,
}

impl Regexes {
    pub fn get(&mut self, pattern: &[u8]) -> Result<Rc<Regex>, String> {
        if let Some(regex) = self.compiled.get(pattern) {
            return Ok(regex.clone());
        }
        let invalid = || format!("the regular expression \"{}\" does not compile", String::from_utf8_lossy(pattern));
        let regex = Rc::new(Regex::new(pattern).ok_or_else(invalid)?);
        if self.compiled.len() >= 4096 {
            self.compiled.clear();
        }
        self.compiled.insert(pattern.into(), regex.clone());
        Ok(regex)
    }
}

impl Regex {
    fn new(pattern: &[u8]) -> Option<Self> {
        limits::spend(20_000 + pattern.len() as u64 * 500);
        let mut parser = Parser { rest: pattern, groups: 0 };
        let hir =
            (pattern.len() <= PATTERN_BYTES).then(|| parser.alternatives())?.filter(|_| parser.rest.is_empty())?;
        let nfa = thompson::Compiler::new().configure(thompson::Config::new().utf8(false)).build_from_hir(&hir).ok()?;
        limits::hold(nfa.memory_usage().saturating_sub(16 << 10));
        let short = backtrack::BoundedBacktracker::new_from_nfa(nfa.clone()).ok()?;
        Some(Self {
            scratch: RefCell::new((short.create_cache(), None)),
            short,
            long: pikevm::PikeVM::new_from_nfa(nfa).ok()?,
            required: required_text(&hir).to_vec(),
            anchored: hir.properties().look_set_prefix().contains(hir::Look::Start),
        })
    }

    pub fn find(&self, text: &[u8]) -> Option<Groups> {
        self.find_from(text, 0)
    }

    fn find_from(&self, text: &[u8], start: usize) -> Option<Groups> {
        let rest = text.get(start..)?;
        let Some(required_at) = super::find(rest, &self.required) else {
            limits::spend(rest.len() as u64 / 8);
            return None;
        };
        let input = Input::new(text).range(start..).anchored(if self.anchored { Anchored::Yes } else { Anchored::No });
        let nfa = self.long.get_nfa();
        let mut slots = smallvec::smallvec![None; nfa.group_info().slot_len()];
        let (short, long) = &mut *self.scratch.borrow_mut();
        let states = nfa.states().len() as u64;
        let found = if rest.len() <= self.short.max_haystack_len().min(4096) {
            self.short.try_search_slots(short, &input, &mut slots).ok()?
        } else if (rest.len() as u64).saturating_mul(states) > limits::WORK / 10 {
            limits::spend(limits::WORK);
            None
        } else {
            self.long.search_slots(long.get_or_insert_with(|| self.long.create_cache()), &input, &mut slots)
        };
        let groups = found.map(|_| Groups(slots));
        let scanned = groups.as_ref().map_or(rest.len(), |groups| groups.whole().end - start).max(required_at);
        limits::spend(100 + scanned as u64 * (4 + states));
        groups
    }

    /// Each match from left to right. With `reanchor`, the old behaviour, `^` matches again where the last match ended.
    pub fn find_all(&self, text: &[u8], reanchor: bool) -> Vec<Groups> {
        let (mut found, mut start) = (Vec::new(), 0);
        while start <= text.len() && !limits::is_exhausted() {
            let shift = found.last().filter(|_| reanchor).map_or(0, |last: &Groups| last.whole().end);
            let Some(mut groups) = self.find_from(&text[shift..], start - shift) else { break };
            groups.0.iter_mut().for_each(|slot| *slot = slot.and_then(|at| NonMaxUsize::new(at.get() + shift)));
            let whole = groups.whole();
            start = whole.end + usize::from(whole.is_empty());
            found.push(groups);
            if found.len() > limits::ELEMENTS {
                limits::overflow();
            }
        }
        found
    }
}

/// `text` with each match replaced by `replacement`, in which `\0` to `\9` stand for groups.
pub fn substitute(text: &Value, matches: &[Groups], replacement: &[u8]) -> Result<Value, String> {
    let mut pieces = Vec::new();
    let mut rest = replacement;
    while let Some(slash) = memchr::memchr(b'\\', rest) {
        pieces.push(Ok(&rest[..slash]));
        pieces.push(match rest.get(slash + 1) {
            Some(digit @ b'0'..=b'9') => Err(usize::from(digit - b'0')),
            Some(b'n') => Ok(b"\n"),
            Some(b'\\') => Ok(b"\\"),
            _ => return Err("the replacement has a backslash that is not `\\0` to `\\9`, `\\n` or `\\\\`".into()),
        });
        rest = &rest[slash + 2..];
    }
    pieces.push(Ok(rest));
    if matches.is_empty() {
        return Ok(text.clone());
    }
    let (mut out, mut copied) = (Builder::default(), 0);
    out.mark(text.slice(0..text.len().min(1)).origin());
    for groups in matches.iter().take_while(|_| !limits::is_exhausted()) {
        limits::spend(pieces.len() as u64 * 8);
        out.push(&text.slice(copied..groups.whole().start));
        copied = groups.whole().end;
        for piece in &pieces {
            match *piece {
                Ok(literal) => out.push_bytes(literal),
                Err(group) if group >= groups.count() => return Err(format!("the expression has no group {group}")),
                Err(group) => out.push(&text.slice(groups.get(group).unwrap_or_default())),
            }
        }
    }
    out.push(&text.starting_at(copied));
    Ok(out.finish())
}

fn required_text(hir: &Hir) -> &[u8] {
    match hir.kind() {
        hir::HirKind::Literal(literal) => &literal.0,
        hir::HirKind::Capture(capture) => required_text(&capture.sub),
        hir::HirKind::Concat(parts) => {
            parts.iter().map(required_text).max_by_key(|text| text.len()).unwrap_or_default()
        }
        _ => &[],
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    groups: usize,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.next().is_some()
    }

    fn alternatives(&mut self) -> Option<Hir> {
        let mut branches = Vec::new();
        loop {
            let mut pieces = Vec::new();
            while !matches!(self.rest.first(), None | Some(b'|' | b')')) {
                pieces.push(self.piece()?);
            }
            branches.push(Hir::concat(pieces));
            if !self.eat(b'|') {
                return Some(Hir::alternation(branches));
            }
        }
    }

    fn piece(&mut self) -> Option<Hir> {
        let atom = self.atom()?;
        let (min, max) = match self.rest.first() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => return Some(atom),
        };
        self.next();
        // CMake refuses to repeat what can be empty.
        (max.is_some() || atom.properties().minimum_len() != Some(0))
            .then(|| Hir::repetition(hir::Repetition { min, max, greedy: true, sub: Box::new(atom) }))
    }

    fn atom(&mut self) -> Option<Hir> {
        Some(match self.next()? {
            b'^' => Hir::look(hir::Look::Start),
            b'$' => Hir::look(hir::Look::End),
            b'.' => Hir::dot(hir::Dot::AnyByte),
            b'[' => self.class()?,
            b'(' => {
                self.groups += 1;
                let index = u32::try_from(self.groups).ok().filter(|_| self.groups < GROUPS)?;
                let sub = Box::new(self.alternatives()?);
                self.eat(b')').then(|| Hir::capture(hir::Capture { index, name: None, sub }))?
            }
            b'*' | b'+' | b'?' => return None,
            b'\\' => Hir::literal([self.next()?]),
            byte => Hir::literal([byte]),
        })
    }

    fn class(&mut self) -> Option<Hir> {
        let negated = self.eat(b'^');
        let mut previous = self.next()?;
        let mut ranges = vec![hir::ClassBytesRange::new(previous, previous)];
        while !self.eat(b']') {
            let first = if self.rest.get(1) != Some(&b']') && self.eat(b'-') { Some(previous) } else { None };
            previous = self.next().filter(|&last| first <= Some(last))?;
            ranges.push(hir::ClassBytesRange::new(first.unwrap_or(previous), previous));
        }
        let mut class = hir::ClassBytes::new(ranges);
        if negated {
            class.negate();
        }
        Some(Hir::class(hir::Class::Bytes(class)))
    }
}
