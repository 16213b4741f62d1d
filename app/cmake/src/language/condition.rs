//! Working out the conditions of `if` and `while`.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::names::{self, Name};
use super::plan::{self, Dialect, Plan, Step, Term};
use super::policies::Policy;
use super::program::{Argument, Invocation};
use super::template::Template;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, limit, misuse};
use crate::text::regex::Groups;
use crate::text::{Value, list, number, path};
use crate::{limits, truth};

/// One run of a condition.
struct Terms<'a> {
    words: &'a [Value],
    arguments: &'a [Argument],
    /// The argument that each word came from, unless they pair up.
    sources: &'a [usize],
    outcomes: SmallVec<[bool; 16]>,
    dialect: Dialect,
}

impl Terms<'_> {
    #[inline]
    fn text(&self, term: Term) -> Value {
        match term {
            Term::Word(at) => self.words[usize::from(at)].clone(),
            Term::Step(at) => Value::flag(self.outcomes[usize::from(at)]),
        }
    }

    /// The argument of a word that no quotes make plain text, so may name a variable or an operator.
    #[inline]
    fn bare(&self, at: u16) -> Option<&Argument> {
        let at = usize::from(at);
        Some(&self.arguments[self.sources.get(at).copied().unwrap_or(at)])
            .filter(|it| !it.quoted || !self.dialect.quotes_count)
    }
}

impl Evaluator {
    pub(super) fn condition(&mut self, head: &Invocation) -> Flow<bool> {
        let (mut words, mut sources) = (self.spare_arguments.pop().unwrap_or_default(), Vec::new());
        let (quotes_count, mut is_as_written) = (self.is_new(Policy::QUOTED_IS_LITERAL), true);
        for (at, argument) in head.arguments.iter().enumerate() {
            self.expand_into(argument, &mut words)?;
            if words.len() > limits::CONDITION_WORDS {
                return Err(limit(format!(
                    "a condition has more than the limit of {} arguments",
                    limits::CONDITION_WORDS
                )));
            }
            let is_literal = matches!(argument.template, Template::Literal(_)) && argument.raw.is_none();
            let is_fixed = is_literal || argument.quoted && quotes_count;
            if is_as_written && (words.len() != at + 1 || !is_fixed && plan::is_operator(self.keyword(&words[at]))) {
                is_as_written = false;
                sources.extend(0..at);
            }
            if !is_as_written {
                sources.resize(words.len(), at);
            }
        }
        let dialect = Dialect { quotes_count, has_path_equal: self.is_new(Policy::PATH_EQUAL) };
        let (arguments, outcomes) = (&*head.arguments, SmallVec::new());
        let mut terms = Terms { words: &words, arguments, sources: &sources, outcomes, dialect };
        let usual = is_as_written.then(|| {
            head.plan.get_or_init(|| {
                limits::hold(size_of::<Step>() * arguments.len());
                Box::new(self.plan(&terms))
            })
        });
        let holds = match usual.filter(|plan| plan.dialect == dialect) {
            Some(plan) => self.follow(plan, &mut terms),
            None => {
                let plan = self.plan(&terms);
                self.follow(&plan, &mut terms)
            }
        };
        self.recycle(words);
        holds
    }

    #[inline]
    fn keyword(&self, word: &Value) -> Name {
        let may_be_operator = word.len() <= "VERSION_GREATER_EQUAL".len()
            && matches!(**word, [b'(' | b')'] | [b'A'..=b'V', b'A'..=b'Z', ..]);
        may_be_operator.then(|| self.names.existing(word)).flatten().unwrap_or(names::EMPTY)
    }

    #[cold]
    fn plan(&self, terms: &Terms) -> Plan {
        limits::spend(limits::COMMAND_WORK);
        let keyword = |(at, word)| terms.bare(at).map_or(names::EMPTY, |_| self.keyword(word));
        Plan::new((0..).zip(terms.words).map(keyword), terms.dialect)
    }

    fn follow(&mut self, plan: &Plan, terms: &mut Terms) -> Flow<bool> {
        let mut holds = false;
        limits::spend(plan.steps.len() as u64 * limits::ELEMENT_WORK);
        for step in &plan.steps {
            holds = match *step {
                Step::Test(operator, operand) => self.test(operator, &terms.text(operand))?,
                Step::Compare(a, operator, b) => self.compare(terms, a, operator, b)?,
                Step::Truth(a) => self.truth(terms, a),
                Step::Not(a) => !self.truth(terms, a),
                Step::And(a, b) => self.truth(terms, a) & self.truth(terms, b),
                Step::Or(a, b) => self.truth(terms, a) | self.truth(terms, b),
                Step::False => false,
                Step::TooDeep => {
                    return Err(limit(format!("parentheses are nested past the limit of {}", limits::NESTING)));
                }
                Step::Unclosed => return Err(misuse("the condition has a parenthesis that is never closed")),
                Step::Stuck(ref left) => {
                    let left = Value::join(&left.iter().map(|&term| terms.text(term)).collect::<Vec<_>>(), b"\" \"");
                    return Err(misuse(format!("the condition does not come to one value, but to \"{left}\"")));
                }
            };
            terms.outcomes.push(holds);
        }
        Ok(holds)
    }

    #[inline]
    fn truth(&mut self, terms: &Terms, term: Term) -> bool {
        let (at, text) = match term {
            Term::Step(at) => return terms.outcomes[usize::from(at)],
            Term::Word(at) => (at, &terms.words[usize::from(at)]),
        };
        if self.is_new(Policy::CONDITIONS_KNOW_CONSTANTS) || *text == "0" || *text == "1" {
            let bytes = &**text;
            if truth::is_on(bytes) || truth::is_off(bytes) {
                return truth::is_on(bytes);
            }
            if let Some((number, true)) = number::leading_float(bytes) {
                return number != 0.0;
            }
        }
        terms.bare(at).is_some_and(|argument| {
            let name = self.names.of(text);
            self.observe(name, argument.origin, true).is_some_and(|value| !truth::is_off(&value))
        })
    }

    /// The value of the variable that an operand names, or else the operand itself.
    fn operand(&mut self, terms: &Terms, term: Term) -> Value {
        let text = terms.text(term);
        let Some(argument) = (if let Term::Word(at) = term { terms.bare(at) } else { None }) else { return text };
        // Most operands are plain words, so only those that are variables count as reads.
        let name = match argument.template {
            Template::Literal(_) => Some(self.names.of(&text)),
            _ if text.starts_with(b"ARGV") => Some(self.names.of(&text)),
            _ => self.names.existing(&text),
        };
        let name = name.filter(|&name| self.slot(name).may_have_value());
        name.and_then(|name| self.observe(name, argument.origin, true)).unwrap_or(text)
    }

    fn test(&mut self, operator: Name, text: &Value) -> Flow<bool> {
        Ok(match operator {
            names::TARGET => self.find_target(text).is_some(),
            names::DEFINED => {
                let inside = |table: &[u8]| text.strip_prefix(table)?.strip_suffix(b"}").map(Value::from);
                if let Some(name) = inside(b"ENV{") {
                    self.environment_variable(&name).is_some()
                } else if let Some(name) = inside(b"CACHE{") {
                    self.names.find(&name).and_then(|name| self.cache_value(name)).is_some()
                } else {
                    let name = self.names.of(text);
                    self.note_optional(name);
                    self.lookup(name).is_some()
                }
            }
            names::COMMAND => {
                let name = text.text().to_ascii_lowercase();
                self.names.find(name.as_bytes()).is_some_and(|name| self.command(name).is_some())
                    || super::program::is_block_word(name.as_bytes())
            }
            names::POLICY => Policy::parse(text).is_some(),
            names::TEST => self.project.directories[self.directory].tests.contains_key(text),
            names::IS_ABSOLUTE => path::is_absolute(text),
            _ if text.is_empty() => false,
            _ => self.test_file(operator, &path::resolved(crate::BUILD_ROOT, &text.text()))?,
        })
    }

    fn test_file(&mut self, operator: Name, file: &str) -> Flow<bool> {
        match operator {
            names::IS_SYMLINK => self.files.is_symlink(file),
            names::IS_DIRECTORY => match self.files.kind(file)? {
                Some(kind) => Ok(kind != cmedic_tree::Kind::File),
                None => self.exists(file).map(|_| false),
            },
            _ => self.exists(file),
        }
    }

    fn compare(&mut self, terms: &Terms, left: Term, operator: Name, right: Term) -> Flow<bool> {
        let a = self.operand(terms, left);
        let order = match operator {
            names::MATCHES => {
                let groups = self.regexes.get(&terms.text(right))?.find(&a);
                self.store_matches(&a, groups.as_ref());
                return Ok(groups.is_some());
            }
            names::IN_LIST => {
                let name = self.names.of(&terms.text(right));
                return Ok(self
                    .observe(name, self.site.place, true)
                    .is_some_and(|elements| elements == a && a.is_empty() || list::position(&elements, &a).is_some()));
            }
            // Files have no times, and CMake counts a tie as newer.
            names::IS_NEWER_THAN => return Ok(true),
            names::PATH_EQUAL => {
                return Ok(path::components(&a.text()) == path::components(&self.operand(terms, right).text()));
            }
            _ if operator <= names::EQUAL => {
                let numbers = number::leading_float(&a).zip(number::leading_float(&self.operand(terms, right)));
                numbers.and_then(|(a, b)| a.0.partial_cmp(&b.0))
            }
            _ if operator <= names::STREQUAL => Some((*a).cmp(&self.operand(terms, right))),
            _ => Some(number::compare_versions(&a, &self.operand(terms, right))),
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
