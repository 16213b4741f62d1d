//! The order in which a condition's words are combined, which depends only on which of them are operators.
//!
//! CMake has no grammar for conditions. It sweeps over the words once for each class of operator, replacing what it
//! recognises with a truth value, so `AND` and `OR` share one precedence and nothing short-circuits.

use super::names::{self, Name};
use crate::limits;

/// A word of the condition, or the outcome of an earlier step, by its position. Each step uses up a word or a pair of
/// parentheses, so [`limits::CONDITION_WORDS`] keeps both within their type.
#[derive(Clone, Copy)]
pub enum Term {
    Word(u16),
    Step(u16),
}

pub enum Step {
    Test(Name, Term),
    Compare(Term, Name, Term),
    Truth(Term),
    Not(Term),
    And(Term, Term),
    Or(Term, Term),
    False,
    TooDeep,
    Unclosed,
    /// These terms do not come to one value.
    Stuck(Box<[Term]>),
}

/// Its last step gives the condition's value.
pub struct Plan {
    pub steps: Vec<Step>,
    pub dialect: Dialect,
}

/// What the policies in force say about reading a condition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dialect {
    /// A quoted word is plain text, and never an operator or a variable.
    pub quotes_count: bool,
    pub has_path_equal: bool,
}

pub fn is_operator(name: Name) -> bool {
    (names::OPEN..=names::OR).contains(&name)
}

/// A term, with the operator that it spells or else some other name.
type Spelt = (Term, Name);

impl Plan {
    /// `keywords` has what each word spells, if that may be an operator.
    pub fn new(keywords: impl Iterator<Item = Name>, dialect: Dialect) -> Self {
        let mut plan = Self { steps: Vec::new(), dialect };
        let terms = keywords.enumerate().map(|(at, keyword)| (Term::Word(at as u16), keyword));
        if let Err(failure) = plan.reduce(terms.collect(), 0) {
            plan.steps.push(failure);
        }
        plan
    }

    fn add(&mut self, step: Step) -> Spelt {
        self.steps.push(step);
        (Term::Step(self.steps.len() as u16 - 1), names::EMPTY)
    }

    fn reduce(&mut self, mut terms: Vec<Spelt>, depth: usize) -> Result<Spelt, Step> {
        if depth > limits::NESTING {
            return Err(Step::TooDeep);
        }
        while let Some(open) = terms.iter().position(|term| term.1 == names::OPEN) {
            let mut level = 0;
            let close = terms[open..].iter().position(|term| {
                level += i32::from(term.1 == names::OPEN) - i32::from(term.1 == names::CLOSE);
                level == 0
            });
            let close = open + close.ok_or(Step::Unclosed)?;
            limits::spend(terms.len() as u64 * limits::ELEMENT_WORK);
            let inner = terms.drain(open + 1..=close).take(close - open - 1).collect();
            terms[open] = self.reduce(inner, depth + 1)?;
        }
        self.sweep(&mut terms, |terms| match *terms {
            [(_, test), (a, _), ..] if (names::EXISTS..=names::DEFINED).contains(&test) => {
                Some((Step::Test(test, a), 2))
            }
            _ => None,
        });
        let last = if self.dialect.has_path_equal { names::PATH_EQUAL } else { names::IN_LIST };
        self.sweep(&mut terms, |terms| match *terms {
            // What is left of `if(${empty} MATCHES x)`.
            [(_, names::MATCHES), _, ..] => Some((Step::False, 2)),
            [(a, _), (_, relation), (b, _), ..] if (names::MATCHES..=last).contains(&relation) => {
                Some((Step::Compare(a, relation, b), 3))
            }
            _ => None,
        });
        self.sweep(&mut terms, |terms| match *terms {
            [(_, names::NOT), (a, _), ..] => Some((Step::Not(a), 2)),
            _ => None,
        });
        self.sweep(&mut terms, |terms| match *terms {
            [(a, _), (_, names::AND), (b, _), ..] => Some((Step::And(a, b), 3)),
            [(a, _), (_, names::OR), (b, _), ..] => Some((Step::Or(a, b), 3)),
            _ => None,
        });
        match terms[..] {
            [] => Ok(self.add(Step::False)),
            [only @ (Term::Step(_), _)] => Ok(only),
            [(word, _)] => Ok(self.add(Step::Truth(word))),
            _ => Err(Step::Stuck(terms.iter().map(|term| term.0).collect())),
        }
    }

    /// Replaces, from left to right and until nothing changes, each run of terms that `recognise` has a step for.
    fn sweep(&mut self, terms: &mut Vec<Spelt>, recognise: impl Fn(&[Spelt]) -> Option<(Step, usize)>) {
        let mut before = usize::MAX;
        while terms.len() > 1 && terms.len() < before {
            before = terms.len();
            limits::spend(before as u64 * 4);
            let (mut from, mut to) = (0, 0);
            while from < before {
                let found = recognise(&terms[from..]);
                let (term, used) = found.map_or((terms[from], 1), |(step, used)| (self.add(step), used));
                terms[to] = term;
                (from, to) = (from + used, to + 1);
            }
            terms.truncate(to);
        }
    }
}
