//! Sources, include directories, definitions and options, for a target or a directory.

use super::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse, unknown_argument, wrong_arguments};
use crate::language::names::{self, Name};
use crate::language::policies::Policy;
use crate::limits;
use crate::model::TargetKind;
use crate::text::{Builder, Value, list, path, shell};

/// The common form: a target, switches, then items under `PRIVATE`, `PUBLIC` and `INTERFACE`.
fn add_to_target(
    this: &mut Evaluator,
    arguments: &[Value],
    property: &str,
    mut prepare: impl FnMut(&mut Evaluator, usize, bool, &[Value]) -> Vec<Value>,
) -> Flow {
    let [name, rest @ ..] = arguments else { return Err(wrong_arguments()) };
    let (id, sections) = (this.target_to_change(name)?, Sections::new(rest, &["PRIVATE", "PUBLIC", "INTERFACE"]));
    let target = &this.project.targets[id];
    if target.opaque || sections.leading.first().is_some_and(|word| *word == "REUSE_FROM") {
        return Ok(());
    }
    if let Some(stray) = sections.leading.iter().find(|word| !matches!(&***word, b"SYSTEM" | b"BEFORE" | b"AFTER")) {
        return Err(unknown_argument(stray));
    }
    if rest.is_empty() {
        return Err(wrong_arguments());
    }
    let takes_own = !target.imported && (target.kind.compiles() || property == "SOURCES");
    let has = |switch: &str| sections.leading.iter().any(|word| *word == switch);
    let (system, before) = (has("SYSTEM"), has("BEFORE"));
    let (own, interface) = (this.name(property), this.names.joined(&[b"INTERFACE_", property.as_bytes()]));
    for (reach, items) in sections.iter() {
        if reach != "INTERFACE" && !takes_own && !items.is_empty() {
            return Err(misuse(format!("\"{name}\" compiles nothing here, so it takes only INTERFACE items")));
        }
        this.check_limits()?;
        let (is_own, is_passed_on) = (reach != "INTERFACE", reach != "PRIVATE");
        let changed = [
            (own, is_own),
            (interface, is_passed_on),
            (names::SYSTEM_INCLUDE_DIRECTORIES, is_own && system),
            (names::INTERFACE_SYSTEM_INCLUDE_DIRECTORIES, is_passed_on && system),
        ];
        for (property, _) in changed.into_iter().filter(|change| change.1) {
            let items = prepare(this, id, property != own, items);
            match &mut this.project.targets[id] {
                target if before => target.properties.prepend(property, &items),
                target => target.append(property, &items, this.site),
            }
        }
    }
    Ok(())
}

fn as_given(_: &mut Evaluator, _: usize, _: bool, items: &[Value]) -> Vec<Value> {
    items.to_vec()
}

/// Paths made absolute from the current source directory, unless a generator expression starts them.
fn anchored(this: &mut Evaluator, items: &[Value]) -> Vec<Value> {
    let base = &this.here().source;
    let anchor = |item: &Value| match item.is_empty() || path::is_absolute(item) || item.starts_with(b"$<") {
        true => item.clone(),
        false => Builder::around(&[base.as_bytes(), b"/"].concat(), item, b""),
    };
    items.iter().map(anchor).collect()
}

fn without_dash_d(items: &[Value]) -> Vec<Value> {
    items.iter().map(|item| item.starting_at(if item.starts_with(b"-D") { 2 } else { 0 })).collect()
}

pub fn target_include_directories(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    add_to_target(this, arguments, "INCLUDE_DIRECTORIES", |this, _, _, items| anchored(this, items))
}

pub fn target_link_directories(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    add_to_target(this, arguments, "LINK_DIRECTORIES", |this, _, _, items| anchored(this, items))
}

pub fn target_compile_definitions(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    add_to_target(this, arguments, "COMPILE_DEFINITIONS", |_, _, _, items| without_dash_d(items))
}

pub fn target_compile_options(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    add_to_target(this, arguments, "COMPILE_OPTIONS", as_given)
}

pub fn target_compile_features(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    add_to_target(this, arguments, "COMPILE_FEATURES", as_given)
}

pub fn target_link_options(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    add_to_target(this, arguments, "LINK_OPTIONS", as_given)
}

pub fn target_precompile_headers(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    add_to_target(this, arguments, "PRECOMPILE_HEADERS", as_given)
}

pub fn target_sources(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    add_to_target(this, arguments, "SOURCES", |this, id, interface, items| {
        let sections = Sections::new(items, &["FILE_SET", "TYPE", "BASE_DIRS", "FILES"]);
        if sections.has("FILE_SET") {
            return file_sets(this, id, interface, &sections);
        }
        let elsewhere = interface || this.project.targets[id].directory != this.directory;
        if elsewhere && this.is_new(Policy::TARGET_SOURCES_ARE_ABSOLUTE) {
            anchored(this, items)
        } else {
            items.to_vec()
        }
    })
}

/// A set of headers makes its base directories include directories. Returns the files that the target itself holds.
fn file_sets(this: &mut Evaluator, id: usize, interface: bool, sections: &Sections<'_>) -> Vec<Value> {
    if sections.all("FILE_SET").chain(sections.all("TYPE")).any(|kind| *kind == "HEADERS") {
        let given: Vec<Value> = sections.all("BASE_DIRS").cloned().collect();
        let bases = if given.is_empty() { vec![this.here().source.as_str().into()] } else { anchored(this, &given) };
        let bases: Vec<Value> = bases.iter().map(|base| Builder::around(b"$<BUILD_INTERFACE:", base, b">")).collect();
        let property = if interface { names::INTERFACE_INCLUDE_DIRECTORIES } else { names::INCLUDE_DIRECTORIES };
        this.project.targets[id].properties.append(property, &bases, b";");
    }
    if interface { Vec::new() } else { anchored(this, &sections.all("FILES").cloned().collect::<Vec<_>>()) }
}

pub fn include_directories(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (before, items) = placement(this, arguments, "CMAKE_INCLUDE_DIRECTORIES_BEFORE");
    let system = items.iter().any(|item| *item == "SYSTEM");
    let items = items.iter().filter(|item| **item != "SYSTEM").flat_map(list::split);
    let tidy = |item: Value| Value::new(path::tidy(item.text().trim_matches([' ', '\r'])).as_bytes(), item.origin());
    let mut items = anchored(this, &items.map(tidy).filter(|item| !item.is_empty()).collect::<Vec<_>>());
    if before {
        items.reverse();
    }
    // Unlike every other directory command, this one also reaches the targets that the directory already has.
    let directory = &mut this.project.directories[this.directory];
    limits::spend(directory.targets.len() as u64 * limits::ELEMENT_WORK);
    let change = |properties: &mut crate::project::Properties| {
        match before {
            true => properties.prepend(names::INCLUDE_DIRECTORIES, &items),
            false => properties.append(names::INCLUDE_DIRECTORIES, &items, b";"),
        }
        if system {
            properties.append(names::SYSTEM_INCLUDE_DIRECTORIES, &items, b";");
        }
    };
    change(&mut directory.properties);
    for &id in &directory.targets {
        let target = &mut this.project.targets[id];
        if !target.imported && target.kind != TargetKind::Utility && !limits::is_exhausted() {
            change(&mut target.properties);
        }
    }
    Ok(())
}

/// Whether the items go first, by `BEFORE`, `AFTER` or the variable that sets the default.
fn placement<'a>(this: &mut Evaluator, arguments: &'a [Value], default: &str) -> (bool, &'a [Value]) {
    match arguments {
        [first, rest @ ..] if *first == "BEFORE" || *first == "AFTER" => (*first == "BEFORE", rest),
        _ => (this.is_on(default), arguments),
    }
}

fn add_to_directory(this: &mut Evaluator, property: Name, items: &[Value]) -> Flow {
    this.here().properties.append(property, items, b";");
    Ok(())
}

pub fn link_directories(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (before, items) = placement(this, arguments, "CMAKE_LINK_DIRECTORIES_BEFORE");
    let items = anchored(this, items);
    if before {
        this.here().properties.prepend(names::LINK_DIRECTORIES, &items);
        return Ok(());
    }
    add_to_directory(this, names::LINK_DIRECTORIES, &items)
}

pub fn add_compile_definitions(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    add_to_directory(this, names::COMPILE_DEFINITIONS, &without_dash_d(arguments))
}

pub fn add_compile_options(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    add_to_directory(this, names::COMPILE_OPTIONS, arguments)
}

pub fn add_link_options(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    add_to_directory(this, names::LINK_OPTIONS, arguments)
}

/// `NAME` or `NAME=VALUE`, if the flag is `-D` or `/D` and nothing but that.
fn definition(flag: &Value) -> Option<Value> {
    let name = flag.strip_prefix(b"-D").or(flag.strip_prefix(b"/D"))?.split(|&byte| byte == b'=').next()?;
    let is_identifier = name.first().is_some_and(|byte| !byte.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_identifier.then(|| flag.starting_at(2))
}

pub fn add_definitions(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    for flag in arguments {
        match definition(flag) {
            Some(definition) => add_to_directory(this, names::COMPILE_DEFINITIONS, &[definition])?,
            None => {
                limits::hold(size_of::<Value>() * flag.len());
                this.here().flags.extend(shell::unix_words(flag));
            }
        }
    }
    Ok(())
}

pub fn remove_definitions(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let directory = this.here();
    let unwanted: rustc_hash::FxHashSet<Value> =
        arguments.iter().map(|flag| definition(flag).unwrap_or(flag.clone())).collect();
    limits::spend(directory.flags.len() as u64 * limits::ELEMENT_WORK);
    directory.flags.retain(|flag| !unwanted.contains(flag));
    if let Some(definitions) = directory.properties.get(names::COMPILE_DEFINITIONS).map(list::split) {
        let kept = Value::list(definitions.iter().filter(|definition| !unwanted.contains(*definition)));
        directory.properties.set(names::COMPILE_DEFINITIONS, Some(kept));
    }
    Ok(())
}
