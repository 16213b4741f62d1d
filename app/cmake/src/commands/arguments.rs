//! `cmake_parse_arguments` and `separate_arguments`.

use smallvec::SmallVec;

use crate::Platform;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse, unknown_argument, wrong_arguments};
use crate::language::names;
use crate::language::policies::Policy;
use crate::limits;
use crate::text::{Value, list, number, shell};

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    One,
    Many,
}

struct Keyword {
    text: Value,
    takes: Takes,
    seen: bool,
    values: Vec<Value>,
}

pub fn cmake_parse_arguments(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (prefix, declared, given, whole) = match arguments {
        [mode, first, prefix, declared @ ..] if *mode == "PARSE_ARGV" && declared.len() == 3 => {
            let first = number::integer(first).ok_or_else(|| misuse("PARSE_ARGV needs the index to start from"))?;
            let count = this.lookup(names::ARGC).and_then(|count| number::integer(&count));
            let mut given = Vec::new();
            for position in first..count.ok_or_else(|| misuse("PARSE_ARGV works only in a function"))? {
                let name = this.names.joined(&[b"ARGV", itoa::Buffer::new().format(position).as_bytes()]);
                given.push(this.lookup(name).ok_or_else(|| misuse(format!("ARGV{position} is not set")))?);
            }
            (prefix, declared, given, true)
        }
        [prefix, rest @ ..] if rest.len() >= 3 && *prefix != "PARSE_ARGV" => {
            let mut given = Vec::with_capacity(rest.len());
            rest[3..].iter().for_each(|argument| list::extend(&mut given, argument));
            (prefix, &rest[..3], given, false)
        }
        _ => return Err(wrong_arguments()),
    };
    let mut keywords = SmallVec::<[Keyword; 32]>::new();
    for (texts, takes) in declared.iter().zip([Takes::Nothing, Takes::One, Takes::Many]) {
        list::for_each(texts, |text| {
            if !text.is_empty() {
                keywords.push(Keyword { text, takes, seen: false, values: Vec::new() });
            }
        });
    }
    limits::spend((keywords.len() * (given.len() + 100)) as u64);
    this.check_limits()?;

    let (mut unparsed, mut without_values) = (Vec::new(), Vec::new());
    let (mut current, mut awaiting) = (None::<usize>, None::<usize>);
    for argument in given {
        if let Some(index) = keywords.iter().position(|keyword| keyword.text == argument) {
            without_values.extend(awaiting.map(|index| keywords[index].text.clone()));
            keywords[index].seen = true;
            current = Some(index).filter(|_| keywords[index].takes != Takes::Nothing);
            awaiting = current;
            continue;
        }
        match current.map(|index| &mut keywords[index]) {
            Some(keyword) if keyword.takes == Takes::One => (keyword.values, current) = (vec![argument], None),
            Some(keyword) => keyword.values.push(argument),
            None => unparsed.push(argument),
        }
        awaiting = None;
    }
    without_values.extend(awaiting.map(|index| keywords[index].text.clone()));
    without_values.sort_by(|a, b| (**a).cmp(b));
    without_values.dedup();

    let join = |values: &[Value]| {
        (!values.is_empty()).then(|| if whole { list::escaped(values) } else { Value::list(values) })
    };
    let keeps_empty = whole && this.is_new(Policy::EMPTY_SINGLE_VALUE_IS_DEFINED);
    let truths = [Value::from("FALSE"), Value::from("TRUE")];
    // A keyword declared twice is filled under its first declaration, so of each kind that one is stored last.
    for keyword in keywords.chunk_by(|a, b| a.takes == b.takes).flat_map(|kind| kind.iter().rev()) {
        let value = match keyword.takes {
            Takes::Nothing => Some(truths[usize::from(keyword.seen)].clone()),
            Takes::One if keeps_empty && keyword.seen => Some(keyword.values.first().cloned().unwrap_or_default()),
            Takes::One => keyword.values.first().filter(|value| !value.is_empty()).cloned(),
            Takes::Many => join(&keyword.values),
        };
        let name = this.names.joined(&[prefix, b"_", &keyword.text]);
        this.provide_keyword(name, value);
    }
    for (suffix, values) in [("_UNPARSED_ARGUMENTS", unparsed), ("_KEYWORDS_MISSING_VALUES", without_values)] {
        let name = this.names.joined(&[prefix, suffix.as_bytes()]);
        this.provide_keyword(name, join(&values));
    }
    Ok(())
}

pub fn separate_arguments(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (variable, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let Some((mode, rest)) = rest.split_first() else {
        if let Some(value) = this.get_named(variable) {
            this.set(variable, list::replace(&value, b" ", &";".into()));
        }
        return Ok(());
    };
    let has = |switch: &str| rest.iter().any(|word| *word == switch);
    if has("SEPARATE_ARGS") && !has("PROGRAM") {
        return Err(misuse("SEPARATE_ARGS needs PROGRAM"));
    }
    let line = match rest.iter().filter(|word| **word != "PROGRAM" && **word != "SEPARATE_ARGS").collect::<Vec<_>>()[..]
    {
        [] => Value::default(),
        [line] => line.clone(),
        _ => return Err(wrong_arguments()),
    };
    let words = match &**mode {
        b"WINDOWS_COMMAND" => shell::windows_words(&line),
        b"NATIVE_COMMAND" if this.settings.platform == Platform::Windows => shell::windows_words(&line),
        b"UNIX_COMMAND" | b"NATIVE_COMMAND" => shell::unix_words(&line),
        _ => return Err(unknown_argument(mode)),
    };
    this.set(variable, list::escaped(&words));
    Ok(())
}
