//! Evaluating arguments: replacing references, and splitting what is unquoted into list elements.

use bstr::ByteSlice;

use super::names::Name;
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
        for argument in arguments {
            let value = self.expand(argument)?;
            if argument.single {
                values.push(value);
            } else {
                list::extend(values, &value);
                if values.len() > limits::ELEMENTS {
                    return Err(limit(format!("a command has more than the limit of {} arguments", limits::ELEMENTS)));
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub fn expand(&mut self, argument: &Argument) -> Flow<Value> {
        if let (Some(raw), Some(parameters)) = (&argument.raw, &self.macro_arguments)
            && (parameters.needs_rewriting
                || !matches!(argument.template, Template::Variable(_)) && raw.contains(&b'\\'))
        {
            return self.expand_rewritten(raw, argument);
        }
        self.fill(&argument.template, argument.origin)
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
        let mut out = Builder::default();
        out.mark(origin);
        for part in parts {
            let value = match part {
                Part::Text(text) => {
                    // Text around a reference belongs with the referenced word, up to the next list element.
                    let (glued, own) = text.split_at(text.find_byte(b';').unwrap_or(text.len()));
                    out.push_bytes(glued);
                    if !own.is_empty() {
                        out.mark(origin);
                        out.push_bytes(own);
                    }
                    continue;
                }
                Part::Variable(name) => self.reference(*name, origin),
                Part::Lookup(table, name) => self.look_up(*table, name, origin)?,
            };
            if let Some(value) = value {
                out.push_or(&value, origin);
            }
        }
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
