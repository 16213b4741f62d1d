//! What scripts say about variables, whether or not it runs.

use rustc_hash::FxHashSet;

use crate::evaluator::Evaluator;
use crate::language::names::{self, Name, Names};
use crate::language::program::{Compound, Invocation, Statement};
use crate::language::template::{Part, Template};
use crate::text::{Origin, Value};

/// Calls `visit` with each command, whether it is a condition, and the heads of the definitions around it.
fn walk<'a>(
    block: &'a [Statement],
    within: &mut Vec<&'a Invocation>,
    visit: &mut impl FnMut(&'a Invocation, bool, &[&'a Invocation]),
) {
    for statement in block {
        match statement {
            Statement::Call(invocation) => visit(invocation, false, within),
            Statement::If(arms) => arms.iter().for_each(|(condition, body)| {
                visit(condition, true, within);
                walk(body, within, visit);
            }),
            Statement::Compound(compound, head, body) => {
                visit(head, *compound == Compound::While, within);
                let depth = within.len();
                within.extend(matches!(compound, Compound::Function | Compound::Macro).then_some(head));
                walk(body, within, visit);
                within.truncate(depth);
            }
        }
    }
}

fn literal(invocation: &Invocation, index: usize) -> Option<&Value> {
    match &invocation.arguments.get(index)?.template {
        Template::Literal(text) => Some(text),
        _ => None,
    }
}

/// The sorted names that a function's text sets for itself, and never for its caller.
pub fn written_names(body: &[Statement], names: &mut Names) -> Box<[Name]> {
    let (mut own, mut shared) = (Vec::new(), Vec::new());
    walk(body, &mut Vec::new(), &mut |invocation, _, _| {
        crate::limits::spend(crate::limits::ELEMENT_WORK);
        let appends = || literal(invocation, 0).is_some_and(|word| *word == "APPEND" || *word == "PREPEND");
        let variable = match names.bytes(invocation.command) {
            b"set" => literal(invocation, 0),
            b"list" | b"string" if appends() => literal(invocation, 1),
            _ => None,
        };
        let mut words = (0..invocation.arguments.len()).rev().take(4).filter_map(|index| literal(invocation, index));
        if let Some(variable) = variable {
            let is_shared = words.any(|word| *word == "PARENT_SCOPE" || *word == "CACHE");
            if is_shared { &mut shared } else { &mut own }.push(names.of(variable));
        }
    });
    shared.sort_unstable();
    own.retain(|name| shared.binary_search(name).is_err());
    own.sort_unstable();
    own.dedup();
    own.into()
}

fn each_variable(parts: &[Part], each: &mut impl FnMut(Name)) {
    for part in parts {
        match part {
            Part::Text(_) => {}
            Part::Variable(name) => each(*name),
            Part::Lookup(_, name) => each_variable(name, each),
        }
    }
}

pub(super) struct Undefined {
    pub name: Name,
    pub word: Origin,
    pub is_test: bool,
    pub within: Origin,
}

impl Evaluator {
    /// The references to names that were never bound, and that no argument outside a condition spells.
    /// Any such argument could be naming a variable to set.
    pub(super) fn undefined_references(&mut self) -> Vec<Undefined> {
        let programs: Vec<_> = self
            .programs
            .iter()
            .filter(|(path, _)| path.starts_with(crate::SOURCE_ROOT))
            .map(|it| it.1.clone())
            .collect();
        let (mut references, mut spelt) = (Vec::new(), Vec::<&Value>::new());
        for program in &programs {
            walk(program, &mut Vec::new(), &mut |invocation, is_condition, within| {
                let within = within.last().map_or(Origin::NONE, |head| head.place);
                for (index, argument) in invocation.arguments.iter().enumerate() {
                    let mut add = |name: Name, is_test| {
                        references.push(Undefined { name, word: argument.origin, is_test, within })
                    };
                    match &argument.template {
                        Template::Variable(name) => add(*name, false),
                        Template::Parts(parts) => each_variable(parts, &mut |name| add(name, false)),
                        Template::Literal(text)
                            if is_condition && !argument.quoted && stands_alone(invocation, index) =>
                        {
                            add(self.names.of(text), true);
                        }
                        Template::Literal(text)
                            if !is_condition
                                || index > 0 && literal(invocation, index - 1).is_some_and(|it| *it == "DEFINED") =>
                        {
                            spelt.push(text);
                        }
                        _ => {}
                    }
                }
            });
        }
        references.retain(|reference| {
            let slot = self.variables.existing(reference.name);
            let is_known = slot.is_some_and(|slot| slot.life.was_bound || slot.life.optional || slot.cache.is_some());
            !is_known && reference.word != Origin::NONE && reference.name > names::CMAKE_MATCH_9
        });
        let mut undefined: FxHashSet<&[u8]> =
            references.iter().map(|reference| self.names.bytes(reference.name)).collect();
        spelt.iter().for_each(|text| _ = undefined.remove(&text[..]));
        references.retain(|reference| undefined.contains(self.names.bytes(reference.name)));
        references.sort_by_key(|reference| (reference.word.0, reference.name));
        references
    }
}

/// Whether an argument of a condition is a truth value of its own, and no operator or operand.
fn stands_alone(condition: &Invocation, index: usize) -> bool {
    let is = |index: usize, words: &[&str]| {
        literal(condition, index).is_some_and(|word| words.iter().any(|known| word == known))
    };
    let text = literal(condition, index).map_or(&[][..], |text| text);
    text.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_')
        && !crate::truth::is_on(text)
        && !crate::truth::is_off(text)
        && (index == 0 || is(index - 1, &["NOT", "AND", "OR", "("]))
        && (index + 1 == condition.arguments.len() || is(index + 1, &["AND", "OR", ")"]))
}
