//! Reads the targets of a build through CMake's file API.

use std::path::Path;
use std::{fs, io};

use serde_json::Value;

/// Asks the next run of CMake in `build` to describe its targets.
pub fn request(build: &Path) -> io::Result<()> {
    let queries = build.join(".cmake/api/v1/query");
    fs::create_dir_all(&queries)?;
    fs::write(queries.join("codemodel-v2"), "")
}

/// The targets that are not imported. Each reply goes through `decode` first.
pub fn targets(build: &Path, decode: impl Fn(&[u8]) -> String) -> io::Result<Vec<Value>> {
    let replies = build.join(".cmake/api/v1/reply");
    let reply = |name: &str| io::Result::Ok(serde_json::from_str::<Value>(&decode(&fs::read(replies.join(name))?))?);
    let files = fs::read_dir(&replies)?.flatten().flat_map(|entry| entry.file_name().into_string());
    let index = reply(&files.filter(|name| name.starts_with("index-")).max().unwrap_or_default())?;
    let model = reply(text(&index["reply"]["codemodel-v2"]["jsonFile"]))?;
    let files = ["targets", "abstractTargets"].map(|list| texts(&model["configurations"][0], list, "jsonFile"));
    let all = files.into_iter().flatten().map(reply).collect::<io::Result<Vec<_>>>()?;
    Ok(all.into_iter().filter(|target| target["imported"] != true).collect())
}

pub fn text(value: &Value) -> &str {
    value.as_str().expect("the file API has a string here")
}

pub fn items<'a>(object: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    object[key].as_array().into_iter().flatten()
}

pub fn texts<'a>(object: &'a Value, list: &str, key: &'a str) -> impl Iterator<Item = &'a str> {
    items(object, list).map(move |item| text(&item[key]))
}

/// The targets, or else the text, of a list of links or dependencies.
pub fn names<'a>(target: &'a Value, list: &str) -> impl Iterator<Item = &'a str> {
    let written = items(target, list).map(|link| link["id"].as_str().unwrap_or_else(|| text(&link["fragment"])));
    written.map(|name| name.split_once("::@").map_or(name, |(name, _)| name))
}
