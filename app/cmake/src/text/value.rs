//! Strings that remember where each of their parts was written.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::{Deref, Range};
use std::rc::Rc;

use smallvec::SmallVec;

use crate::limits;

/// The argument that a piece of text came from, as an index into the table of places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin(pub u32);

impl Origin {
    /// Text from a setting or the host, or text that was computed.
    pub const NONE: Self = Self(0);
}

/// The origin of the text from `offset` to the next mark.
#[derive(Clone, Copy, PartialEq)]
struct Mark {
    offset: u32,
    origin: Origin,
}

/// A value under construction. It counts against the memory limit, and stops growing at the limit for one value.
#[derive(Default)]
pub struct Builder {
    bytes: SmallVec<[u8; 40]>,
    marks: SmallVec<[Mark; 2]>,
    /// The interned name that the whole text spells, once known. Zero until then.
    name: Cell<u32>,
    held: u32,
    /// Whether the whole text is free of backslashes and square brackets, once known.
    is_plain: Cell<Option<bool>>,
}

/// A slice of shared text. Cloning and slicing copy nothing, so list elements and arguments are cheap.
#[derive(Clone)]
pub struct Value {
    buffer: Rc<Builder>,
    /// The length, then the start, then [`ONE_ELEMENT`]. As two words, a value is passed in registers.
    bounds: u64,
}

/// The text is known to hold no `;`.
const ONE_ELEMENT: u64 = 1 << 63;

thread_local! {
    static EMPTY: Value = Builder::default().finish();
    static WORDS: Value = Value::word(b"-10FALSETRUE", Origin::NONE);
}

impl Builder {
    pub fn with_capacity(bytes: usize) -> Self {
        let mut builder = Self::default();
        builder.bytes.reserve_exact(bytes.min(limits::VALUE_BYTES));
        builder
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Text that follows belongs to `origin`.
    #[inline]
    pub fn mark(&mut self, origin: Origin) {
        self.mark_at(self.bytes.len() as u32, origin);
    }

    #[inline]
    fn mark_at(&mut self, offset: u32, origin: Origin) {
        match self.marks.last_mut() {
            Some(last) if last.offset >= offset => last.origin = origin,
            Some(last) if last.origin == origin => {}
            None if origin == Origin::NONE => {}
            _ => self.marks.push(Mark { offset, origin }),
        }
    }

    /// Adds text that shares the origin of what precedes it.
    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        if self.bytes.len() + bytes.len() > limits::VALUE_BYTES {
            return limits::overflow();
        }
        self.bytes.extend_from_slice(bytes);
    }

    pub fn push(&mut self, value: &Value) {
        self.push_or(value, Origin::NONE);
    }

    /// Adds a value with its origins, and `fallback` where it has none.
    pub fn push_or(&mut self, value: &Value, fallback: Origin) {
        if value.is_empty() {
            return;
        }
        let base = self.bytes.len() as u32;
        self.push_bytes(value);
        if self.bytes.len() as u32 == base {
            return;
        }
        let or_fallback = |origin| if origin == Origin::NONE { fallback } else { origin };
        let marks = &value.buffer.marks[..];
        let inside = marks.partition_point(|mark| mark.offset <= value.start());
        self.mark_at(base, or_fallback(inside.checked_sub(1).map_or(Origin::NONE, |index| marks[index].origin)));
        let rest = &marks[inside..];
        if rest.first().is_some_and(|next| next.offset < value.end()) {
            let moved =
                |mark: &Mark| Mark { offset: mark.offset - value.start() + base, origin: or_fallback(mark.origin) };
            self.marks.extend(rest[..rest.partition_point(|mark| mark.offset < value.end())].iter().map(moved));
        }
    }

    /// Adds values with `separator` between them. Neighbours in one list are copied at once.
    fn extend<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>, separator: &[u8]) {
        let mut values = values.into_iter().peekable();
        while let Some(first) = values.next() {
            let mut last = first;
            while let Some(next) = values.next_if(|next| last.is_followed_by(separator, next)) {
                last = next;
            }
            if std::ptr::eq(first, last) {
                self.push(first)
            } else {
                self.push(&first.through(last))
            }
            if values.peek().is_some() {
                self.push_bytes(separator);
            }
        }
    }

    /// `value` between two pieces of text, which share its origin.
    pub fn around(before: &[u8], value: &Value, after: &[u8]) -> Value {
        let mut builder = Self::with_capacity(before.len() + value.len() + after.len());
        builder.mark(value.origin());
        builder.push_bytes(before);
        builder.push(value);
        builder.push_bytes(after);
        builder.finish()
    }

    fn account(&mut self) {
        let size = size_of::<Self>() + self.bytes.len() + self.marks.len() * size_of::<Mark>();
        let grown = size - self.held as usize;
        limits::hold(grown);
        limits::spend(grown as u64 / 4);
        self.held = size as u32;
    }

    pub fn finish(mut self) -> Value {
        // A command that makes many long values checks the limits only at its end, by when they would have filled the memory.
        if self.bytes.len() > 256 && limits::is_exhausted() {
            self = Self::default();
        }
        self.account();
        Value { bounds: self.bytes.len() as u64, buffer: Rc::new(self) }
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        limits::release(self.held as usize);
    }
}

impl Value {
    /// Makes the thread's constants, so that they do not count against its first evaluation alone.
    pub fn prepare_thread() {
        drop((Self::default(), Self::flag(true)));
    }

    pub fn new(bytes: &[u8], origin: Origin) -> Self {
        let mut builder = Builder::with_capacity(bytes.len());
        builder.mark(origin);
        builder.push_bytes(bytes);
        builder.finish()
    }

    /// Like [`Self::new`], for text that will be passed as an argument again and again.
    pub fn word(bytes: &[u8], origin: Origin) -> Self {
        let value = Self::new(bytes, origin);
        if bytes.contains(&b';') { value } else { value.element(0..value.len()) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.bounds as u32 as usize
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    fn start(&self) -> u32 {
        ((self.bounds & !ONE_ELEMENT) >> 32) as u32
    }

    #[inline]
    fn end(&self) -> u32 {
        self.start() + self.len() as u32
    }

    /// From its own start to the end of a later slice of the same text.
    #[inline]
    fn through(&self, last: &Self) -> Self {
        let bounds = u64::from(self.start()) << 32 | u64::from(last.end() - self.start());
        Self { buffer: self.buffer.clone(), bounds }
    }

    pub fn join<'a>(values: impl IntoIterator<Item = &'a Self, IntoIter: Clone>, separator: &[u8]) -> Self {
        let mut values = values.into_iter().peekable();
        let Some(first) = values.next() else { return Self::default() };
        // Elements that were split from one list and are still in order are a slice of it.
        let mut last = first;
        while let Some(next) = values.next_if(|next| last.is_followed_by(separator, next)) {
            last = next;
        }
        let run = if std::ptr::eq(first, last) { first.clone() } else { first.through(last) };
        if values.peek().is_none() {
            return run;
        }
        let rest: usize = values.clone().map(|value| separator.len() + value.len()).sum();
        let mut builder = Builder::with_capacity(run.len() + rest);
        builder.extend(std::iter::once(&run).chain(values.map(|value| value as &Self)), separator);
        builder.finish()
    }

    #[inline]
    fn is_followed_by(&self, separator: &[u8], next: &Self) -> bool {
        Rc::ptr_eq(&self.buffer, &next.buffer)
            && next.start() == self.end() + 1
            && matches!(separator, [byte] if *byte == self.buffer.bytes[self.end() as usize])
    }

    /// The list of these elements.
    #[inline]
    pub fn list<'a>(values: impl IntoIterator<Item = &'a Self, IntoIter: Clone>) -> Self {
        Self::join(values, b";")
    }

    pub fn number(number: impl itoa::Integer) -> Self {
        itoa::Buffer::new().format(number).into()
    }

    pub fn flag(on: bool) -> Self {
        WORDS.with(|words| words.slice(if on { 1..2 } else { 2..3 }))
    }

    /// `TRUE` or `FALSE`.
    pub fn truth(holds: bool) -> Self {
        WORDS.with(|words| words.slice(if holds { 8..12 } else { 3..8 }))
    }

    /// A position, or -1 for none.
    pub fn position(found: Option<usize>) -> Self {
        found.map_or_else(|| WORDS.with(|words| words.slice(0..2)), Self::number)
    }

    pub fn text(&self) -> Cow<'_, str> {
        std::str::from_utf8(self).map_or_else(|_| String::from_utf8_lossy(self), Cow::Borrowed)
    }

    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Self {
        debug_assert!(range.start <= range.end && range.end <= self.len());
        let start = (self.bounds >> 32) + range.start as u64;
        Self { buffer: self.buffer.clone(), bounds: start << 32 | (range.end - range.start) as u64 }
    }

    /// A slice that holds no `;`, and need never be searched for one.
    #[inline]
    pub(super) fn element(&self, range: Range<usize>) -> Self {
        let mut element = self.slice(range);
        element.bounds |= ONE_ELEMENT;
        element
    }

    #[inline]
    pub fn is_known_element(&self) -> bool {
        self.bounds & ONE_ELEMENT != 0
    }

    /// Whether every `;` is a separator, so that elements can be found without walking them.
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        let search = || memchr::memchr3(b'\\', b'[', b']', self).is_none();
        match self.buffer.is_plain.get() {
            Some(true) => true,
            _ if !self.is_whole() => search(),
            Some(false) => false,
            None => {
                let is_plain = search();
                self.buffer.is_plain.set(Some(is_plain));
                is_plain
            }
        }
    }

    /// For a value that is kept to the end, so that it does not keep the long list that it was cut from.
    pub fn detached(&self) -> Self {
        if self.buffer.len() < 2 * self.len() + 1024 { self.clone() } else { self.mapped(|_| {}) }
    }

    pub fn starting_at(&self, start: usize) -> Self {
        self.slice(start..self.len())
    }

    /// The origin of the last part, which for `lib${name}` is where the name was written.
    pub fn origin(&self) -> Origin {
        let marks = &self.buffer.marks;
        let count = marks.partition_point(|mark| mark.offset < self.end());
        count.checked_sub(1).filter(|_| !self.is_empty()).map_or(Origin::NONE, |index| marks[index].origin)
    }

    /// Whether it was put together from text written in several places.
    pub fn is_computed(&self) -> bool {
        self.buffer.marks.iter().any(|mark| self.start() < mark.offset && mark.offset < self.end())
    }

    /// Whether the two have the same text from the same origins.
    pub fn is_identical(&self, other: &Self) -> bool {
        self.is_same_slice(other) || self == other && self.marks().eq(other.marks())
    }

    #[inline]
    fn is_same_slice(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.buffer, &other.buffer) && self.bounds == other.bounds
    }

    /// From its own start, where there always is one.
    fn marks(&self) -> impl Iterator<Item = Mark> {
        let (before, rest) =
            self.buffer.marks.split_at(self.buffer.marks.partition_point(|it| it.offset <= self.start()));
        let first = Mark { offset: 0, origin: before.last().map_or(Origin::NONE, |mark| mark.origin) };
        let inside = rest.iter().take_while(|mark| mark.offset < self.end());
        std::iter::once(first).chain(inside.map(|mark| Mark { offset: mark.offset - self.start(), ..*mark }))
    }

    /// The same origins over text that `change` alters in place.
    pub fn mapped(&self, change: impl FnOnce(&mut [u8])) -> Self {
        let mut builder = Builder::with_capacity(self.len());
        builder.push(self);
        change(&mut builder.bytes);
        builder.finish()
    }

    /// Appends each of `more`, after `separator` unless this is still empty. It copies only if the text is shared.
    pub fn append(&mut self, more: &[Self], separator: &[u8]) {
        let whole = self.is_whole();
        let extend = |builder: &mut Builder| {
            if builder.len() > 0 && !more.is_empty() {
                builder.push_bytes(separator);
            }
            builder.extend(more, separator);
        };
        if let Some(builder) = Rc::get_mut(&mut self.buffer).filter(|_| whole) {
            extend(builder);
            (builder.name, builder.is_plain) = Default::default();
            builder.account();
            self.bounds = builder.len() as u64;
        } else if self.is_empty() {
            *self = Self::join(more, separator);
        } else {
            let added: usize = more.iter().map(|value| separator.len() + value.len()).sum();
            let mut builder = Builder::with_capacity(self.len() + added);
            builder.push(self);
            extend(&mut builder);
            *self = builder.finish();
        }
    }

    /// Where to remember the interned name that this spells. A slice has no such place.
    #[inline]
    pub fn name_cell(&self) -> Option<&Cell<u32>> {
        self.is_whole().then_some(&self.buffer.name)
    }

    #[inline]
    fn is_whole(&self) -> bool {
        self.len() == self.buffer.bytes.len()
    }
}

impl Default for Value {
    fn default() -> Self {
        EMPTY.with(Self::clone)
    }
}

impl Deref for Value {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        let start = self.start() as usize;
        &self.buffer.bytes[start..start + self.len()]
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && (self.is_same_slice(other) || **self == **other)
    }
}

impl Eq for Value {}

impl std::hash::Hash for Value {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl std::borrow::Borrow<[u8]> for Value {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl PartialEq<&str> for Value {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.len() == other.len() && &**self == other.as_bytes()
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text())
    }
}

impl From<&[u8]> for Value {
    fn from(bytes: &[u8]) -> Self {
        Self::new(bytes, Origin::NONE)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_bytes().into()
    }
}
