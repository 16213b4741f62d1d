//! `string(JSON)`.

use serde_json::Value as Json;

use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse, wrong_arguments};
use crate::limits;
use crate::text::{Value, number};

/// What went wrong, and how many elements of the path were followed to get there.
type Outcome<T> = Result<T, (String, usize)>;

pub fn json(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (out, error_variable, rest) = match arguments {
        [out, keyword, variable, rest @ ..] if *keyword == "ERROR_VARIABLE" => (out, Some(variable), rest),
        [out, rest @ ..] => (out, None, rest),
        [] => return Err(wrong_arguments()),
    };
    let [operation, document, operands @ ..] = rest else { return Err(wrong_arguments()) };
    limits::spend(rest.iter().map(|argument| argument.len() as u64 * 30).sum());
    let (result, error) = match (apply(operation, document, operands), error_variable) {
        (Ok(result), _) => (result, "NOTFOUND".to_owned()),
        (Err((message, _)), None) => return Err(misuse(message)),
        (Err((message, followed)), Some(_)) => {
            (Value::join(operands[..followed].iter().chain([&"NOTFOUND".into()]), b"-"), message)
        }
    };
    error_variable.inspect(|variable| this.set(variable, error));
    this.set(out, result);
    Ok(())
}

fn apply(operation: &Value, document: &Value, operands: &[Value]) -> Outcome<Value> {
    let mut root = parse(document)?;
    let unsuitable = |followed| (format!("{operation} does not apply to this kind of value"), followed);
    match (&**operation, operands) {
        (b"GET", path) => Ok(match descend(&mut root, path)? {
            Json::Null => Value::default(),
            Json::Bool(on) => if *on { "ON" } else { "OFF" }.into(),
            Json::String(text) => text.as_str().into(),
            other => render(other),
        }),
        (b"TYPE", path) => Ok(Value::from(match descend(&mut root, path)? {
            Json::Null => "NULL",
            Json::Bool(_) => "BOOLEAN",
            Json::Number(_) => "NUMBER",
            Json::String(_) => "STRING",
            Json::Array(_) => "ARRAY",
            Json::Object(_) => "OBJECT",
        })),
        (b"LENGTH", path) => match descend(&mut root, path)? {
            Json::Array(items) => Ok(Value::number(items.len())),
            Json::Object(members) => Ok(Value::number(members.len())),
            _ => Err(unsuitable(path.len())),
        },
        (b"MEMBER", [path @ .., index]) => {
            let members = descend(&mut root, path)?.as_object().ok_or_else(|| unsuitable(path.len()))?;
            let mut keys: Vec<_> = members.keys().collect();
            keys.sort();
            position(index).and_then(|at| keys.get(at)).map(|key| key.as_str().into()).ok_or_else(|| absent(operands))
        }
        (b"REMOVE", [path @ .., last]) => {
            match (descend(&mut root, path)?, position(last)) {
                (Json::Object(members), _) => drop(members.remove(&*last.text())),
                (Json::Array(items), Some(at)) if at < items.len() => drop(items.remove(at)),
                _ => return Err(absent(operands)),
            }
            Ok(render(&mut root))
        }
        (b"SET", [path @ .., last, new]) => {
            match (descend(&mut root, path)?, position(last), parse(new)?) {
                (Json::Object(members), _, new) => drop(members.insert(last.to_string(), new)),
                (Json::Array(items), Some(at), new) if at < items.len() => items[at] = new,
                (Json::Array(items), Some(_), new) => items.push(new),
                _ => return Err(unsuitable(path.len())),
            }
            Ok(render(&mut root))
        }
        (b"EQUAL", [other]) => Ok(if root == parse(other)? { "ON" } else { "OFF" }.into()),
        _ => Err((format!("has no operation JSON {operation} with these arguments"), 0)),
    }
}

fn parse(text: &Value) -> Outcome<Json> {
    serde_json::from_slice(text).map_err(|error| (format!("the text is not JSON: {error}"), 0))
}

fn position(index: &Value) -> Option<usize> {
    number::integer(index).and_then(|index| usize::try_from(index).ok())
}

fn absent(path: &[Value]) -> (String, usize) {
    (format!("member '{}' not found", Value::join(path, b" ")), path.len())
}

fn descend<'a>(root: &'a mut Json, path: &[Value]) -> Outcome<&'a mut Json> {
    path.iter().enumerate().try_fold(root, |node, (depth, step)| {
        let child =
            if node.is_array() { position(step).and_then(|at| node.get_mut(at)) } else { node.get_mut(&*step.text()) };
        child.ok_or_else(|| absent(&path[..=depth]))
    })
}

/// The same document as CMake would write, though not always with the same white space.
fn render(value: &mut Json) -> Value {
    value.sort_all_objects();
    format!("{value:#}").into()
}
