//! `get_filename_component` and `cmake_path`.

use std::borrow::Cow;
use std::hash::BuildHasher;

use super::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse, unknown_argument, wrong_arguments};
use crate::text::{Value, list, path};
use crate::{limits, truth};

pub fn get_filename_component(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [out, given, component, rest @ ..] = arguments else { return Err(wrong_arguments()) };
    let options = Sections::new(rest, &["BASE_DIR", "PROGRAM_ARGS", "CACHE"]);
    let name = this.names.of(out);
    if options.has("CACHE") && this.lookup(name).is_some_and(|value| !truth::is_not_found(&value)) {
        return Ok(());
    }
    limits::spend(given.len() as u64 * 4);
    let text = given.text();
    let file = path::file_name(&text);
    let dot = |last: bool| if last { file.rfind('.') } else { file.find('.') }.unwrap_or(file.len());
    let result: Cow<str> = match &**component {
        b"DIRECTORY" | b"PATH" => path::parent(&path::tidy(&text)).to_owned().into(),
        b"NAME" => file.into(),
        b"EXT" => file[dot(false)..].into(),
        b"NAME_WE" => file[..dot(false)].into(),
        b"LAST_EXT" => file[dot(true)..].into(),
        b"NAME_WLE" => file[..dot(true)].into(),
        b"ABSOLUTE" | b"REALPATH" => {
            let base = options.one("BASE_DIR").map(|base| this.source_path(base));
            let base = base.as_ref().unwrap_or(&this.project.directories[this.directory].source);
            match text.contains('\\') {
                true => path::absolute(base, &text.replace('\\', "/")).into(),
                false => path::resolved(base, &text),
            }
        }
        b"PROGRAM" => {
            let (program, arguments) = text.split_at(text.find(' ').unwrap_or(text.len()));
            options.one("PROGRAM_ARGS").inspect(|variable| this.set(variable, arguments));
            path::resolved("/usr/bin", program)
        }
        _ => return Err(unknown_argument(component)),
    };
    let result = Value::new(result.as_bytes(), given.origin());
    if options.has("CACHE") {
        this.set_cache(name, result, &"STRING".into(), &Value::default(), true);
    } else {
        this.assign(name, Some(result));
    }
    Ok(())
}

pub fn cmake_path(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [operation, variable, rest @ ..] = arguments else { return Err(wrong_arguments()) };
    let flags = ["NORMALIZE", "LAST_ONLY"];
    let options = Sections::new(rest, &["NORMALIZE", "LAST_ONLY", "OUTPUT_VARIABLE", "BASE_DIRECTORY"]);
    let operands: Vec<&Value> = options.positional(&flags).collect();
    let normalised = |text: &str| if options.has("NORMALIZE") { path::normal(text) } else { text.to_owned() };
    let truth = |holds: bool| if holds { "ON" } else { "OFF" }.to_owned();
    let operation = operation.text();
    let subject = match &*operation {
        "COMPARE" | "CONVERT" | "SET" => Some(variable.clone()),
        "APPEND" | "APPEND_STRING" => Some(this.get_named(variable).unwrap_or_default()),
        _ => this.get_named(variable),
    };
    let subject = subject.ok_or_else(|| misuse(format!("the variable {variable} is not defined")))?;
    limits::spend(operands.iter().chain([&&subject]).map(|text| text.len() as u64 * 8).sum());
    let (text, last_only) = (subject.text(), options.has("LAST_ONLY"));
    if options.has("OUTPUT_VARIABLE") && options.one("OUTPUT_VARIABLE").is_none() {
        return Err(wrong_arguments());
    }
    let separator = this.settings.platform.path_separator();
    let in_place = options.one("OUTPUT_VARIABLE").unwrap_or(variable);
    let (out, result) = match (&*operation, &operands[..]) {
        ("GET", [part, out]) => {
            (*out, path::part(&text, &part.text(), last_only).ok_or_else(|| unknown_argument(part))?.to_owned())
        }
        ("SET", [input]) => (variable, normalised(&input.text())),
        ("APPEND", more) => {
            let mut joined = text.to_string();
            more.iter().for_each(|part| path::append(&mut joined, &part.text()));
            (in_place, joined)
        }
        ("APPEND_STRING", more) => {
            (in_place, Value::join(std::iter::once(&subject).chain(more.iter().copied()), b"").to_string())
        }
        ("NATIVE_PATH", [out]) => (*out, normalised(&text)),
        ("CONVERT", [direction, out]) if **direction == "TO_CMAKE_PATH_LIST" => {
            (*out, text.split(separator).filter(|part| !part.is_empty()).map(normalised).collect::<Vec<_>>().join(";"))
        }
        ("CONVERT", [direction, out]) if **direction == "TO_NATIVE_PATH_LIST" => {
            let parts: Vec<String> = list::split(&subject).iter().map(|part| normalised(&part.text())).collect();
            (*out, parts.join(separator).replace('/', if separator == ";" { "\\" } else { "/" }))
        }
        ("COMPARE", [relation, other, out]) if **relation == "EQUAL" || **relation == "NOT_EQUAL" => {
            (*out, truth((path::components(&text) == path::components(&other.text())) == (**relation == "EQUAL")))
        }
        ("IS_ABSOLUTE" | "IS_RELATIVE", [out]) => (*out, truth(text.starts_with('/') == (operation == "IS_ABSOLUTE"))),
        ("IS_PREFIX", [other, out]) => (*out, truth(path::is_prefix(&normalised(&text), &normalised(&other.text())))),
        ("HASH", [out]) => (*out, format!("{:016x}", rustc_hash::FxBuildHasher.hash_one(path::normal(&text)))),
        (_, [out])
            if let Some(part) = operation.strip_prefix("HAS_").and_then(|part| path::part(&text, part, false)) =>
        {
            (*out, truth(!part.is_empty()))
        }
        (_, [] | [_]) if operands.is_empty() || operation.starts_with("REPLACE_") => {
            let base = options.one("BASE_DIRECTORY").cloned().unwrap_or_else(|| this.here().source.as_str().into());
            let default = if operation.ends_with("_PATH") { base } else { Value::default() };
            let edited =
                path::edit(&text, &operation, &operands.first().copied().unwrap_or(&default).text(), last_only);
            (in_place, normalised(&edited.ok_or_else(|| misuse(format!("has no operation {operation}")))?))
        }
        _ => return Err(wrong_arguments()),
    };
    this.set(out, Value::new(result.as_bytes(), subject.origin()));
    Ok(())
}
