//! Generator expressions about targets: their existence, properties and files.

use super::Context;

use crate::failure::{Flow, failure, misuse};
use crate::generate::Generator;
use crate::language::policies::Policy;
use crate::model::ProblemKind;
use crate::text::{Builder, Value};

impl Generator<'_> {
    pub(super) fn about_targets(&mut self, name: &str, parameters: &[Value], context: Context) -> Flow<Option<Value>> {
        let Some(question) = name.strip_prefix("TARGET_") else { return Ok(None) };
        let head = || context.head.ok_or_else(|| misuse(format!("$<{name}> needs a target here")));
        Ok(Some(match (question, parameters) {
            ("EXISTS", [target]) if !target.is_empty() => {
                Value::flag(self.resolve(context.directory, target).is_some())
            }
            ("NAME_IF_EXISTS", [target]) => {
                self.resolve(context.directory, target).map(|_| target.clone()).unwrap_or_default()
            }
            ("POLICY", [policy]) => {
                let policies = &self.state.project.targets[head()?].policies;
                Value::flag(Policy::parse(policy).is_some_and(|policy| policies.is_new(policy)))
            }
            ("PROPERTY", [property]) => {
                let target = self.state.project.targets[head()?].name.clone();
                self.property_of(head()?, &target, property, context)?
            }
            ("PROPERTY", [target, property]) => {
                let id = self.named(name, target, context)?;
                self.property_of(id, target, property, context)?
            }
            ("GENEX_EVAL", [target, code @ ..]) => {
                let head = Some(self.named(name, target, context)?);
                self.evaluate(&Value::join(code, b","), Context { head, ..context })?
            }
            // It stands for files that do not exist yet, so it is left for whoever reads the list to recognise.
            ("OBJECTS", [target]) => {
                self.named(name, target, context)?;
                Builder::around(b"$<TARGET_OBJECTS:", target, b">")
            }
            ("RUNTIME_DLLS" | "RUNTIME_DLL_DIRS", [_]) => Value::default(),
            (_, [target, ..])
                if question.contains("FILE") || question.ends_with("_DIR") || question.ends_with("_DIR_NAME") =>
            {
                let id = self.named(name, target, context)?;
                if question.ends_with("FILE") {
                    self.files_named.push(id);
                }
                let part = self.artifact(id, question)?;
                Value::new(part.as_bytes(), target.origin())
            }
            _ => return Ok(None),
        }))
    }

    fn named(&mut self, expression: &str, target: &Value, context: Context) -> Flow<usize> {
        let found = self.resolve(context.directory, target).or_else(|| self.state.package_target(target, true));
        found.ok_or_else(|| {
            failure(
                ProblemKind::UnknownTarget,
                target,
                format!("$<{expression}> names \"{target}\", which is no target"),
            )
        })
    }

    /// A property, with what the target's links add to it if it is a usage requirement.
    fn property_of(&mut self, id: usize, asked_as: &Value, property: &Value, context: Context) -> Flow<Value> {
        const TRANSITIVE: [&[u8]; 10] = [
            b"INCLUDE_DIRECTORIES",
            b"SYSTEM_INCLUDE_DIRECTORIES",
            b"COMPILE_DEFINITIONS",
            b"COMPILE_OPTIONS",
            b"COMPILE_FEATURES",
            b"LINK_OPTIONS",
            b"LINK_DIRECTORIES",
            b"LINK_DEPENDS",
            b"SOURCES",
            b"PRECOMPILE_HEADERS",
        ];
        let (name, plain) = (self.state.names.of(property), property.strip_prefix(b"INTERFACE_"));
        let values = match plain {
            _ if !TRANSITIVE.contains(&plain.unwrap_or(property)) => {
                return Ok(self.state.target_property(id, asked_as, name).unwrap_or_default());
            }
            Some(_) => self.supplied(id, name, context.head.or(Some(id)))?,
            None => {
                let interface = self.state.names.joined(&[b"INTERFACE_", property]);
                self.required(id, name, interface)?.iter().map(|item| item.0.clone()).collect()
            }
        };
        Ok(Value::list(&values))
    }
}
