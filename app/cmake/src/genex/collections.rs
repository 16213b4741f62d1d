//! Generator expressions over lists and paths, which share their work with `list` and `cmake_path`.

use crate::commands::{list_index, rearrange_list, transform_list};
use crate::failure::Flow;
use crate::generate::Generator;
use crate::limits;
use crate::text::{Value, list, number, path};

impl Generator<'_> {
    pub(super) fn collection(&mut self, name: &str, parameters: &[Value]) -> Flow<Option<Value>> {
        Ok(match (name, parameters) {
            ("JOIN", [items, glue @ ..]) if !glue.is_empty() => {
                Some(Value::join(&list::split(items), &Value::join(glue, b",")))
            }
            ("REMOVE_DUPLICATES" | "FILTER", [items, rest @ ..]) => self.list_operation(&name.into(), items, rest)?,
            ("LIST", [operation, items, rest @ ..]) => self.list_operation(operation, items, rest)?,
            ("PATH", [operation, rest @ ..]) => path_operation(&operation.text(), rest),
            ("PATH_EQUAL", [a, b]) => Some(Value::flag(path::components(&a.text()) == path::components(&b.text()))),
            ("SHELL_PATH", [paths]) => Some(Value::join(&list::split(paths), b":")),
            _ => None,
        })
    }

    fn list_operation(&mut self, operation: &Value, items: &Value, rest: &[Value]) -> Flow<Option<Value>> {
        let (mut elements, regexes) = (list::all(items), &mut self.state.regexes);
        let flat: Vec<Value> = rest.iter().flat_map(list::all).collect();
        match (&**operation, rest) {
            (b"LENGTH", []) => return Ok(Some(Value::number(elements.len()))),
            (b"FIND", [wanted]) => {
                return Ok(Some(Value::number(list::position(items, wanted).map_or(-1, |at| at as i64))));
            }
            (b"JOIN", [glue]) => return Ok(Some(Value::join(&elements, glue))),
            (b"TRANSFORM", _) if elements.is_empty() => {}
            (b"TRANSFORM", _) => return transform_list(elements, rest, regexes, false).map(Some),
            (b"GET", [_, ..]) => {
                let pick = |at| Ok(elements[list_index(at, elements.len(), 0, true)?].clone());
                elements = flat.iter().map(pick).collect::<Flow<_>>()?;
            }
            (b"SUBLIST", [start, length]) => {
                let start = if elements.is_empty() { 0 } else { list_index(start, elements.len(), 0, true)? };
                elements.drain(..start);
                elements.truncate(usize::try_from(number::leading_integer(length)).unwrap_or(usize::MAX));
            }
            (b"APPEND", _) => elements.extend_from_slice(rest),
            (b"PREPEND", _) => drop(elements.splice(..0, rest.iter().cloned())),
            (b"POP_BACK", []) => drop(elements.pop()),
            (b"POP_FRONT", []) => drop(elements.drain(..elements.len().min(1))),
            (b"FILTER", [mode, pattern]) => {
                rearrange_list(
                    &mut elements,
                    operation,
                    &[mode.clone(), "REGEX".into(), pattern.clone()],
                    true,
                    regexes,
                )?;
            }
            (b"SORT", _) => {
                let options: Vec<Value> =
                    rest.iter().flat_map(|option| option.split(|&byte| byte == b':')).map(Value::from).collect();
                rearrange_list(&mut elements, operation, &options, true, regexes)?;
            }
            _ => rearrange_list(&mut elements, operation, &flat, true, regexes)?,
        }
        Ok(Some(Value::list(&elements)))
    }
}

fn path_operation(operation: &str, parameters: &[Value]) -> Option<Value> {
    let option =
        parameters.first().filter(|first| (**first == "NORMALIZE" || **first == "LAST_ONLY") && parameters.len() > 1);
    let (paths, operands) = parameters[usize::from(option.is_some())..].split_first()?;
    let (last_only, normalise) =
        (option.is_some_and(|it| *it == "LAST_ONLY"), option.is_some_and(|it| *it == "NORMALIZE"));
    let normalised = |text: &str| if normalise { path::normal(text) } else { text.to_owned() };
    let operand = operands.first().cloned().unwrap_or_default();
    let (whole, operand) = (paths.text(), operand.text());
    match operation {
        "IS_ABSOLUTE" | "IS_RELATIVE" => {
            return Some(Value::flag(whole.starts_with('/') == (operation == "IS_ABSOLUTE")));
        }
        "IS_PREFIX" => return Some(Value::flag(path::is_prefix(&normalised(&whole), &normalised(&operand)))),
        _ if let Some(part) = operation.strip_prefix("HAS_") => {
            return Some(Value::flag(!path::part(&whole, part, false)?.is_empty()));
        }
        _ => {}
    }
    let each = |text: &str| match operation {
        "CMAKE_PATH" | "NATIVE_PATH" => Some(text.to_owned()),
        "APPEND" => Some(operands.iter().fold(text.to_owned(), |mut joined, more| {
            path::append(&mut joined, &more.text());
            joined
        })),
        _ if let Some(part) = operation.strip_prefix("GET_") => path::part(text, part, last_only).map(str::to_owned),
        _ => path::edit(text, operation, &operand, last_only),
    };
    let elements = list::split(paths);
    let within_limits = elements.iter().take_while(|_| !limits::is_exhausted());
    let results: Option<Vec<Value>> =
        within_limits.map(|text| each(&text.text()).map(|result| normalised(&result).into())).collect();
    Some(Value::list(&results?))
}
