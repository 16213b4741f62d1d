//! Decides whether a branch of an `#if` is sure to be compiled in one unit. Most are left undecided, which is safe:
//! the code in them keeps links, and makes none missing.

use rustc_hash::FxHashSet;

use crate::facts::{Branch, Flags, Slot};
use crate::graph::{FileId, Reach};
use crate::name::{Name, is_word_byte};
use crate::program::Program;
use crate::project::{Meaning, Project, UnitId};
use crate::table::{MACROS, in_scope};

/// Bounds the chain of branches above and before one, and the nesting of an expression.
const MAX_DEPTH: usize = 32;

/// The macros that the build sets for some unit, and which are therefore undefined in the others.
pub(crate) fn settings(project: &Project) -> FxHashSet<Name> {
    project.units.iter().flat_map(|unit| &unit.definitions).map(|given| Name::of(given.name.as_bytes())).collect()
}

pub(crate) struct Conditions<'a> {
    pub program: &'a Program<'a>,
    pub unit: UnitId,
    pub visible: &'a Reach,
}

impl Conditions<'_> {
    pub fn is_live(&self, file: FileId, branch: Slot) -> bool {
        let facts = &self.program.table.graph.file(file).facts;
        let holds = |index: usize| {
            let line = facts.branches[index].line;
            evaluate(facts.condition(index), &|word| self.meaning(word, file, line)).map(|value| value != 0)
        };
        let chain = |start: Slot, next: fn(&Branch) -> Slot| {
            std::iter::successors(start.index(), move |&index| next(&facts.branches[index]).index()).enumerate()
        };
        chain(branch, |branch| branch.parent).all(|(depth, index)| {
            let mut earlier = chain(facts.branches[index].earlier, |branch| branch.earlier);
            depth < MAX_DEPTH
                && holds(index) == Some(true)
                && earlier.all(|(count, other)| count < MAX_DEPTH && holds(other) == Some(false))
        })
    }

    fn meaning(&self, word: &[u8], file: FileId, line: u32) -> Meaning {
        let Program { table, project, settings, .. } = self.program;
        let (graph, name) = (table.graph, Name::of(word));
        let mut defined = in_scope(table.named(name).free, MACROS).filter(|entry| self.visible.contains(entry.file));
        let given = project.units[self.unit.0 as usize]
            .definitions
            .iter()
            .chain(&project.predefined)
            .find(|given| given.name.as_bytes() == word);
        match (defined.next(), defined.next(), given) {
            (None, _, Some(given)) => given.meaning,
            // A configured header includes little, so what it tests is a setting unless it is the compiler's own.
            (None, _, None) if settings.contains(&name) || (graph.file(file).configured && word[0] != b'_') => {
                Meaning::Undefined
            }
            (Some(only), None, None) => {
                let entity = table.entity(only.id);
                let comes_first = if only.file == file { entity.line < line } else { graph.file(only.file).configured };
                match comes_first && !entity.is(Flags::CONDITIONAL) {
                    true => Meaning::Defined(entity.is(Flags::CONST).then_some(entity.signature.into())),
                    false => Meaning::Unknown,
                }
            }
            _ => Meaning::Unknown,
        }
    }
}

/// The value of an `#if` expression made of numbers, macros, `defined`, comparisons and logic.
fn evaluate(text: &str, meaning: &dyn Fn(&[u8]) -> Meaning) -> Option<i64> {
    let mut parser = Expression { rest: text.as_bytes(), meaning };
    let value = parser.binary(0, 0)?;
    parser.rest.trim_ascii().is_empty().then_some(value?)
}

/// Its methods fail where the syntax is not understood, and give an inner `None` where the value is not known.
struct Expression<'a> {
    rest: &'a [u8],
    meaning: &'a dyn Fn(&[u8]) -> Meaning,
}

impl<'a> Expression<'a> {
    fn eat(&mut self, mark: &str) -> bool {
        self.rest.trim_ascii_start().strip_prefix(mark.as_bytes()).inspect(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> Option<&'a [u8]> {
        let rest = self.rest.trim_ascii_start();
        let word;
        (word, self.rest) = rest.split_at(rest.iter().take_while(|&&byte| is_word_byte(byte)).count());
        (!word.is_empty()).then_some(word)
    }

    fn binary(&mut self, level: usize, depth: usize) -> Option<Option<i64>> {
        const LEVELS: [&[&str]; 3] = [&["||"], &["&&"], &["==", "!=", "<=", ">=", "<", ">"]];
        let Some(operators) = LEVELS.get(level) else { return self.operand(depth) };
        let mut left = self.binary(level + 1, depth)?;
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.binary(level + 1, depth)?;
            let either = |truth: bool| [left, right].iter().any(|side| side.is_some_and(|value| (value != 0) == truth));
            let truth = match (operator, left.zip(right)) {
                ("||", _) if either(true) => Some(true),
                ("&&", _) if either(false) => Some(false),
                (_, None) => None,
                ("||" | "&&", _) => Some(operator == "&&"),
                ("==", Some((a, b))) => Some(a == b),
                ("!=", Some((a, b))) => Some(a != b),
                ("<=", Some((a, b))) => Some(a <= b),
                (">=", Some((a, b))) => Some(a >= b),
                ("<", Some((a, b))) => Some(a < b),
                (_, Some((a, b))) => Some(a > b),
            };
            left = truth.map(i64::from);
        }
        Some(left)
    }

    fn operand(&mut self, depth: usize) -> Option<Option<i64>> {
        if depth > MAX_DEPTH {
            return None;
        } else if self.eat("!") {
            return Some(self.operand(depth + 1)?.map(|value| i64::from(value == 0)));
        } else if self.eat("(") {
            let value = self.binary(0, depth + 1)?;
            return self.eat(")").then_some(value);
        }
        let word = self.word()?;
        if word == b"defined" {
            let parenthesis = self.eat("(");
            let meaning = (self.meaning)(self.word()?);
            let value = (meaning != Meaning::Unknown).then_some(i64::from(meaning != Meaning::Undefined));
            return (!parenthesis || self.eat(")")).then_some(value);
        }
        Some(match (word[0].is_ascii_digit(), (self.meaning)(word)) {
            (true, _) => str::from_utf8(word).ok()?.parse().ok(),
            (_, Meaning::Defined(value)) => value,
            (_, Meaning::Undefined) => Some(0),
            (_, Meaning::Unknown) => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_have_three_values() {
        let meaning = |word: &[u8]| match word {
            b"TWO" => Meaning::Defined(Some(2)),
            b"OFF" => Meaning::Undefined,
            _ => Meaning::Unknown,
        };
        for (text, expected) in [
            ("!defined(OFF) || !OFF", Some(1)),
            ("defined TWO && TWO >= 3", Some(0)),
            ("WHO || (TWO == 2)", Some(1)),
            ("WHO && OFF", Some(0)),
            ("WHO && TWO", None),
            ("__has_include(<a>) || 1", None),
            ("TWO + 1", None),
            ("", None),
        ] {
            assert_eq!(evaluate(text, &meaning), expected, "{text}");
        }
    }
}
