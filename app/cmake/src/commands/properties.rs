//! The commands that set, get and define properties.

use smallvec::{SmallVec, smallvec};

use super::Sections;
use super::property_lookup::Owner;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse, unknown_argument, wrong_arguments};
use crate::language::names::{self, Name};
use crate::language::policies::Policy;
use crate::limits;
use crate::project::{DefinedProperty, Directory, Properties};
use crate::text::{Origin, Value, path};

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Replace,
    Append,
    AppendText,
}

impl Evaluator {
    /// What `SCOPE name...` of `set_property` or `get_property` refers to.
    fn owners(&mut self, scope: &[u8], arguments: &[Value], to_change: bool) -> Flow<SmallVec<[Owner; 1]>> {
        match (scope, arguments) {
            (b"GLOBAL", []) => Ok(smallvec![Owner::Global]),
            (b"DIRECTORY", []) => Ok(smallvec![Owner::Directory(self.directory)]),
            (b"DIRECTORY", [path]) => Ok(smallvec![Owner::Directory(self.directory_at(path)?)]),
            (b"TARGET", names) => {
                let find = if to_change { Self::target_to_change } else { Self::require_target };
                names.iter().map(|name| Ok(Owner::Target(find(self, name)?, name.clone()))).collect()
            }
            (b"SOURCE" | b"TEST", _) => {
                let sections = Sections::new(arguments, &["DIRECTORY", "TARGET_DIRECTORY"]);
                let mut directories =
                    sections.all("DIRECTORY").map(|path| self.directory_at(path)).collect::<Flow<Vec<_>>>()?;
                for name in sections.all("TARGET_DIRECTORY") {
                    let id = self.require_target(name)?;
                    directories.push(self.project.targets[id].directory);
                }
                if directories.is_empty() {
                    directories.push(self.directory);
                }
                directories.sort_unstable();
                directories.dedup();
                limits::spend((directories.len() * sections.leading.len()) as u64 * 10 * limits::COMMAND_WORK);
                self.check_limits()?;
                let owner = |(directory, name): (usize, &Value)| match scope == b"TEST" {
                    true => Owner::Test(directory, name.clone()),
                    false => Owner::Source(directory, self.locate_source(self.directory, &name.text())),
                };
                let pairs = directories
                    .iter()
                    .flat_map(|&directory| sections.leading.iter().map(move |name| (directory, name)));
                Ok(pairs.map(owner).collect())
            }
            (b"CACHE", names) => Ok(names.iter().map(|name| Owner::Cache(self.names.of(name))).collect()),
            (b"VARIABLE", []) if !to_change => Ok(smallvec![Owner::Variables]),
            (b"INSTALL", _) => Ok(SmallVec::new()),
            (b"GLOBAL" | b"DIRECTORY" | b"VARIABLE", _) => Err(wrong_arguments()),
            _ => Err(unknown_argument(&scope.into())),
        }
    }

    fn change_property(&mut self, owner: &Owner, name: Name, values: &[Value], change: Change) -> Flow {
        limits::spend(limits::ELEMENT_WORK);
        self.check_limits()?;
        let value = || (!values.is_empty()).then(|| Value::list(values));
        let apply = |properties: &mut Properties| match change {
            Change::Replace => properties.set(name, value()),
            Change::Append => properties.append(name, value().as_slice(), b";"),
            Change::AppendText => properties.append(name, value().as_slice(), b""),
        };
        match owner {
            Owner::Global | Owner::Variables => apply(&mut self.project.properties),
            Owner::Directory(id) => apply(&mut self.project.directories[*id].properties),
            Owner::Target(id, target_name) => {
                match self.names.bytes(name) {
                    b"IMPORTED_GLOBAL" if self.project.targets[*id].imported => {
                        _ = self.project.global_targets.insert(target_name.clone(), *id)
                    }
                    b"IMPORTED_GLOBAL" | b"NAME" | b"TYPE" | b"MANUALLY_ADDED_DEPENDENCIES" => {
                        return Err(misuse(format!("cannot set {} of \"{target_name}\"", self.names.text(name))));
                    }
                    _ => {}
                }
                match (&mut self.project.targets[*id], change) {
                    (target, Change::Replace) => target.set(name, value(), self.site),
                    (target, Change::Append) => target.append(name, value().as_slice(), self.site),
                    (target, Change::AppendText) => apply(&mut target.properties),
                }
            }
            Owner::Source(directory, path) if name == names::GENERATED => {
                if values.first().is_some_and(|on| crate::truth::is_on(on))
                    && !self.project.producers.contains_key(path)
                {
                    // A relative name was taken to be in the source directory, but a generated file is in the other.
                    let Directory { source, binary, .. } = &self.project.directories[*directory];
                    let built = path::under(path, source).map(|name| path::absolute(binary, name));
                    let built = if self.files.is_file(path)? { None } else { built };
                    limits::hold(2 * path.len() + 128);
                    self.project.generated.extend(built.into_iter().chain([path.clone()]));
                }
            }
            Owner::Source(directory, path) => {
                limits::hold(path.len() + 64);
                apply(self.project.directories[*directory].source_properties.entry(path.clone()).or_default());
            }
            Owner::Test(directory, test) => _ = self.project.directories[*directory].tests.get_mut(test).map(apply),
            Owner::Cache(variable) => {
                let mut entry = Properties::default();
                entry.set(name, self.property(owner, name));
                apply(&mut entry);
                self.set_cache_property(*variable, name, entry.get(name).cloned().unwrap_or_default())?;
            }
        }
        Ok(())
    }

    fn set_cache_property(&mut self, variable: Name, name: Name, value: Value) -> Flow {
        let (property, shown) = (self.names.text(name).into_owned(), self.names.text(variable).into_owned());
        let entry =
            self.slot(variable).cache.as_mut().ok_or_else(|| misuse(format!("the cache has no entry {shown}")))?;
        match &*property {
            "VALUE" => entry.value = value,
            "TYPE" => entry.kind = Some(value),
            _ => drop(entry.properties.insert(name, value)),
        }
        Ok(())
    }

    /// `<owners>... PROPERTIES name value...`
    fn set_pairs(&mut self, scope: &str, arguments: &[Value]) -> Flow {
        let at = arguments.iter().position(|word| *word == "PROPERTIES").ok_or_else(|| misuse("needs PROPERTIES"))?;
        let (pairs, []) = arguments[at + 1..].as_chunks() else { return Err(wrong_arguments()) };
        for owner in self.owners(scope.as_bytes(), &arguments[..at], true)? {
            for [name, value] in pairs {
                let name = self.names.of(name);
                self.change_property(&owner, name, std::slice::from_ref(value), Change::Replace)?;
            }
        }
        Ok(())
    }

    /// The property of the one thing that `SCOPE name...` refers to.
    fn get_one(&mut self, scope: &[u8], owner: &[Value], name: &Value) -> Flow<Option<Value>> {
        let name = self.names.of(name);
        match &self.owners(scope, owner, false)?[..] {
            [owner] => Ok(self.property(owner, name)),
            [] if scope == b"INSTALL" => Ok(None),
            _ => Err(wrong_arguments()),
        }
    }
}

pub fn set_property(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (scope, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let sections = Sections::new(rest, &["APPEND", "APPEND_STRING", "PROPERTY"]);
    let (name, values) = sections
        .each("PROPERTY")
        .next()
        .and_then(<[_]>::split_first)
        .ok_or_else(|| misuse("needs PROPERTY and a name"))?;
    let change = match (sections.has("APPEND"), sections.has("APPEND_STRING")) {
        (_, true) => Change::AppendText,
        (true, _) => Change::Append,
        _ => Change::Replace,
    };
    let name = this.names.of(name);
    this.owners(scope, sections.leading, true)?
        .iter()
        .try_for_each(|owner| this.change_property(owner, name, values, change))
}

pub fn set_target_properties(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    this.set_pairs("TARGET", arguments)
}

pub fn set_directory_properties(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    this.set_pairs("DIRECTORY", arguments)
}

pub fn set_tests_properties(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    this.set_pairs("TEST", arguments)
}

pub fn set_source_files_properties(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    // The oldest form names a few properties without PROPERTIES, and GENERATED without a value.
    let old = Sections::new(arguments, &["PROPERTIES", "GENERATED", "COMPILE_FLAGS", "OBJECT_DEPENDS"]);
    let (files, rest) = arguments.split_at(old.leading.len());
    match rest {
        [keyword, rest @ ..] if *keyword == "GENERATED" => {
            this.set_pairs("SOURCE", &[files, &["PROPERTIES".into(), keyword.clone(), Value::flag(true)]].concat())?;
            if rest.is_empty() {
                Ok(())
            } else {
                this.in_frame(None, |this| set_source_files_properties(this, &[files, rest].concat()))
            }
        }
        [keyword, ..] if *keyword != "PROPERTIES" => {
            this.set_pairs("SOURCE", &[files, &["PROPERTIES".into()], rest].concat())
        }
        [] if files.len() > 1 => Ok(()),
        _ => this.set_pairs("SOURCE", arguments),
    }
}

pub fn get_property(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [out, scope, rest @ ..] = arguments else { return Err(wrong_arguments()) };
    let sections = Sections::new(rest, &["PROPERTY", "SET", "DEFINED", "BRIEF_DOCS", "FULL_DOCS"]);
    let name = sections.one("PROPERTY").ok_or_else(|| misuse("needs PROPERTY and a name"))?;
    let result = match sections.iter().map(|section| section.0).rfind(|&keyword| keyword != "PROPERTY") {
        Some("SET") => Some(Value::flag(this.get_one(scope, sections.leading, name)?.is_some())),
        Some(question) => {
            let definition = this.project.defined_properties.get(&(scope.clone(), this.names.of(name)));
            let documentation = definition.map(|it| if question == "BRIEF_DOCS" { &it.brief } else { &it.full });
            let documentation =
                documentation.filter(|text| !text.is_empty()).cloned().unwrap_or_else(|| "NOTFOUND".into());
            Some(if question == "DEFINED" { Value::flag(definition.is_some()) } else { documentation })
        }
        None => this.get_one(scope, sections.leading, name)?.map(|value| {
            // A global property with a computed name is a look-up table, and its answer stands for the key.
            let is_entry =
                *scope == "GLOBAL" && name.is_computed() && name.origin() != Origin::NONE && !value.contains(&b';');
            if is_entry { Value::new(&value, name.origin()) } else { value }
        }),
    };
    let out = this.names.of(out);
    this.assign(out, result);
    Ok(())
}

pub fn get_target_property(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [out, target, name] = arguments else { return Err(wrong_arguments()) };
    let tolerated = !this.is_new(Policy::PROPERTY_OF_MISSING_TARGET_IS_ERROR) && this.find_target(target).is_none();
    let value = match tolerated {
        true => None,
        false => {
            let (owner, name) = (Owner::Target(this.require_target(target)?, target.clone()), this.names.of(name));
            this.property(&owner, name)
        }
    };
    this.set(out, value.unwrap_or_else(|| crate::text::Builder::around(b"", out, b"-NOTFOUND")));
    Ok(())
}

fn get_or(this: &mut Evaluator, out: &Value, scope: &str, owner: &[Value], name: &Value, absent: &str) -> Flow {
    let value = this.get_one(scope.as_bytes(), owner, name)?;
    this.set(out, value.unwrap_or_else(|| absent.into()));
    Ok(())
}

pub fn get_source_file_property(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [out, owner @ .., name] = arguments else { return Err(wrong_arguments()) };
    get_or(this, out, "SOURCE", owner, name, "NOTFOUND")
}

pub fn get_test_property(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [test, name, directory @ .., out] = arguments else { return Err(wrong_arguments()) };
    get_or(this, out, "TEST", &[std::slice::from_ref(test), directory].concat(), name, "NOTFOUND")
}

pub fn get_cmake_property(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [out, name] = arguments else { return Err(wrong_arguments()) };
    get_or(this, out, "GLOBAL", &[], name, "NOTFOUND")
}

pub fn get_directory_property(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (out, owner, question) = match arguments {
        [out, keyword, rest @ ..] if *keyword == "DIRECTORY" && !rest.is_empty() => (out, &rest[..1], &rest[1..]),
        [out, rest @ ..] => (out, &[][..], rest),
        [] => return Err(wrong_arguments()),
    };
    match question {
        [keyword, variable] if *keyword == "DEFINITION" => {
            let directory = owner.first().map_or(Ok(this.directory), |path| this.directory_at(path))?;
            let name = this.names.of(variable);
            let value = this.variable_of_directory(directory, name);
            this.set(out, value.unwrap_or_default());
            Ok(())
        }
        [name, ..] => get_or(this, out, "DIRECTORY", owner, name, ""),
        [] => Err(wrong_arguments()),
    }
}

pub fn define_property(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (scope, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let sections =
        Sections::new(rest, &["PROPERTY", "INHERITED", "BRIEF_DOCS", "FULL_DOCS", "INITIALIZE_FROM_VARIABLE"]);
    let name = this.names.of(sections.one("PROPERTY").ok_or_else(|| misuse("needs PROPERTY and a name"))?);
    if let Some(variable) = sections.one("INITIALIZE_FROM_VARIABLE") {
        this.project.initialised_own_properties.push((name, this.names.of(variable)));
    }
    let [brief, full] = ["BRIEF_DOCS", "FULL_DOCS"].map(|keyword| Value::join(sections.all(keyword), b""));
    let definition = DefinedProperty { inherited: sections.has("INHERITED"), brief, full };
    limits::hold(size_of::<DefinedProperty>());
    this.project.defined_properties.entry((scope.clone(), name)).or_insert(definition);
    Ok(())
}
