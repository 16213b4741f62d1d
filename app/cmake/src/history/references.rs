//! What scripts say about variables, whether or not it runs.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::evaluator::Evaluator;
use crate::language::Command;
use crate::language::names::{self, Name, Names};
use crate::language::program::{Compound, Invocation, Statement};
use crate::language::template::{Part, Template};
use crate::limits;
use crate::text::{Origin, Value};

/// Calls `visit` with each command, whether it is a condition, and the body that it opens if it is a function's head.
fn walk<'a>(block: &'a [Statement], visit: &mut impl FnMut(&'a Invocation, bool, Option<&'a [Statement]>)) {
    for statement in block {
        limits::spend(limits::ELEMENT_WORK);
        match statement {
            Statement::Call(invocation) => visit(invocation, false, None),
            Statement::If(arms) => arms.iter().for_each(|(condition, body)| {
                visit(condition, true, None);
                walk(body, visit);
            }),
            Statement::Compound(compound, head, body) => {
                visit(head, *compound == Compound::While, (*compound == Compound::Function).then_some(body));
                walk(body, visit);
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

/// The names that some commands set by name.
#[derive(Default)]
struct Writes {
    own: Vec<Name>,
    raised: Vec<Name>,
    cached: Vec<Name>,
    commands: FxHashSet<Name>,
}

impl Writes {
    fn of(body: &[Statement], names: &mut Names) -> Self {
        let mut writes = Self::default();
        walk(body, &mut |invocation, _, _| {
            let appends = || literal(invocation, 0).is_some_and(|word| *word == "APPEND" || *word == "PREPEND");
            let variable = match names.bytes(invocation.command) {
                b"set" => literal(invocation, 0),
                b"list" | b"string" if appends() => literal(invocation, 1),
                _ => return writes.commands.extend([invocation.command]),
            };
            let ends_with = |keyword: &str| {
                let mut words =
                    (0..invocation.arguments.len()).rev().take(4).filter_map(|index| literal(invocation, index));
                words.any(|word| *word == keyword)
            };
            let list = match (ends_with("PARENT_SCOPE"), ends_with("CACHE")) {
                (true, _) => &mut writes.raised,
                (_, true) => &mut writes.cached,
                _ => &mut writes.own,
            };
            list.extend(variable.map(|variable| names.of(variable)));
        });
        writes
    }
}

impl Evaluator {
    /// The sorted names that a function sets for itself, or has a function set for it, and never sets for its caller.
    pub fn own_names(&mut self, body: &[Statement]) -> Box<[Name]> {
        let Writes { mut own, raised, cached, commands } = Writes::of(body, &mut self.names);
        for command in commands {
            if let Some(Command::Function(callee)) = self.command(command).cloned() {
                own.extend(Writes::of(&callee.body, &mut self.names).raised);
            }
        }
        let shared: FxHashSet<Name> = raised.into_iter().chain(cached).collect();
        own.retain(|name| !shared.contains(name));
        own.sort_unstable();
        own.dedup();
        own.into()
    }
}

/// A name that an argument reads.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub name: Name,
    pub word: Origin,
    pub is_test: bool,
}

/// The names that some commands read, and the plain words that could be naming a variable to set.
#[derive(Default)]
struct Mentions<'a> {
    read: Vec<Mention>,
    /// Operands of a comparison, which are read only if they happen to be variables.
    compared: Vec<&'a Value>,
    spelt: Vec<&'a Value>,
}

impl<'a> Mentions<'a> {
    fn add(&mut self, invocation: &'a Invocation, is_condition: bool, names: &mut Names) {
        for (index, argument) in invocation.arguments.iter().enumerate() {
            let mut add = |name: Name| self.read.push(Mention { name, word: argument.origin, is_test: is_condition });
            let is_asked = || index > 0 && literal(invocation, index - 1).is_some_and(|word| *word == "DEFINED");
            match &argument.template {
                Template::Variable(name) => add(*name),
                Template::Parts(parts) => each_variable(parts, &mut add),
                Template::Literal(text) if !is_condition || is_asked() => self.spelt.push(text),
                Template::Literal(_) if argument.quoted => {}
                Template::Literal(text) if stands_alone(invocation, index) => add(names.of(text)),
                Template::Literal(text) => self.compared.push(text),
                Template::Invalid(_) => {}
            }
        }
    }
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

/// Whether an argument of a condition is a truth value of its own, and no operator or operand.
fn stands_alone(condition: &Invocation, index: usize) -> bool {
    let is = |index: usize, words: &[&str]| {
        literal(condition, index).is_some_and(|word| words.iter().any(|known| word == known))
    };
    let text = literal(condition, index).map_or(&[][..], |text| text);
    text.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_')
        && !crate::truth::is_on(text)
        && !crate::truth::is_off(text)
        && !is(index, &["NOT"])
        && (index == 0 || is(index - 1, &["NOT", "AND", "OR", "("]))
        && (index + 1 == condition.arguments.len() || is(index + 1, &["AND", "OR", ")"]))
}

#[derive(Default)]
pub(super) struct References {
    /// Of names that never had a value, each with whether some argument spells the name.
    pub undefined: Vec<(Mention, bool)>,
    pub undeclared: Vec<Keyword>,
}

/// A mention of a keyword that a function does not declare, or of one without its prefix.
pub(super) struct Keyword {
    pub mention: Mention,
    /// The function's `cmake_parse_arguments`.
    pub parse: Origin,
    pub lacks: Option<Value>,
}

impl Evaluator {
    /// Reads the text of every script that ran, and marks each variable that it mentions.
    pub(super) fn references(&mut self) -> References {
        let in_tree = self.programs.iter().filter(|(path, _)| path.starts_with(crate::SOURCE_ROOT));
        let programs: Vec<_> = in_tree.map(|(_, program)| program.clone()).collect();
        let (mut all, mut found, mut keywords) = (Mentions::default(), References::default(), FxHashSet::default());
        for program in &programs {
            walk(program, &mut |invocation, is_condition, body| {
                all.add(invocation, is_condition, &mut self.names);
                body.into_iter().for_each(|body| self.sort_keywords(body, &mut keywords, &mut found.undeclared));
            });
        }
        for text in all.compared {
            self.names.find(text).into_iter().for_each(|name| self.slot(name).life.is_mentioned = true);
        }
        all.read.retain(|mention| {
            let slot = self.slot(mention.name);
            slot.life.is_mentioned = true;
            let is_known = slot.life.was_bound || slot.life.optional || slot.cache.is_some();
            let is_keyword = || keywords.contains(&(mention.word, mention.name));
            !is_known && mention.word != Origin::NONE && mention.name > names::CMAKE_MATCH_9 && !is_keyword()
        });
        let mut unspelt: FxHashSet<&[u8]> = all.read.iter().map(|mention| self.names.bytes(mention.name)).collect();
        all.spelt.iter().for_each(|text| _ = unspelt.remove(&text[..]));
        found.undefined = all.read.iter().map(|it| (*it, !unspelt.contains(self.names.bytes(it.name)))).collect();
        found.undefined.sort_by_key(|(mention, _)| (mention.word.0, mention.name));
        found.undeclared.sort_by_key(|Keyword { mention, .. }| (mention.word.0, mention.name));
        found
    }

    /// Whether a mention is of one of the keywords that `parse` declares, and has never found a value by that name.
    fn lacks_prefix(&self, mention: &Mention, prefix: &[u8], parse: &Invocation) -> bool {
        let (name, place) = (self.names.bytes(mention.name), mention.word.0 as usize);
        let was_bound = |name: Name| self.variables.existing(name).is_some_and(|slot| slot.life.was_bound);
        let mut lists = (0..parse.arguments.len()).filter_map(|index| literal(parse, index));
        !self.history.found.contains(place)
            && (self.history.missed.contains(place) || !was_bound(mention.name))
            && self.variables.existing(mention.name).is_none_or(|slot| !slot.life.optional && slot.cache.is_none())
            && (lists.any(|list| list.split_str(";").any(|keyword| keyword == name))
                || self.names.find(&[prefix, name].join(&b'_')).is_some_and(was_bound))
    }

    /// Finds a function's reads of its parsed keywords, and those among them that it does not declare.
    fn sort_keywords(
        &mut self,
        body: &[Statement],
        keywords: &mut FxHashSet<(Origin, Name)>,
        undeclared: &mut Vec<Keyword>,
    ) {
        let (mut mentions, mut parses) = (Mentions::default(), Vec::new());
        walk(body, &mut |invocation, is_condition, _| {
            mentions.add(invocation, is_condition, &mut self.names);
            parses.extend((self.names.bytes(invocation.command) == b"cmake_parse_arguments").then_some(invocation));
        });
        if parses.is_empty() {
            return;
        }
        // A keyword list may be built up in variables, so any word of the function could be in one.
        let spelt: FxHashSet<&[u8]> = mentions.spelt.iter().flat_map(|text| text.split_str(";")).collect();
        for parse in parses {
            limits::spend(mentions.read.len() as u64 * limits::ELEMENT_WORK);
            let first = if literal(parse, 0).is_some_and(|word| *word == "PARSE_ARGV") { 2 } else { 0 };
            let Some(prefix) = literal(parse, first).filter(|_| !limits::is_exhausted()) else { continue };
            let is_known = parse.arguments.iter().skip(first + 1).take(3).all(|list| match &list.template {
                Template::Literal(_) => true,
                Template::Variable(name) => spelt.contains(self.names.bytes(*name)),
                _ => false,
            });
            for mention in &mentions.read {
                let name = self.names.bytes(mention.name);
                let Some(keyword) = name.strip_prefix(&prefix[..]).and_then(|rest| rest.strip_prefix(b"_")) else {
                    if spelt.contains(name) && self.lacks_prefix(mention, prefix, parse) {
                        undeclared.push(Keyword { mention: *mention, parse: parse.place, lacks: Some(prefix.clone()) });
                    }
                    continue;
                };
                let is_given = matches!(keyword, b"UNPARSED_ARGUMENTS" | b"KEYWORDS_MISSING_VALUES");
                let is_declared = is_given || spelt.contains(keyword) || spelt.contains(name);
                // With a prefix such as the project's name, it may be an ordinary variable.
                let is_ordinary = self
                    .variables
                    .existing(mention.name)
                    .is_some_and(|slot| slot.life.is_ordinary() || slot.cache.is_some());
                if keywords.insert((mention.word, mention.name)) && is_known && !is_declared && !is_ordinary {
                    undeclared.push(Keyword { mention: *mention, parse: parse.place, lacks: None });
                }
            }
        }
    }
}
