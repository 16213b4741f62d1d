//! `cmake_parse_arguments` and `separate_arguments`.

use std::borrow::Cow;
use std::rc::Rc;

use smallvec::SmallVec;

use crate::Platform;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse, unknown_argument, wrong_arguments};
use crate::language::names::{self, Name, Names};
use crate::language::policies::Policy;
use crate::limits;
use crate::text::{Value, list, number, shell};

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    One,
    Many,
}

struct Keyword {
    text: Value,
    takes: Takes,
    variable: Name,
}

/// What one `cmake_parse_arguments` declares, which is seldom other than when it last ran.
pub struct Signature {
    /// The prefix, and the three lists of keywords.
    declared: [Value; 4],
    keywords: Vec<Keyword>,
    /// The [`Self::shape`] of every keyword, which rules out most words at once.
    shapes: u128,
    unparsed: Name,
    without_values: Name,
}

impl Signature {
    fn new(declared: &[Value; 4], names: &mut Names) -> Self {
        let mut variable = |suffix: &[u8]| names.joined(&[&declared[0], b"_", suffix]);
        let mut keywords = Vec::new();
        for (texts, takes) in declared[1..].iter().zip([Takes::Nothing, Takes::One, Takes::Many]) {
            for text in list::split(texts).into_iter().take_while(|_| !limits::is_exhausted()) {
                limits::spend((declared[0].len() + 100) as u64);
                keywords.push(Keyword { variable: variable(&text), text, takes });
            }
        }
        limits::hold(size_of_val(&*keywords));
        Self {
            declared: declared.clone(),
            shapes: keywords.iter().fold(0, |shapes, keyword| shapes | Self::shape(&keyword.text)),
            keywords,
            unparsed: variable(b"UNPARSED_ARGUMENTS"),
            without_values: variable(b"KEYWORDS_MISSING_VALUES"),
        }
    }

    #[inline]
    fn shape(word: &Value) -> u128 {
        1 << (word.len() % 64) | 1 << (64 + word.get(1).map_or(0, |byte| byte % 64))
    }

    #[inline]
    fn find(&self, word: &Value) -> Option<usize> {
        let is_possible = self.shapes >> (word.len() % 64) & 1 != 0 && Self::shape(word) & !self.shapes == 0;
        is_possible.then(|| self.keywords.iter().position(|keyword| keyword.text == *word))?
    }
}

impl Drop for Signature {
    fn drop(&mut self) {
        limits::release(size_of_val(&*self.keywords));
    }
}

pub fn cmake_parse_arguments(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let is_whole = arguments.first().is_some_and(|mode| *mode == "PARSE_ARGV");
    let rest = arguments.get(if is_whole { 2 } else { 0 }..).and_then(<[_]>::split_first_chunk);
    let (declared, rest) = rest.filter(|(_, rest)| !is_whole || rest.is_empty()).ok_or_else(wrong_arguments)?;
    let given: Cow<[Value]> = if is_whole {
        own_arguments(this, &arguments[1])?.into()
    } else if rest.iter().all(|argument| !argument.is_empty() && list::is_single(argument)) {
        rest.into()
    } else {
        rest.iter().flat_map(list::split).collect()
    };
    let signature = match this.signatures.get(&this.site.place) {
        Some(signature) if signature.declared == *declared => signature.clone(),
        _ => {
            let signature = Rc::new(Signature::new(declared, &mut this.names));
            this.signatures.insert(this.site.place, signature.clone());
            signature
        }
    };
    let keywords = &signature.keywords;
    limits::spend((keywords.len() * (given.len() + 100)) as u64);
    this.check_limits()?;

    // Each use of a keyword, with the values that it takes.
    let mut uses = SmallVec::<[(usize, &[Value]); 16]>::new();
    let (mut unparsed, mut without_values) = (SmallVec::<[&[Value]; 4]>::new(), Vec::new());
    let mut end = given.len();
    for (at, word) in given.iter().enumerate().rev() {
        let Some(index) = signature.find(word) else { continue };
        let following = &given[at + 1..std::mem::replace(&mut end, at)];
        let (taken, left) = following.split_at(match keywords[index].takes {
            Takes::Nothing => 0,
            Takes::One => following.len().min(1),
            Takes::Many => following.len(),
        });
        uses.push((index, taken));
        unparsed.extend((!left.is_empty()).then_some(left));
        if taken.is_empty() && keywords[index].takes != Takes::Nothing {
            without_values.push(keywords[index].text.clone());
        }
    }
    unparsed.push(&given[..end]);
    without_values.sort_by(|a, b| (**a).cmp(b));
    without_values.dedup();

    let join = |values: &[Value]| {
        (!values.is_empty()).then(|| if is_whole { list::escaped(values) } else { Value::list(values) })
    };
    let join_all = |latest_first: &[&[Value]]| match latest_first {
        [] => None,
        [only] => join(only),
        several => join(&several.iter().rev().copied().flatten().cloned().collect::<Vec<_>>()),
    };
    let keeps_empty = is_whole && this.is_new(Policy::EMPTY_SINGLE_VALUE_IS_DEFINED);
    // A keyword declared twice is filled under its first declaration, so of each kind that one is stored last.
    let mut first = 0;
    for kind in keywords.chunk_by(|a, b| a.takes == b.takes) {
        for (index, keyword) in kind.iter().enumerate().rev() {
            let mut own = uses.iter().filter(|used| used.0 == first + index).map(|used| used.1).peekable();
            let value = match (keyword.takes, own.peek().is_some()) {
                (Takes::Nothing, is_used) => Some(Value::truth(is_used)),
                (_, false) => None,
                (Takes::One, _) => {
                    Some(own.flatten().next().cloned().unwrap_or_default()).filter(|it| keeps_empty || !it.is_empty())
                }
                (Takes::Many, _) => join_all(&own.collect::<SmallVec<[_; 2]>>()),
            };
            this.provide_keyword(keyword.variable, value);
        }
        first += kind.len();
    }
    this.provide_keyword(signature.unparsed, join_all(&unparsed));
    this.provide_keyword(signature.without_values, join(&without_values));
    Ok(())
}

/// The running function's arguments, from the position `first`.
fn own_arguments(this: &mut Evaluator, first: &Value) -> Flow<Vec<Value>> {
    let first = number::integer(first).ok_or_else(|| misuse("PARSE_ARGV needs the index to start from"))?;
    let count = this.lookup(names::ARGC).and_then(|count| number::integer(&count));
    let argument = |position: i64| {
        let name = this.names.joined(&[b"ARGV", itoa::Buffer::new().format(position).as_bytes()]);
        this.lookup(name).ok_or_else(|| misuse(format!("ARGV{position} is not set")))
    };
    (first..count.ok_or_else(|| misuse("PARSE_ARGV works only in a function"))?).map(argument).collect()
}

pub fn separate_arguments(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (variable, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let Some((mode, rest)) = rest.split_first() else {
        if let Some(value) = this.get_named(variable) {
            this.set(variable, list::replace(&value, b" ", &";".into()));
        }
        return Ok(());
    };
    let has = |switch: &str| rest.iter().any(|word| *word == switch);
    if has("SEPARATE_ARGS") && !has("PROGRAM") {
        return Err(misuse("SEPARATE_ARGS needs PROGRAM"));
    }
    let line = match rest.iter().filter(|word| **word != "PROGRAM" && **word != "SEPARATE_ARGS").collect::<Vec<_>>()[..]
    {
        [] => Value::default(),
        [line] => line.clone(),
        _ => return Err(wrong_arguments()),
    };
    let words = match &**mode {
        b"WINDOWS_COMMAND" => shell::windows_words(&line),
        b"NATIVE_COMMAND" if this.settings.platform == Platform::Windows => shell::windows_words(&line),
        b"UNIX_COMMAND" | b"NATIVE_COMMAND" => shell::unix_words(&line),
        _ => return Err(unknown_argument(mode)),
    };
    this.set(variable, list::escaped(&words));
    Ok(())
}
