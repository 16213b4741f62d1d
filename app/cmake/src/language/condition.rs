//! The conditions of `if` and `while`.
//!
//! CMake has no grammar for them. It sweeps over the arguments once for each class of operator, replacing what it
//! recognises with a truth value, so `AND` and `OR` share one precedence and nothing short-circuits.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::names::{self, Name};
use super::policies::Policy;
use super::program::Argument;
use super::template::Template;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, limit, misuse};
use crate::text::regex::Groups;
use crate::text::{Origin, Value, list, number, path};
use crate::{limits, truth};

#[derive(Clone)]
enum Term {
    Word {
        text: Value,
        /// No quotes make it plain text, so it may name a variable.
        is_bare: bool,
        /// The operator that it spells, or else some other name.
        keyword: Name,
        origin: Origin,
    },
    Known(bool),
}

impl Term {
    #[inline]
    fn keyword(&self) -> Name {
        match self {
            Self::Word { keyword, .. } => *keyword,
            Self::Known(_) => names::EMPTY,
        }
    }

    #[inline]
    fn is_operand(&self) -> bool {
        !(names::OPEN..=names::OR).contains(&self.keyword())
    }

    fn text(&self) -> Value {
        match self {
            Self::Word { text, .. } => text.clone(),
            Self::Known(truth) => Value::flag(*truth),
        }
    }
}

type Terms = SmallVec<[Term; 8]>;

fn is_unary(name: Name) -> bool {
    (names::EXISTS..=names::DEFINED).contains(&name)
}

fn is_binary(name: Name) -> bool {
    (names::MATCHES..=names::PATH_EQUAL).contains(&name)
}

impl Evaluator {
    pub(super) fn condition(&mut self, arguments: &[Argument]) -> Flow<bool> {
        let (mut terms, quotes_count) = (Terms::new(), self.is_new(Policy::QUOTED_IS_LITERAL));
        for argument in arguments {
            let (value, origin) = (self.expand(argument)?, argument.origin);
            let (is_bare, is_literal) =
                (!argument.quoted || !quotes_count, matches!(argument.template, Template::Literal(_)));
            let mut push = |text: Value| {
                let keyword = match text.first() {
                    _ if is_bare && is_literal => self.names.of(&text),
                    Some(b'A'..=b'V' | b'(' | b')') if is_bare => self.names.existing(&text).unwrap_or(names::EMPTY),
                    _ => names::EMPTY,
                };
                // Unlike `push`, this builds the term where it belongs, which is a tenth of a condition's time.
                terms.extend(std::iter::once_with(|| Term::Word { text, is_bare, keyword, origin }));
            };
            if argument.single {
                push(value);
            } else {
                list::for_each(&value, |element| {
                    if !element.is_empty() {
                        push(element);
                    }
                });
            }
            if terms.len() > limits::ELEMENTS / 100 {
                return Err(limit(format!(
                    "a condition has more than the limit of {} arguments",
                    limits::ELEMENTS / 100
                )));
            }
        }
        // Nearly every condition is one test, perhaps negated, and needs no sweeps.
        let negated = terms.len() > 1 && terms[0].keyword() == names::NOT;
        let holds = match &terms[usize::from(negated)..] {
            [only] if only.is_operand() => self.truth(only),
            [operator, operand] if is_unary(operator.keyword()) && operand.is_operand() => {
                self.test(operator.keyword(), operand)?
            }
            [a, operator, b]
                if (names::MATCHES..=names::IN_LIST).contains(&operator.keyword())
                    && a.is_operand()
                    && b.is_operand() =>
            {
                self.compare(a, operator.keyword(), b)?
            }
            _ => return self.reduce(&mut terms, 0),
        };
        Ok(holds != negated)
    }

    fn reduce(&mut self, terms: &mut Terms, depth: usize) -> Flow<bool> {
        if depth > limits::NESTING {
            return Err(limit(format!("parentheses are nested past the limit of {}", limits::NESTING)));
        }
        while let Some(open) = terms.iter().position(|term| term.keyword() == names::OPEN) {
            let mut level = 0;
            let close = terms[open..].iter().position(|term| {
                level += i32::from(term.keyword() == names::OPEN) - i32::from(term.keyword() == names::CLOSE);
                level == 0
            });
            let close = open + close.ok_or_else(|| misuse("the condition has a parenthesis that is never closed"))?;
            limits::spend(terms.len() as u64 * limits::ELEMENT_WORK);
            let mut inner = terms.drain(open + 1..=close).take(close - open - 1).collect();
            terms[open] = Term::Known(self.reduce(&mut inner, depth + 1)?);
        }
        self.sweep(terms, |this, terms| match terms {
            [operator, operand, ..] if is_unary(operator.keyword()) => {
                Ok(Some((this.test(operator.keyword(), operand)?, 2)))
            }
            _ => Ok(None),
        })?;
        self.sweep(terms, |this, terms| match terms {
            // What is left of `if(${empty} MATCHES x)`.
            [operator, _, ..] if operator.keyword() == names::MATCHES => Ok(Some((false, 2))),
            [_, operator, ..] if operator.keyword() == names::PATH_EQUAL && !this.is_new(Policy::PATH_EQUAL) => {
                Ok(None)
            }
            [a, operator, b, ..] if is_binary(operator.keyword()) => {
                Ok(Some((this.compare(a, operator.keyword(), b)?, 3)))
            }
            _ => Ok(None),
        })?;
        self.sweep(terms, |this, terms| match terms {
            [not, operand, ..] if not.keyword() == names::NOT => Ok(Some((!this.truth(operand), 2))),
            _ => Ok(None),
        })?;
        self.sweep(terms, |this, terms| match terms {
            [a, and, b, ..] if and.keyword() == names::AND => Ok(Some((this.truth(a) & this.truth(b), 3))),
            [a, or, b, ..] if or.keyword() == names::OR => Ok(Some((this.truth(a) | this.truth(b), 3))),
            _ => Ok(None),
        })?;
        match &terms[..] {
            [] => Ok(false),
            [only] => Ok(self.truth(only)),
            _ => {
                let left = Value::join(&terms.iter().map(Term::text).collect::<Vec<_>>(), b"\" \"");
                Err(misuse(format!("the condition does not come to one value, but to \"{left}\"")))
            }
        }
    }

    /// Replaces, from left to right and until nothing changes, each run of terms that `step` gives a truth value.
    #[inline]
    fn sweep(&mut self, terms: &mut Terms, step: impl Fn(&mut Self, &[Term]) -> Flow<Option<(bool, usize)>>) -> Flow {
        let mut before = usize::MAX;
        while terms.len() > 1 && terms.len() < before {
            before = terms.len();
            limits::spend(before as u64 * 4);
            let (mut from, mut to) = (0, 0);
            while from < before {
                let reduced = step(self, &terms[from..])?;
                terms.swap(to, from);
                if let Some((truth, _)) = reduced {
                    terms[to] = Term::Known(truth);
                }
                (from, to) = (from + reduced.map_or(1, |(_, used)| used), to + 1);
            }
            terms.truncate(to);
        }
        Ok(())
    }

    #[inline]
    fn truth(&mut self, term: &Term) -> bool {
        let (text, is_bare, origin) = match term {
            Term::Known(truth) => return *truth,
            Term::Word { text, is_bare, origin, .. } => (text, is_bare, origin),
        };
        if self.is_new(Policy::CONDITIONS_KNOW_CONSTANTS) || *text == "0" || *text == "1" {
            if truth::is_on(text) || truth::is_off(text) {
                return truth::is_on(text);
            }
            if let Some((number, true)) = number::leading_float(text) {
                return number != 0.0;
            }
        }
        let name = is_bare.then(|| self.names.of(text));
        name.and_then(|name| self.observe(name, *origin, true)).is_some_and(|value| !truth::is_off(&value))
    }

    /// The value of the variable that an operand names, or else the operand itself.
    fn operand(&mut self, term: &Term) -> Value {
        let Term::Word { text, is_bare: true, origin, .. } = term else { return term.text() };
        // Most operands are plain words, so only those that are variables count as reads.
        let name = if text.starts_with(b"ARGV") { Some(self.names.of(text)) } else { self.names.existing(text) };
        let name = name.filter(|&name| self.slot(name).may_have_value());
        name.and_then(|name| self.observe(name, *origin, true)).unwrap_or_else(|| text.clone())
    }

    fn test(&mut self, operator: Name, operand: &Term) -> Flow<bool> {
        let text = operand.text();
        let file = || path::absolute(crate::BUILD_ROOT, &text.text());
        Ok(match operator {
            names::TARGET => self.find_target(&text).is_some(),
            names::DEFINED => {
                let inside = |table: &[u8]| text.strip_prefix(table)?.strip_suffix(b"}").map(Value::from);
                if let Some(name) = inside(b"ENV{") {
                    self.environment_variable(&name).is_some()
                } else if let Some(name) = inside(b"CACHE{") {
                    self.names.find(&name).and_then(|name| self.cache_value(name)).is_some()
                } else {
                    let name = self.names.of(&text);
                    self.note_optional(name);
                    self.lookup(name).is_some()
                }
            }
            names::COMMAND => {
                let name = text.text().to_ascii_lowercase();
                self.names.find(name.as_bytes()).is_some_and(|name| self.command(name).is_some())
                    || super::program::is_block_word(name.as_bytes())
            }
            names::POLICY => Policy::parse(&text).is_some(),
            names::TEST => self.project.directories[self.directory].tests.contains_key(&text),
            names::IS_ABSOLUTE => path::is_absolute(&text),
            _ if text.is_empty() => false,
            names::IS_SYMLINK => self.files.is_symlink(&file())?,
            names::IS_DIRECTORY => match self.files.kind(&file())? {
                Some(kind) => kind != cmedic_tree::Kind::File,
                None => self.exists(&file()).map(|_| false)?,
            },
            _ => self.exists(&file())?,
        })
    }

    fn compare(&mut self, left: &Term, operator: Name, right: &Term) -> Flow<bool> {
        let a = self.operand(left);
        let order = match operator {
            names::MATCHES => {
                let groups = self.regexes.get(&right.text())?.find(&a);
                self.store_matches(&a, groups.as_ref());
                return Ok(groups.is_some());
            }
            names::IN_LIST => {
                let name = self.names.of(&right.text());
                return Ok(self
                    .observe(name, self.site.place, true)
                    .is_some_and(|elements| elements == a && a.is_empty() || list::position(&elements, &a).is_some()));
            }
            // Files have no times, and CMake counts a tie as newer.
            names::IS_NEWER_THAN => return Ok(true),
            names::PATH_EQUAL => {
                return Ok(path::components(&a.text()) == path::components(&self.operand(right).text()));
            }
            _ if operator <= names::EQUAL => {
                let numbers = number::leading_float(&a).zip(number::leading_float(&self.operand(right)));
                numbers.and_then(|(a, b)| a.0.partial_cmp(&b.0))
            }
            _ if operator <= names::STREQUAL => Some((*a).cmp(&self.operand(right))),
            _ => Some(number::compare_versions(&a, &self.operand(right))),
        };
        // Numbers, strings and versions each have the same five operators, declared in the same order.
        let accepts = [Ordering::is_lt, Ordering::is_le, Ordering::is_gt, Ordering::is_ge, Ordering::is_eq];
        Ok(order.is_some_and(accepts[(operator.index() - names::LESS.index()) % accepts.len()]))
    }

    /// Empties the `CMAKE_MATCH_<n>` of the last match, and sets those of this one.
    pub fn store_matches(&mut self, text: &Value, groups: Option<&Groups>) {
        if let Some(count) = self.normal_value(names::CMAKE_MATCH_COUNT) {
            for &name in names::CMAKE_MATCHES.iter().take(number::leading_integer(&count).clamp(0, 9) as usize + 1) {
                if self.normal_value(name).is_some_and(|value| !value.is_empty()) {
                    self.provide(name, Some(Value::default()));
                }
            }
            if count != "0" {
                self.provide(names::CMAKE_MATCH_COUNT, Some(Value::number(0)));
            }
        }
        let Some(groups) = groups else { return };
        let mut highest = None;
        for (index, &name) in names::CMAKE_MATCHES.iter().enumerate().take(groups.count()) {
            if let Some(range) = groups.get(index).filter(|range| !range.is_empty()) {
                self.provide(name, Some(text.slice(range)));
                highest = Some(index);
            }
        }
        self.provide(names::CMAKE_MATCH_COUNT, Some(highest.map(Value::number).unwrap_or_default()));
    }
}
