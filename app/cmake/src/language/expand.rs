//! Evaluating arguments: replacing references, and splitting what is unquoted into list elements.

use bstr::ByteSlice;

use super::names::{self, Name};
use super::program::Argument;
use super::template::{Part, Table, Template};
use crate::evaluator::Evaluator;
use crate::failure::{Flow, limit, misuse};
use crate::limits;
use crate::text::{Builder, Origin, Value, list};

impl Evaluator {
    #[inline]
    pub fn expand_all(&mut self, arguments: &[Argument], values: &mut Vec<Value>) -> Flow {
        limits::spend(arguments.len() as u64 * limits::ELEMENT_WORK / 2);
        arguments.iter().try_for_each(|argument| self.expand_into(argument, values))
    }

    /// Adds the arguments that a written one stands for.
    #[inline(always)]
    pub(super) fn expand_into(&mut self, argument: &Argument, values: &mut Vec<Value>) -> Flow {
        let value = match &argument.template {
            _ if self.macro_arguments.is_some() && self.is_rewritten(argument) => self.expand(argument)?,
            Template::Literal(value) => value.clone(),
            Template::Variable(names::ARGN) if !argument.quoted && self.pass_on_rest(argument.origin, values) => {
                return Ok(());
            }
            Template::Variable(name) => self.reference(*name, argument.origin).unwrap_or_default(),
            _ => self.expand(argument)?,
        };
        if argument.single || !value.is_empty() && list::is_single(&value) {
            values.push(value);
        } else {
            list::extend(values, &value);
            if values.len() > limits::ELEMENTS {
                return Err(limit(format!("a command has more than the limit of {} arguments", limits::ELEMENTS)));
            }
        }
        Ok(())
    }

    /// Adds a function's own `${ARGN}` without joining it and splitting it again, if that would change nothing.
    fn pass_on_rest(&mut self, word: Origin, values: &mut Vec<Value>) -> bool {
        let Some(call) = self.variables.activations.last() else { return false };
        let bound = self.variables.existing(names::ARGN).and_then(|slot| slot.bindings.last());
        let rest = &call.arguments[call.function.parameters.len()..];
        let is_unchanged = self.macro_arguments.is_none()
            && bound.is_none_or(|binding| binding.depth < call.depth)
            && self.history.has_nothing_to_learn(word)
            && values.len() + rest.len() <= limits::ELEMENTS
            && rest.iter().all(list::is_plain_element);
        if is_unchanged {
            limits::spend(rest.len() as u64 * limits::ELEMENT_WORK);
            values.extend_from_slice(rest);
        }
        is_unchanged
    }

    /// Whether the argument may mean something else with the running macro's parameters written into it.
    fn is_rewritten(&self, argument: &Argument) -> bool {
        argument.raw.as_ref().zip(self.macro_arguments.as_ref()).is_some_and(|(raw, parameters)| {
            parameters.needs_rewriting || !matches!(argument.template, Template::Variable(_)) && raw.contains(&b'\\')
        })
    }

    #[inline(never)]
    pub fn expand(&mut self, argument: &Argument) -> Flow<Value> {
        match &argument.raw {
            Some(raw) if self.is_rewritten(argument) => self.expand_rewritten(raw, argument),
            _ => self.fill(&argument.template, argument.origin),
        }
    }

    /// Does what CMake always does in a macro: writes the arguments into the text, then evaluates that.
    #[cold]
    fn expand_rewritten(&mut self, raw: &[u8], argument: &Argument) -> Flow<Value> {
        let (mut text, mut rest, mut changes_meaning) = (Builder::default(), raw, false);
        while let Some(open) = rest.find("${") {
            let length = rest[open + 2..].find_byteset(b"{}").filter(|&length| rest[open + 2 + length] == b'}');
            let name = length.and_then(|length| self.names.find(&rest[open + 2..open + 2 + length]));
            let value = name.and_then(|name| self.macro_arguments.as_ref()?.get(name, &self.names));
            let used = match value.zip(length) {
                Some((value, length)) => {
                    changes_meaning |= rest[..open].ends_with(b"\\") || value.find_byteset(b"\\{").is_some();
                    text.push_bytes(&rest[..open]);
                    text.push_bytes(&value);
                    open + length + 3
                }
                None => {
                    text.push_bytes(&rest[..open + 2]);
                    open + 2
                }
            };
            rest = &rest[used..];
        }
        if !changes_meaning {
            return self.fill(&argument.template, argument.origin);
        }
        text.push_bytes(rest);
        limits::spend(text.len() as u64 * 8);
        let template = Template::compile(&text.finish(), argument.origin, &mut self.names);
        let parameters = self.macro_arguments.take();
        let value = self.fill(&template, argument.origin);
        self.macro_arguments = parameters;
        value
    }

    #[inline]
    fn fill(&mut self, template: &Template, origin: Origin) -> Flow<Value> {
        match template {
            Template::Literal(value) => Ok(value.clone()),
            Template::Variable(name) => Ok(self.reference(*name, origin).unwrap_or_default()),
            Template::Parts(parts) => self.concatenate(parts, origin),
            Template::Invalid(message) if message.contains("limit") => Err(limit(*message)),
            Template::Invalid(message) => Err(misuse(*message)),
        }
    }

    /// Keeps a list's memory for the next command.
    #[inline]
    pub(super) fn recycle(&mut self, mut values: Vec<Value>) {
        values.clear();
        if values.capacity() <= 4096 {
            self.spare_arguments.push(values);
        }
    }

    #[inline]
    fn reference(&mut self, name: Name, origin: Origin) -> Option<Value> {
        if let Some(parameters) = &self.macro_arguments
            && let Some(value) = parameters.get(name, &self.names)
        {
            limits::spend(value.len() as u64 / 8);
            return Some(value);
        }
        self.observe(name, origin, false)
    }

    fn concatenate(&mut self, parts: &[Part], origin: Origin) -> Flow<Value> {
        limits::spend(parts.len() as u64 * limits::ELEMENT_WORK);
        if let [Part::Lookup(table, name)] = parts {
            return Ok(self.look_up(*table, name, origin)?.unwrap_or_default());
        }
        // The references come first, so that the text is allocated once.
        let (mut values, mut length) = (self.spare_arguments.pop().unwrap_or_default(), 0);
        for part in parts {
            let value = match part {
                Part::Text(text) => {
                    length += text.len();
                    continue;
                }
                Part::Variable(name) => self.reference(*name, origin),
                Part::Lookup(table, name) => self.look_up(*table, name, origin)?,
            };
            length += value.as_ref().map_or(0, Value::len);
            values.push(value.unwrap_or_default());
        }
        let (mut out, mut referenced) = (Builder::with_capacity(length), values.iter());
        out.mark(origin);
        for part in parts {
            if let Part::Text(text) = part {
                // Text around a reference belongs with the referenced word, up to the next list element.
                let (glued, own) = text.split_at(text.iter().position(|&byte| byte == b';').unwrap_or(text.len()));
                out.push_bytes(glued);
                if !own.is_empty() {
                    out.mark(origin);
                    out.push_bytes(own);
                }
            } else if let Some(value) = referenced.next() {
                out.push_or(value, origin);
            }
        }
        self.recycle(values);
        let value = out.finish();
        self.check_limits()?;
        Ok(value)
    }

    fn look_up(&mut self, table: Table, name: &[Part], origin: Origin) -> Flow<Option<Value>> {
        let name = match name {
            [Part::Variable(name)] => self.reference(*name, origin).unwrap_or_default(),
            parts => self.concatenate(parts, origin)?,
        };
        if table == Table::Environment {
            return Ok(self.environment_variable(&name));
        }
        let name = self.names.of(&name);
        Ok(if table == Table::Cache { self.cache_value(name) } else { self.observe(name, origin, false) })
    }

    /// The environment holds only what the tree put there. That a user's has nothing else is an assumption.
    pub fn environment_variable(&mut self, name: &Value) -> Option<Value> {
        let value = self.environment.get(name).cloned();
        if value.is_none() {
            self.assume(format!("$ENV{{{name}}}"), "not set");
        }
        value
    }
}
