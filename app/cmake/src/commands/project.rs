//! `project`, `enable_language`, `cmake_minimum_required` and `cmake_policy`.

use std::cmp::Ordering;

use bstr::ByteSlice;

use super::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse, unknown_argument, wrong_arguments};
use crate::language::policies::{Policies, Policy, VERSION};
use crate::text::{Value, list, number};

pub fn cmake_minimum_required(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let options = Sections::new(arguments, &["VERSION", "FATAL_ERROR"]);
    let Some(range) = options.one("VERSION") else {
        return options.leading.first().map_or(Ok(()), |word| Err(unknown_argument(word)));
    };
    let minimum = range.slice(0..range.find("...").unwrap_or(range.len()));
    if number::compare_versions(&minimum, VERSION.as_bytes()) == Ordering::Greater {
        this.assume(format!("cmake_minimum_required({minimum})"), format!("behaves as CMake {VERSION}"));
    }
    this.define("CMAKE_MINIMUM_REQUIRED_VERSION", minimum);
    set_policy_version(this, range)
}

fn set_policy_version(this: &mut Evaluator, range: &Value) -> Flow {
    if !range.first().is_some_and(u8::is_ascii_digit) || !range.contains(&b'.') {
        return Err(misuse(format!("\"{range}\" is not a version")));
    }
    if range.split_once_str("...").is_some_and(|(low, high)| number::compare_versions(low, high).is_gt()) {
        return Err(misuse(format!("the range \"{range}\" ends before it starts")));
    }
    let floor = this.setting("CMAKE_POLICY_VERSION_MINIMUM").unwrap_or_default();
    let version =
        range.split_str("...").chain([&*floor]).max_by(|a, b| number::compare_versions(a, b)).unwrap_or_default();
    let policies = Policies::of_version(version, |policy| {
        let default = this.setting(&format!("CMAKE_POLICY_DEFAULT_{}", policy.name()));
        default.filter(|default| !default.is_empty()).map(|default| default == "NEW")
    });
    this.policies.change(|current| *current = policies);
    Ok(())
}

pub fn cmake_policy(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (mode, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let policy =
        |name: &Value| Policy::parse(name).ok_or_else(|| misuse(format!("CMake {VERSION} has no policy {name}")));
    match (&**mode, rest) {
        (b"VERSION", [range]) => set_policy_version(this, range)?,
        (b"SET", [name, state]) if *state == "NEW" || *state == "OLD" => {
            this.policies.set(policy(name)?, *state == "NEW")
        }
        (b"GET", [name, variable, scope @ ..]) => {
            let state = if scope.is_empty() { this.policies.current } else { this.policies.outer() }.get(policy(name)?);
            this.set(variable, state.map_or("", |new| if new { "NEW" } else { "OLD" }));
        }
        (b"GET_WARNING", [name, variable]) => this.set(variable, format!("Policy {} is not set", policy(name)?.name())),
        (b"PUSH", []) => this.policies.push(),
        (b"POP", []) if this.policies.pop() => {}
        (b"POP", []) => return Err(misuse("POP has no PUSH")),
        _ => return Err(unknown_argument(mode)),
    }
    Ok(())
}

pub fn project(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (name, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let options =
        Sections::new(rest, &["VERSION", "COMPAT_VERSION", "SPDX_LICENSE", "DESCRIPTION", "HOMEPAGE_URL", "LANGUAGES"]);
    if options.each("VERSION").count() > 1 || options.all("VERSION").count() > 1 {
        return Err(misuse("takes one VERSION, and LANGUAGES before any language that follows it"));
    }
    include_hooks(this, &["CMAKE_PROJECT_INCLUDE_BEFORE", &format!("CMAKE_PROJECT_{name}_INCLUDE_BEFORE")])?;
    let top_level = this.directory == 0;
    let (source, binary) = (Value::from(&*this.here().source), Value::from(&*this.here().binary));
    for (suffix, value) in
        [("SOURCE_DIR", source), ("BINARY_DIR", binary), ("IS_TOP_LEVEL", if top_level { "ON" } else { "OFF" }.into())]
    {
        let own = this.name(&format!("{name}_{suffix}"));
        this.store(own, value.clone(), Some("STATIC".into()));
        if this.is_new(Policy::PROJECT_SETS_NORMAL_VARIABLES) || this.normal_value(own).is_some() {
            this.provide(own, Some(value.clone()));
        }
        this.define(&format!("PROJECT_{suffix}"), value);
    }
    this.define("PROJECT_NAME", name.clone());

    let mut details = vec![("NAME".to_owned(), name.clone())];
    for detail in ["DESCRIPTION", "HOMEPAGE_URL", "COMPAT_VERSION", "SPDX_LICENSE"] {
        details.push((detail.to_owned(), options.one(detail).cloned().unwrap_or_default()));
    }
    let version = options.one("VERSION").cloned().unwrap_or_default();
    let parts = version_parts(&version, this.is_new(Policy::PROJECT_KEEPS_LEADING_ZEROS))?;
    if !parts.is_empty() || this.is_new(Policy::PROJECT_CLEARS_VERSION) {
        details.push(("VERSION".to_owned(), Value::join(&parts, b".")));
        for (index, part) in ["MAJOR", "MINOR", "PATCH", "TWEAK"].iter().enumerate() {
            details.push((format!("VERSION_{part}"), parts.get(index).cloned().unwrap_or_default()));
        }
    }
    for (detail, value) in details {
        let of_top = this.name(&format!("CMAKE_PROJECT_{detail}"));
        if top_level || this.lookup(of_top).is_none() {
            this.store(of_top, value.clone(), Some("STATIC".into()));
        }
        for variable in [format!("PROJECT_{detail}"), format!("{name}_{detail}")].iter().filter(|_| detail != "NAME") {
            // Without a VERSION, only what an outer project set is emptied.
            if options.has("VERSION") || !detail.starts_with("VERSION") || this.setting(variable).is_some() {
                this.define(variable, value.clone());
            }
        }
    }

    let mut languages: Vec<Value> = options.leading.iter().chain(options.all("LANGUAGES")).cloned().collect();
    if languages.is_empty() && !options.has("LANGUAGES") {
        languages = vec!["C".into(), "CXX".into()];
    }
    this.enable_languages(&languages)?;
    include_hooks(this, &["CMAKE_PROJECT_INCLUDE", &format!("CMAKE_PROJECT_{name}_INCLUDE")])
}

fn version_parts(version: &Value, keep_zeros: bool) -> Flow<Vec<Value>> {
    let parts = if version.is_empty() { Vec::new() } else { version.split_str(".").collect() };
    if parts.len() > 4 || !parts.iter().all(|part| !part.is_empty() && part.iter().all(u8::is_ascii_digit)) {
        return Err(misuse(format!("VERSION \"{version}\" is not one to four numbers")));
    }
    Ok(parts
        .into_iter()
        .map(|part| if keep_zeros { part.into() } else { Value::number(number::leading_integer(part)) })
        .collect())
}

/// Includes the files or modules that each of these variables lists.
pub fn include_hooks(this: &mut Evaluator, variables: &[&str]) -> Flow {
    for variable in variables {
        for file in list::split(&this.setting(variable).unwrap_or_default()) {
            super::directories::include(this, &[file])?;
        }
    }
    Ok(())
}

pub fn enable_language(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    this.enable_languages(&arguments.iter().filter(|word| **word != "OPTIONAL").cloned().collect::<Vec<_>>())
}

pub fn enable_testing(this: &mut Evaluator, _: &[Value]) -> Flow {
    this.define("CMAKE_TESTING_ENABLED", "1");
    Ok(())
}
