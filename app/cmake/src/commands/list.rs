//! `list`.

use bstr::ByteSlice;

use super::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse, unknown_argument, wrong_arguments};
use crate::language::policies::Policy;
use crate::text::regex::{self, Regexes};
use crate::text::{Builder, Origin, Value, list, number};
use crate::{genex, limits};

pub fn list(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [operation, variable, rest @ ..] = arguments else { return Err(wrong_arguments()) };
    let name = this.names.of(variable);
    if *operation == "APPEND" {
        if !rest.is_empty() {
            this.extend(name, rest, b";");
        }
        return Ok(());
    }
    let found = this.get(name);
    let mut current = found.clone().unwrap_or_default();
    if !this.is_new(Policy::LISTS_KEEP_EMPTY_ELEMENTS) {
        current = Value::list(&list::split(&current));
    }
    let checked = this.is_new(Policy::INDICES_ARE_CHECKED);
    match (&**operation, rest) {
        (b"LENGTH", [out]) => this.set(out, Value::number(list::len(&current))),
        (b"FIND", [wanted, out]) => {
            let position = list::position(&current, wanted).map_or(-1, |position| position as i64);
            // The index stands for the word that was looked for, so that fetching by it keeps the trail.
            this.found_index = Value::new(itoa::Buffer::new().format(position).as_bytes(), wanted.origin());
            this.set(out, this.found_index.clone());
        }
        (b"GET", [_, .., out]) if found.is_none() => this.set(out, "NOTFOUND"),
        (b"GET", [indices @ .., out]) if !indices.is_empty() => {
            let length = list::len(&current);
            limits::spend((current.len() * indices.len()) as u64 / 4);
            this.check_limits()?;
            let mut picked = Vec::new();
            for text in indices {
                let element = list::get(&current, index(text, length, 0, checked)?).unwrap_or_default();
                let looked_up = text.origin() != Origin::NONE && text.origin() == this.found_index.origin();
                picked.push(if looked_up { Value::new(&element, text.origin()) } else { element });
            }
            this.set(out, Value::list(&picked));
        }
        (b"JOIN", [glue, out]) => this.set(out, Value::join(&list::all(&current), glue)),
        (b"SUBLIST", [start, length, out]) => {
            let elements = list::all(&current);
            let (start, length) = (integer(start, checked)?, integer(length, checked)?);
            let tail = usize::try_from(start).ok().filter(|&start| start < elements.len().max(1) && length >= -1);
            let tail =
                if elements.is_empty() { Some(0) } else { tail }.ok_or_else(|| misuse("SUBLIST is out of range"))?;
            this.set(out, Value::list(elements[tail..].iter().take(usize::try_from(length).unwrap_or(usize::MAX))));
        }
        (b"PREPEND" | b"REMOVE_ITEM", []) => {}
        (b"PREPEND", _) => {
            this.assign(name, Some(Value::list(rest.iter().chain(found.iter().filter(|v| !v.is_empty())))))
        }
        (b"POP_BACK" | b"POP_FRONT", outs) => {
            let mut elements = std::collections::VecDeque::from(list::all(&current));
            let mut pop = || if *operation == "POP_BACK" { elements.pop_back() } else { elements.pop_front() };
            if outs.is_empty() {
                pop();
            }
            for out in outs {
                let out = this.names.of(out);
                this.assign(out, pop());
            }
            if !current.is_empty() {
                this.assign(name, Some(Value::list(&elements)));
            }
        }
        (b"TRANSFORM", _) => {
            let (action, out) = match rest {
                [action @ .., keyword, out] if *keyword == "OUTPUT_VARIABLE" => (action, out),
                _ => (rest, variable),
            };
            if found.is_none() {
                this.set(out, "");
                return Ok(());
            }
            let reanchor = !this.is_new(Policy::ANCHOR_MATCHES_ONCE);
            let transformed = transform(list::all(&current), action, &mut this.regexes, reanchor)?;
            this.set(out, transformed);
        }
        _ => {
            let mut elements = list::all(&current);
            rearrange(&mut elements, operation, rest, checked, &mut this.regexes)?;
            if found.is_some() || *operation == "INSERT" {
                this.assign(name, Some(Value::list(&elements)));
            }
        }
    }
    Ok(())
}

/// The operations that change which elements a list has, or their order.
pub fn rearrange(
    elements: &mut Vec<Value>,
    operation: &Value,
    rest: &[Value],
    checked: bool,
    regexes: &mut Regexes,
) -> Flow {
    match (&**operation, rest) {
        (b"INSERT", [at, more @ ..]) if !more.is_empty() => {
            let at = index(at, elements.len(), 1, checked)?;
            elements.splice(at..at, more.iter().cloned());
        }
        (b"REMOVE_ITEM", _) => {
            let unwanted: rustc_hash::FxHashSet<&Value> = rest.iter().collect();
            elements.retain(|element| !unwanted.contains(element));
        }
        (b"REMOVE_AT", [_, ..]) => {
            let mut keep = vec![true; elements.len()];
            for at in rest {
                keep[index(at, elements.len(), 0, checked)?] = false;
            }
            let mut keep = keep.into_iter();
            elements.retain(|_| keep.next() == Some(true));
        }
        (b"REMOVE_DUPLICATES", []) => list::deduplicate(elements),
        (b"REVERSE", []) => elements.reverse(),
        (b"SORT", _) => sort(elements, rest)?,
        (b"FILTER", [mode, regex, pattern]) if *regex == "REGEX" && (*mode == "INCLUDE" || *mode == "EXCLUDE") => {
            let regex = regexes.get(pattern)?;
            elements.retain(|element| regex.find(element).is_some() == (*mode == "INCLUDE"));
        }
        _ => return Err(misuse(format!("has no operation {operation} with these arguments"))),
    }
    Ok(())
}

fn integer(text: &Value, checked: bool) -> Flow<i64> {
    let lenient = (!checked).then(|| number::leading_integer(text));
    number::integer(text).or(lenient).ok_or_else(|| misuse(format!("\"{text}\" is not an index")))
}

/// A position in a list, counted from the end if negative. `beyond` is 1 where the end itself is a position.
pub fn index(text: &Value, length: usize, beyond: usize, checked: bool) -> Flow<usize> {
    let given = integer(text, checked)?;
    let position = usize::try_from(if given < 0 { given + length as i64 } else { given }).ok();
    position
        .filter(|&at| at < length + beyond)
        .ok_or_else(|| misuse(format!("index {given} is outside a list of {length}")))
}

fn sort(elements: &mut [Value], options: &[Value]) -> Flow {
    const CHOICES: [(&str, &[&str]); 3] = [
        ("COMPARE", &["STRING", "FILE_BASENAME", "NATURAL"]),
        ("CASE", &["SENSITIVE", "INSENSITIVE"]),
        ("ORDER", &["ASCENDING", "DESCENDING"]),
    ];
    for (at, option) in options.chunks(2).enumerate() {
        if options[..2 * at].contains(&option[0])
            || !CHOICES.iter().any(|(key, values)| {
                option[0] == *key && option.get(1).is_some_and(|v| values.iter().any(|known| v == known))
            })
        {
            return Err(unknown_argument(&option[0]));
        }
    }
    let chosen = |choice: &str| options.iter().any(|option| *option == choice);
    let (by_name, any_case, natural) = (chosen("FILE_BASENAME"), chosen("INSENSITIVE"), chosen("NATURAL"));
    let key = |element: &Value| {
        let key = element.starting_at(element.rfind_byte(b'/').filter(|_| by_name).map_or(0, |slash| slash + 1));
        if any_case { key.mapped(<[u8]>::make_ascii_lowercase) } else { key }
    };
    limits::spend(elements.len() as u64 * 10 * limits::ELEMENT_WORK);
    let mut keyed: Vec<_> = elements.iter().map(|element| (key(element), element.clone())).collect();
    let descending = chosen("DESCENDING");
    keyed.sort_by(|(a, _), (b, _)| {
        let order = if natural { number::compare_naturally(a, b) } else { (**a).cmp(b) };
        if descending { order.reverse() } else { order }
    });
    elements.iter_mut().zip(keyed).for_each(|(slot, (_, element))| *slot = element);
    Ok(())
}

/// `list(TRANSFORM)` from its action onwards.
pub fn transform(mut elements: Vec<Value>, arguments: &[Value], regexes: &mut Regexes, reanchor: bool) -> Flow<Value> {
    let (action, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let arity = match &**action {
        b"TOUPPER" | b"TOLOWER" | b"STRIP" | b"GENEX_STRIP" => 0,
        b"APPEND" | b"PREPEND" => 1,
        b"REPLACE" => 2,
        _ => return Err(unknown_argument(action)),
    };
    let (operands, selector) = rest.split_at_checked(arity).ok_or_else(wrong_arguments)?;
    let pattern = (*action == "REPLACE").then(|| regexes.get(&operands[0])).transpose()?;
    for at in select(&elements, selector, regexes)? {
        let element = &elements[at];
        elements[at] = match (&**action, &pattern) {
            (_, Some(pattern)) => regex::substitute(element, &pattern.find_all(element, reanchor), &operands[1])?,
            (b"TOUPPER", _) => element.mapped(<[u8]>::make_ascii_uppercase),
            (b"TOLOWER", _) => element.mapped(<[u8]>::make_ascii_lowercase),
            (b"STRIP", _) => list::strip(element),
            (b"GENEX_STRIP", _) => genex::strip(element),
            (b"APPEND", _) => Builder::around(b"", element, &operands[0]),
            _ => Builder::around(&operands[0], element, b""),
        };
        if limits::is_exhausted() {
            break;
        }
    }
    Ok(Value::list(&elements))
}

fn select(elements: &[Value], selector: &[Value], regexes: &mut Regexes) -> Flow<Vec<usize>> {
    let position = |text| index(text, elements.len(), 0, true);
    let selector = Sections::new(selector, &["AT", "FOR", "REGEX"]);
    match (selector.leading, &selector.iter().collect::<Vec<_>>()[..]) {
        ([], []) => Ok((0..elements.len()).collect()),
        ([], [("AT", indices @ [_, ..])]) => indices.iter().map(position).collect(),
        ([], [("FOR", [start, stop, step @ ..])]) if step.len() <= 1 => {
            let step = step.first().map_or(Ok(1), |step| integer(step, true))?;
            let step = usize::try_from(step)
                .ok()
                .filter(|&step| step > 0)
                .ok_or_else(|| misuse("FOR needs a positive step"))?;
            let (start, stop) = (position(start)?, position(stop)?);
            if start <= stop {
                Ok((start..=stop).step_by(step).collect())
            } else {
                Err(misuse("FOR starts after its end"))
            }
        }
        ([], [("REGEX", [pattern])]) => {
            let regex = regexes.get(pattern)?;
            Ok((0..elements.len()).filter(|&at| regex.find(&elements[at]).is_some()).collect())
        }
        _ => Err(misuse("TRANSFORM takes one selector: AT, FOR or REGEX")),
    }
}

/// The command that `list(REMOVE_ITEM)` replaced.
pub fn remove(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    list(this, &[&["REMOVE_ITEM".into()], arguments].concat())
}
