//! `set`, `unset`, `option` and `mark_as_advanced`.

use super::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse, wrong_arguments};
use crate::language::names::Name;
use crate::language::policies::Policy;
use crate::text::{Value, list, path};
use crate::{limits, truth};

/// `X` in `ENV{X}` or `CACHE{X}`.
fn inside(variable: &Value, table: &[u8]) -> Option<Value> {
    (variable.starts_with(table) && variable.len() > table.len() + 1)
        .then(|| variable.slice(table.len()..variable.len() - 1))
}

pub fn set(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (variable, values) = arguments.split_first().ok_or_else(wrong_arguments)?;
    if let Some(name) = inside(variable, b"ENV{") {
        limits::hold(64);
        let value = values.first().cloned().unwrap_or_default();
        if !value.is_empty() || this.environment.contains_key(&name) {
            this.environment.insert(name, value);
        }
        return Ok(());
    }
    if let Some(name) = inside(variable, b"CACHE{") {
        let value_at = values.iter().position(|value| *value == "VALUE").ok_or_else(|| misuse("needs VALUE"))?;
        let options = Sections::new(&values[..value_at], &["TYPE", "HELP", "FORCE"]);
        let name = this.names.of(&name);
        let earlier = this.slot(name).cache.as_ref().and_then(|entry| entry.kind.clone());
        let kind = options.one("TYPE").cloned().or(earlier).unwrap_or_else(|| "STRING".into());
        let help = Value::join(options.all("HELP"), b"");
        this.set_cache(name, Value::list(&values[value_at + 1..]), &kind, &help, options.has("FORCE"));
        return Ok(());
    }
    let name = this.names.of(variable);
    let value = |values: &[Value]| (!values.is_empty()).then(|| Value::list(values));
    match values {
        [values @ .., last] if *last == "PARENT_SCOPE" => this.raise(name, value(values)),
        [values @ .., cache, kind, help, force] if *cache == "CACHE" && *force == "FORCE" => {
            this.set_cache(name, Value::list(values), kind, help, true);
        }
        [values @ .., cache, kind, help] if *cache == "CACHE" && *help != "FORCE" => {
            this.set_cache(name, Value::list(values), kind, help, false);
        }
        [.., cache, _] | [.., cache] if *cache == "CACHE" => {
            return Err(misuse("CACHE needs a type and a description"));
        }
        [_, _, _, .., force] if *force == "FORCE" => return Err(misuse("FORCE needs CACHE, a type and a description")),
        _ => this.assign(name, value(values)),
    }
    Ok(())
}

pub fn unset(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (variable, options) = arguments.split_first().ok_or_else(wrong_arguments)?;
    if let Some(name) = inside(variable, b"ENV{") {
        this.environment.remove(&name);
        return Ok(());
    }
    let in_cache = inside(variable, b"CACHE{");
    let name = this.names.of(in_cache.as_ref().unwrap_or(variable));
    match options {
        [] if in_cache.is_some() => this.slot(name).cache = None,
        [] => this.assign(name, None),
        [option] if *option == "CACHE" => this.slot(name).cache = None,
        [option] if *option == "PARENT_SCOPE" => this.raise(name, None),
        _ => return Err(misuse("takes a variable, and CACHE or PARENT_SCOPE")),
    }
    Ok(())
}

pub fn option(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (variable, help, on) = match arguments {
        [variable, help] => (variable, help, false),
        [variable, help, value] => (variable, help, truth::is_on(value)),
        _ => return Err(wrong_arguments()),
    };
    let name = this.names.of(variable);
    let value = Value::from(if on { "ON" } else { "OFF" });
    if this.is_new(Policy::OPTION_HONOURS_VARIABLE) && this.normal_value(name).is_some() {
        this.note_cache_declaration(name, &value, true);
    } else {
        let is_declared = this.slot(name).cache.as_ref().is_some_and(|entry| entry.kind.is_some());
        this.set_cache(name, value, &"BOOL".into(), help, false);
        if !is_declared && this.normal_value(name).is_some() {
            this.provide(name, None);
        }
    }
    Ok(())
}

pub fn mark_as_advanced(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let advanced = this.name("ADVANCED");
    for variable in arguments {
        let name = this.names.of(variable);
        if let Some(entry) = &mut this.slot(name).cache
            && (arguments[0] == "CLEAR" || arguments[0] == "FORCE" || !entry.properties.contains_key(&advanced))
        {
            entry.properties.insert(advanced, Value::flag(arguments[0] != "CLEAR"));
        }
    }
    Ok(())
}

impl Evaluator {
    /// `set(... CACHE ...)`: an entry that exists keeps its value unless forced.
    pub fn set_cache(&mut self, name: Name, mut value: Value, kind: &Value, help: &Value, force: bool) {
        const KINDS: [&str; 7] = ["BOOL", "PATH", "FILEPATH", "STRING", "INTERNAL", "STATIC", "UNINITIALIZED"];
        let kind = if KINDS.iter().any(|known| kind == known) { kind.clone() } else { "STRING".into() };
        // INTERNAL overwrites an entry too, but not a `-D` that has no type yet.
        let replaces = force || kind == "INTERNAL";
        self.note_cache_declaration(name, &value, !replaces);
        match &self.slot(name).cache {
            Some(entry) if !replaces && entry.kind.is_some() => return,
            Some(entry) if entry.kind.is_none() => {
                if !force {
                    value = entry.value.clone();
                }
                if kind.ends_with(b"PATH") {
                    let resolve = |file: Value| match truth::is_off(&file) {
                        true => file,
                        false => path::absolute(crate::BUILD_ROOT, &file.text()).into(),
                    };
                    value = Value::list(&list::split(&value).into_iter().map(resolve).collect::<Vec<_>>());
                }
            }
            _ => {}
        }
        self.store(name, value, (kind != "UNINITIALIZED").then_some(kind));
        let help_string = self.name("HELPSTRING");
        if let Some(entry) = &mut self.slot(name).cache {
            entry.properties.insert(help_string, help.clone());
        }
        if !self.is_new(Policy::CACHE_KEEPS_VARIABLE) && self.normal_value(name).is_some() {
            self.provide(name, None);
        }
    }
}
