//! Checks a request and its answer against GitHub's OpenAPI description.
//!
//! A request must fit in full. An answer may leave out fields, since the stand-in gives only those that matter here,
//! but each one that it gives must be in the description with that type.

use std::path::Path;
use std::sync::OnceLock;

use serde_json::{Map, Value, json};

use crate::http::{Answer, Call};

pub fn check(description: &Path, call: &Call, path: &str, answer: &Answer) -> Result<(), String> {
    static DESCRIPTION: OnceLock<Value> = OnceLock::new();
    let document = DESCRIPTION.get_or_init(|| {
        let bytes = std::fs::read(description).expect("GitHub's OpenAPI description, which tests/run installs");
        serde_json::from_slice(&bytes).expect("the description is JSON")
    });
    let operation = operation(document, &call.method.to_lowercase(), path).ok_or("no such operation")?;

    let declared = operation["parameters"].as_array().into_iter().flatten();
    let declared: Vec<_> = declared.map(|parameter| &follow(document, parameter)["name"]).collect();
    let given: Vec<(String, String)> = serde_urlencoded::from_str(&call.query).map_err(|error| error.to_string())?;
    if let Some((name, _)) = given.iter().find(|(name, _)| !declared.iter().any(|known| *known == name)) {
        return Err(format!("no such parameter: {name}"));
    }
    let content = |part: &Value| follow(document, part)["content"]["application/json"]["schema"].clone();
    if !call.json.is_null() {
        validate(convert(document, &content(&operation["requestBody"]), &call.json, true), &call.json)
            .map_err(|why| format!("the request: {why}"))?;
    }
    if answer.status >= 300 {
        return Ok(());
    }
    let response = operation["responses"].get(answer.status.to_string()).ok_or("no such status")?;
    let mut body: Value = serde_json::from_slice(&answer.body).map_err(|error| error.to_string())?;
    // The description has no way to show a deleted fork, which the live service is reported to give as null.
    if let Some(head) = body.get_mut("head").and_then(Value::as_object_mut) {
        head.retain(|name, value| name != "repo" || !value.is_null());
    }
    validate(convert(document, &content(response), &body, false), &body).map_err(|why| format!("the answer: {why}"))
}

/// The operation whose template fits with the most literal segments. A last parameter may hold slashes.
fn operation<'a>(document: &'a Value, method: &str, path: &str) -> Option<&'a Value> {
    let fit = |template: &str| {
        let wanted: Vec<_> = template.split('/').collect();
        let given: Vec<_> = path.splitn(wanted.len(), '/').collect();
        let fits = given.len() == wanted.len() && wanted.iter().zip(given).all(|(a, b)| a.starts_with('{') || *a == b);
        fits.then(|| wanted.iter().filter(|segment| !segment.starts_with('{')).count())
    };
    let paths = document["paths"].as_object()?.iter();
    let candidates = paths.filter_map(|(template, item)| Some((item.get(method)?, fit(template)?)));
    candidates.max_by_key(|(_, literals)| *literals).map(|(operation, _)| operation)
}

fn follow<'a>(document: &'a Value, value: &'a Value) -> &'a Value {
    value["$ref"].as_str().and_then(|target| document.pointer(&target[1..])).unwrap_or(value)
}

/// Turns an OpenAPI 3.0 schema into a JSON Schema that allows no undeclared field.
///
/// The description is large, so only the properties that `sample` has are carried over.
fn convert(document: &Value, schema: &Value, sample: &Value, whole: bool) -> Value {
    let Some(schema) = follow(document, schema).as_object() else { return json!({}) };
    let mut result = Map::new();
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                let present = properties.iter().filter(|(name, _)| sample.get(name).is_some());
                let present = present.map(|(name, it)| (name.clone(), convert(document, it, &sample[name], whole)));
                result.insert(keyword.clone(), Value::Object(present.collect()));
                if schema.get("additionalProperties").is_none_or(|open| open == false) {
                    result.insert("additionalProperties".to_owned(), false.into());
                }
            }
            ("items", _) => {
                let each = sample.as_array().into_iter().flatten().map(|item| convert(document, value, item, whole));
                if sample.as_array().is_some_and(|items| !items.is_empty()) {
                    result.insert("prefixItems".to_owned(), each.collect());
                }
            }
            ("oneOf" | "anyOf", Value::Array(choices)) => {
                let choices = choices.iter().map(|choice| convert(document, choice, sample, whole));
                result.insert("anyOf".to_owned(), choices.collect());
            }
            ("required", _) if whole => _ = result.insert(keyword.clone(), value.clone()),
            ("type" | "enum" | "maxLength" | "maxItems", _) => _ = result.insert(keyword.clone(), value.clone()),
            _ => {}
        }
    }
    if sample.is_null() && schema.get("nullable") == Some(&Value::Bool(true)) { json!({}) } else { result.into() }
}

fn validate(schema: Value, value: &Value) -> Result<(), String> {
    const NAME: &str = "urn:schema";
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource(NAME, schema).map_err(|error| error.to_string())?;
    let index = compiler.compile(NAME, &mut schemas).map_err(|error| format!("{error:#}"))?;
    schemas.validate(value, index).map_err(|error| format!("{error:#}"))
}
