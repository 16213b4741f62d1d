//! The value of a property: one that CMake computes, one that was set, or one that is inherited.

use crate::evaluator::Evaluator;
use crate::language::names::{self, Name};
use crate::limits;
use crate::text::{Value, list, path};

/// Something that has properties.
pub enum Owner {
    Global,
    Directory(usize),
    /// With the name or alias that it was asked for by.
    Target(usize, Value),
    /// A directory's view of a resolved path.
    Source(usize, String),
    Test(usize, Value),
    Cache(Name),
    Variables,
}

fn sorted_set(mut items: Vec<Value>) -> Value {
    limits::spend(items.len() as u64 * 10 * limits::ELEMENT_WORK);
    items.sort_unstable_by(|a, b| (**a).cmp(b));
    items.dedup();
    Value::list(&items)
}

impl Evaluator {
    pub fn property(&mut self, owner: &Owner, name: Name) -> Option<Value> {
        let (value, scope, outer) = match owner {
            Owner::Global => return self.global_property(name),
            Owner::Variables => return self.lookup(name),
            Owner::Cache(variable) => return self.cache_property(*variable, name),
            Owner::Directory(id) => {
                (self.directory_property(*id, name), "DIRECTORY", self.project.directories[*id].parent)
            }
            Owner::Target(id, asked) => {
                (self.target_property(*id, asked, name), "TARGET", Some(self.project.targets[*id].directory))
            }
            Owner::Source(directory, file) => {
                (self.source_property(*directory, file, name), "SOURCE", Some(*directory))
            }
            Owner::Test(directory, test) => (
                self.project.directories[*directory].tests.get(test).and_then(|it| it.get(name)).cloned(),
                "TEST",
                Some(*directory),
            ),
        };
        let inherits = || self.project.defined_properties.get(&(scope.into(), name)).is_some_and(|it| it.inherited);
        if value.is_some() || self.project.defined_properties.is_empty() || !inherits() {
            return value;
        }
        let directories =
            outer.into_iter().flat_map(|id| self.project.ancestors(id)).map(|directory| &directory.properties);
        directories.chain([&self.project.properties]).find_map(|properties| properties.get(name)).cloned()
    }

    fn names_where(&self, keep: impl Fn(Name) -> bool) -> Value {
        let kept = self.names.all().inspect(|_| limits::spend(8)).filter(|&name| keep(name));
        let mut texts: Vec<&[u8]> = kept.map(|name| self.names.bytes(name)).collect();
        limits::spend(texts.len() as u64 * 10 * limits::ELEMENT_WORK);
        texts.sort_unstable();
        texts.join(&b';')[..].into()
    }

    fn global_property(&mut self, name: Name) -> Option<Value> {
        let slot = |name| self.variables.existing(name);
        let cached = |name| slot(name).is_some_and(|slot| slot.cache.is_some());
        let bound =
            |name| slot(name).and_then(|slot| slot.bindings.last()).is_some_and(|binding| binding.value.is_some());
        Some(match self.names.bytes(name) {
            b"VARIABLES" => self.names_where(|name| cached(name) || bound(name)),
            b"CACHE_VARIABLES" => self.names_where(cached),
            b"COMMANDS" => self.names_where(|name| self.command(name).is_some()),
            b"MACROS" => {
                self.names_where(|name| matches!(self.command(name), Some(crate::language::Command::Macro(_))))
            }
            b"ENABLED_LANGUAGES" => Value::list(&self.project.languages),
            b"CMAKE_ROLE" => "PROJECT".into(),
            b"GENERATOR_IS_MULTI_CONFIG" | b"IN_TRY_COMPILE" => Value::flag(false),
            _ => return self.project.properties.get(name).cloned(),
        })
    }

    fn directory_property(&mut self, id: usize, name: Name) -> Option<Value> {
        let (directories, targets) = (&self.project.directories, &self.project.targets);
        let directory = &directories[id];
        let targets = |imported| {
            limits::spend(directory.targets.len() as u64 * limits::ELEMENT_WORK);
            Value::list(
                directory
                    .targets
                    .iter()
                    .map(|&id| &targets[id])
                    .filter(|it| it.imported == imported)
                    .map(|it| &it.name),
            )
        };
        Some(match self.names.bytes(name) {
            b"SOURCE_DIR" => directory.source.as_str().into(),
            b"BINARY_DIR" => directory.binary.as_str().into(),
            b"PARENT_DIRECTORY" => directory.parent.map_or("", |parent| &directories[parent].source).into(),
            b"SUBDIRECTORIES" => {
                directory.children.iter().map(|&child| &*directories[child].source).collect::<Vec<_>>().join(";").into()
            }
            b"BUILDSYSTEM_TARGETS" => targets(false),
            b"IMPORTED_TARGETS" => targets(true),
            b"TESTS" => sorted_set(directory.tests.keys().cloned().collect()),
            b"VARIABLES" | b"CACHE_VARIABLES" | b"MACROS" => return self.global_property(name),
            b"INCLUDE_DIRECTORIES"
            | b"COMPILE_DEFINITIONS"
            | b"COMPILE_OPTIONS"
            | b"LINK_OPTIONS"
            | b"LINK_DIRECTORIES" => directory.properties.get(name).cloned().unwrap_or_default(),
            _ => return directory.properties.get(name).cloned(),
        })
    }

    pub fn target_property(&self, id: usize, asked_as: &Value, name: Name) -> Option<Value> {
        let target = &self.project.targets[id];
        let directory = &self.project.directories[target.directory];

        Some(match self.names.bytes(name) {
            b"NAME" => target.name.clone(),
            b"TYPE" => target.kind.name().into(),
            b"IMPORTED" => Value::truth(target.imported),
            b"IMPORTED_GLOBAL" => {
                Value::truth(target.imported && self.project.global_targets.contains_key(&target.name))
            }
            b"ALIASED_TARGET" => return (*asked_as != target.name).then(|| target.name.clone()),
            b"ALIAS_GLOBAL" if *asked_as != target.name => {
                Value::truth(self.project.global_targets.contains_key(asked_as))
            }
            b"SOURCE_DIR" => directory.source.as_str().into(),
            b"BINARY_DIR" => directory.binary.as_str().into(),
            b"MANUALLY_ADDED_DEPENDENCIES" => sorted_set(list::split(target.properties.get(name)?)),
            text if text.starts_with(b"LOCATION") || target.opaque && text.starts_with(b"IMPORTED_LOCATION") => {
                return target.imported.then(|| self.imported_location(id).into());
            }
            _ => return target.properties.get(name).cloned(),
        })
    }

    fn source_property(&self, directory: usize, file: &str, name: Name) -> Option<Value> {
        let stored =
            self.project.directories[directory].source_properties.get(file).and_then(|it| it.get(name)).cloned();
        match self.names.bytes(name) {
            b"GENERATED" => Some(Value::flag(self.is_generated(file))),
            b"LOCATION" => Some(file.into()),
            _ if name == names::LANGUAGE => stored.or_else(|| crate::generate::language_of(file).map(Value::from)),
            _ => stored,
        }
    }

    fn cache_property(&self, variable: Name, name: Name) -> Option<Value> {
        let entry = self.variables.existing(variable)?.cache.as_ref()?;
        match self.names.bytes(name) {
            b"VALUE" => Some(entry.value.clone()),
            b"TYPE" => Some(entry.kind.clone().unwrap_or_else(|| "UNINITIALIZED".into())),
            _ => entry.properties.get(&name).cloned(),
        }
    }

    pub fn is_generated(&self, file: &str) -> bool {
        self.project.producers.contains_key(file) || self.project.generated.contains(file)
    }

    /// The file that a source's name stands for. A relative one is in the source directory, unless the build makes it
    /// or only the binary directory has it.
    pub fn locate_source(&mut self, directory: usize, name: &str) -> String {
        let directory = &self.project.directories[directory];
        let given = path::absolute(&directory.source, name);
        let Some(built) = (!name.starts_with('/')).then(|| path::absolute(&directory.binary, name)) else {
            return given;
        };
        let is_built = self.is_generated(&built)
            || self.files.written.contains_key(&built) && matches!(self.files.kind(&given), Ok(None));
        if is_built { built } else { given }
    }

    /// A variable as a directory sees it, or saw it at its end.
    pub fn variable_of_directory(&mut self, id: usize, name: Name) -> Option<Value> {
        self.note_optional(name);
        if id == self.directory {
            return self.lookup(name);
        }
        let seen = self.project.ancestors(id).find_map(|directory| match &directory.variables {
            Some(variables) => variables.get(&name).cloned(),
            None => {
                let bindings = self.variables.existing(name).map_or(&[][..], |slot| &slot.bindings);
                Some(
                    bindings
                        .iter()
                        .rfind(|binding| binding.depth <= directory.depth)
                        .and_then(|binding| binding.value.clone()),
                )
            }
        });
        seen.flatten().or_else(|| self.cache_value(name))
    }
}
