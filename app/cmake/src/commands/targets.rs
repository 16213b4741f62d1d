//! Declaring libraries, executables and tests.

use super::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, failure, misuse, wrong_arguments};
use crate::language::names;
use crate::language::policies::Policy;
use crate::limits;
use crate::model::{ProblemKind, TargetKind};
use crate::project::{Properties, Target};
use crate::text::Value;

pub fn add_library(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let shared = this.setting("BUILD_SHARED_LIBS").is_some_and(|value| !crate::truth::is_off(&value));
    let kind = if shared { TargetKind::SharedLibrary } else { TargetKind::StaticLibrary };
    add(this, arguments, kind)
}

pub fn add_executable(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    add(this, arguments, TargetKind::Executable)
}

fn add(this: &mut Evaluator, arguments: &[Value], mut kind: TargetKind) -> Flow {
    let (name, mut sources) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let given = sources;
    let (library, mut imported, mut global, mut switches) = (kind != TargetKind::Executable, false, false, Vec::new());
    while let Some((word, rest)) = sources.split_first() {
        match &**word {
            b"STATIC" if library => kind = TargetKind::StaticLibrary,
            b"SHARED" if library => kind = TargetKind::SharedLibrary,
            b"MODULE" if library => kind = TargetKind::ModuleLibrary,
            b"OBJECT" if library => kind = TargetKind::ObjectLibrary,
            b"INTERFACE" if library => kind = TargetKind::InterfaceLibrary,
            b"UNKNOWN" if library => kind = TargetKind::UnknownLibrary,
            b"WIN32" if !library => switches.push("WIN32_EXECUTABLE"),
            b"MACOSX_BUNDLE" if !library => switches.push("MACOSX_BUNDLE"),
            b"EXCLUDE_FROM_ALL" => switches.push("EXCLUDE_FROM_ALL"),
            b"SYMBOLIC" if kind == TargetKind::InterfaceLibrary => switches.push("SYMBOLIC"),
            b"IMPORTED" => imported = true,
            b"GLOBAL" if imported => global = true,
            b"ALIAS" => return add_alias(this, name, rest, library),
            _ => break,
        }
        sources = rest;
    }
    if library && imported && given[0] == "IMPORTED" && !given.iter().any(is_kind)
        || kind == TargetKind::UnknownLibrary && !imported
    {
        return Err(misuse("an IMPORTED library needs a kind, and only such a library can be UNKNOWN"));
    }
    let unshared = this.names.find(b"TARGET_SUPPORTS_SHARED_LIBS").and_then(|name| this.project.properties.get(name));
    if matches!(kind, TargetKind::SharedLibrary | TargetKind::ModuleLibrary)
        && unshared.is_some_and(|on| !crate::truth::is_on(on))
    {
        kind = TargetKind::StaticLibrary;
    }
    let global = !imported || global || this.is_on("CMAKE_FIND_PACKAGE_TARGETS_GLOBAL");
    let (id, site) = (this.declare_target(name, kind, imported, global)?, this.site);
    for switch in switches {
        let switch = this.name(switch);
        this.project.targets[id].properties.set(switch, Some("TRUE".into()));
    }
    this.project.targets[id].append(names::SOURCES, sources, site);
    Ok(())
}

fn is_kind(word: &Value) -> bool {
    matches!(&**word, b"STATIC" | b"SHARED" | b"MODULE" | b"OBJECT" | b"INTERFACE" | b"UNKNOWN")
}

fn add_alias(this: &mut Evaluator, alias: &Value, rest: &[Value], library: bool) -> Flow {
    let [original] = rest else { return Err(misuse("ALIAS takes one target")) };
    let id = this.target_to_change(original)?;
    let target = &this.project.targets[id];
    if !target.opaque && (target.kind == TargetKind::Executable) == library {
        return Err(misuse(format!("\"{original}\" is another kind of target than its alias")));
    }
    if !this.is_new(Policy::ALIAS_NEEDS_FREE_NAME) && this.project.target_in(this.directory, alias).is_some() {
        this.project.global_targets.insert(alias.clone(), id);
        return Ok(());
    }
    this.register(alias, id, this.project.global_targets.contains_key(original))
}

impl Evaluator {
    fn register(&mut self, name: &Value, id: usize, global: bool) -> Flow {
        if let Some(other) = self.project.target_in(self.directory, name).map(|other| &self.project.targets[other]) {
            if other.opaque {
                self.here().local_targets.remove(name);
            } else {
                let place = self
                    .places
                    .span(other.site.place)
                    .map(|span| format!(", from {}:{}", self.scripts[span.file as usize], span.line));
                let message = format!("there is already a target \"{name}\"{}", place.unwrap_or_default());
                return Err(failure(ProblemKind::DuplicateTarget, name, message));
            }
        }
        limits::hold(64);
        let table = if global { &mut self.project.global_targets } else { &mut self.here().local_targets };
        table.insert(name.clone(), id);
        Ok(())
    }

    pub fn declare_target(&mut self, name: &Value, kind: TargetKind, imported: bool, global: bool) -> Flow<usize> {
        let is_valid = name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.+-".contains(byte))
            && !matches!(&**name, b"all" | b"clean" | b"help" | b"install" | b"edit_cache" | b"rebuild_cache");
        if name.is_empty() || !is_valid && !imported && self.is_new(Policy::TARGET_NAMES_ARE_CHECKED) {
            return Err(misuse(format!("\"{name}\" cannot be the name of a target")));
        }
        let id = self.project.targets.len();
        self.register(name, id, global)?;
        let declaration = self.outer_arguments.clone().filter(|_| kind != TargetKind::Utility && !imported);
        limits::hold(2048 + declaration.as_ref().map_or(0, |words| 4 * size_of_val(&words[..])));
        let mut target = Target {
            name: name.clone(),
            kind,
            imported,
            opaque: false,
            directory: self.directory,
            site: self.site,
            declaration,
            policies: self.policies.current,
            properties: Properties::with_capacity(if kind.compiles() { 24 } else { 6 }),
            edges: Vec::new(),
            keyword_signature: None,
            commands: Vec::new(),
        };
        if kind.compiles() && !imported {
            self.inherit(&mut target);
        }
        if imported || self.here().properties.is_on(names::SYSTEM) {
            target.properties.set(names::SYSTEM, Some("ON".into()));
        }
        limits::spend(self.project.initialised_own_properties.len() as u64 * 10);
        for (property, variable) in self.project.initialised_own_properties.clone() {
            target.properties.set(property, self.lookup(variable));
        }
        self.project.targets.push(target);
        self.here().targets.push(id);
        Ok(id)
    }

    /// Gives a new target what its directory and the `CMAKE_<property>` variables hold.
    fn inherit(&mut self, target: &mut Target) {
        limits::spend(self.project.initialised_properties.len() as u64 * 10);
        for index in 0..self.project.initialised_properties.len() {
            let (property, variable) = self.project.initialised_properties[index];
            target.properties.set(property, self.lookup(variable));
        }
        if matches!(target.kind, TargetKind::SharedLibrary | TargetKind::ModuleLibrary) {
            target.properties.set(self.name("POSITION_INDEPENDENT_CODE"), Some("True".into()));
        }
        let directory = &self.project.directories[self.directory].properties;
        for property in [
            names::INCLUDE_DIRECTORIES,
            names::SYSTEM_INCLUDE_DIRECTORIES,
            names::COMPILE_OPTIONS,
            names::LINK_OPTIONS,
            names::LINK_DIRECTORIES,
        ] {
            target.properties.set(property, directory.get(property).cloned());
        }
        if let Some(libraries) = directory.get(names::LINK_LIBRARIES) {
            target.append(names::LINK_LIBRARIES, std::slice::from_ref(libraries), self.site);
            target.append(names::INTERFACE_LINK_LIBRARIES, std::slice::from_ref(libraries), self.site);
        }
    }
}

pub fn add_test(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let ([_, name, ..] | [name]) = arguments else { return Err(wrong_arguments()) };
    limits::hold(128);
    this.here().tests.entry(if arguments[0] == "NAME" { name } else { &arguments[0] }.clone()).or_default();
    Ok(())
}

pub fn create_test_sourcelist(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [out, driver, rest @ ..] = arguments else { return Err(wrong_arguments()) };
    let (driver, options) = (this.binary_path(driver), Sections::new(rest, &["EXTRA_INCLUDE", "FUNCTION"]));
    this.files.write(&driver, Value::default());
    let tests = options.leading.iter().chain(options.iter().flat_map(|(_, values)| values.iter().skip(1)));
    this.set(out, Value::list([&driver.into()].into_iter().chain(tests)));
    Ok(())
}
