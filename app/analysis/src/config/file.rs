//! Reads `.cmedic.toml`. Every mistake is an error that names its line.

use std::collections::BTreeMap;
use std::ops::Range;

use cmedic_cmake::Platform;
use cmedic_tree::Tree;
use serde::Deserialize;
use toml::Spanned;

use super::policy::{Forbid, Level, Mode, Passthrough, Patterns, Policy, Push};
use crate::error::Error;
use crate::finding::Severity;
use crate::{rules, spelling};

/// Where the file is in a repository.
pub const PATH: &str = ".cmedic.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ConfigFile {
    mode: Mode,
    push: Push,
    fail_on: Option<Severity>,
    branches: Patterns,
    upstream: Option<String>,
    trailer: Option<String>,
    ignore: Patterns,
    rules: BTreeMap<Spanned<String>, Level>,
    forbid: Vec<Forbid>,
    passthrough: Passthrough,
    pub(super) defaults: Table,
    pub(super) configurations: BTreeMap<Spanned<String>, Table>,
    #[serde(skip)]
    text: String,
}

/// `[defaults]`, or one of `[configurations]`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Table {
    pub extends: Option<Spanned<String>>,
    pub enabled: Option<Spanned<bool>>,
    pub source_dir: Option<Spanned<String>>,
    pub platform: Option<Platform>,
    pub preset: Option<Spanned<String>>,
    pub cache_files: Vec<Spanned<String>>,
    pub defines: BTreeMap<String, Value>,
}

impl Table {
    pub fn sets_nothing(&self) -> bool {
        let has_name = [&self.extends, &self.source_dir, &self.preset].iter().any(|name| name.is_some());
        !has_name && self.platform.is_none() && self.cache_files.is_empty() && self.defines.is_empty()
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a definition is a string, a boolean, an integer or a list of them")]
pub(super) enum Value {
    Text(String),
    Switch(bool),
    Number(i64),
    List(Vec<Value>),
}

impl Value {
    pub fn to_cmake(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Switch(on) => if *on { "ON" } else { "OFF" }.to_owned(),
            Self::Number(number) => number.to_string(),
            Self::List(items) => items.iter().map(Self::to_cmake).collect::<Vec<_>>().join(";"),
        }
    }
}

impl Policy {
    /// The policy of a tree, or the default if it has no `.cmedic.toml`.
    pub fn read(tree: &Tree) -> Result<Self, Error> {
        Ok(ConfigFile::read(tree)?.policy())
    }
}

impl ConfigFile {
    pub fn read(tree: &Tree) -> Result<Self, Error> {
        let Some(bytes) = tree.read(PATH)? else { return Ok(Self::default()) };
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        let file = match toml::from_str::<Self>(&text) {
            Ok(file) => Self { text, ..file },
            Err(error) => {
                let at = error.span().unwrap_or_default();
                let message =
                    pasted_by_mistake(&text, at.start).map_or_else(|| explain(error.message()), str::to_owned);
                return Err(mistake(&text, at, message));
            }
        };
        for id in file.rules.keys() {
            if id.get_ref() == "fail_on" {
                return Err(file.mistake(id, "`fail_on` belongs above the first `[table]`".into()));
            }
            rules::find(id.get_ref()).map_err(|error| file.mistake(id, error.to_string()))?;
        }
        if let Some(extends) = &file.defaults.extends {
            return Err(file.mistake(extends, "`extends` belongs in a configuration, not in `[defaults]`".into()));
        }
        Ok(file)
    }

    pub fn policy(&self) -> Policy {
        Policy {
            mode: self.mode,
            push: self.push,
            fail_on: self.fail_on.unwrap_or(Policy::default().fail_on),
            branches: self.branches.clone(),
            upstream: self.upstream.clone(),
            trailer: self.trailer.clone(),
            ignore: self.ignore.clone(),
            rules: self.rules.iter().map(|(id, level)| (id.get_ref().clone(), *level)).collect(),
            forbid: self.forbid.clone(),
            passthrough: self.passthrough.clone(),
        }
    }

    pub(super) fn mistake<T>(&self, at: &Spanned<T>, message: String) -> Error {
        mistake(&self.text, at.span(), message)
    }
}

fn mistake(text: &str, at: Range<usize>, message: String) -> Error {
    let line = text.bytes().take(at.start).filter(|&byte| byte == b'\n').count() as u32 + 1;
    Error::File { path: PATH.to_owned(), line, message }
}

/// What copying from a page leaves in the line of a mistake.
fn pasted_by_mistake(text: &str, at: usize) -> Option<&'static str> {
    let before = text.get(..at)?;
    let line = text[before.rfind('\n').map_or(0, |end| end + 1)..].lines().next()?;
    if line.starts_with("```") {
        Some("this is a Markdown fence, not TOML; delete the line")
    } else if line.split(['"', '\'', '#']).next()?.contains('\u{a0}') {
        Some("this line has a no-break space; write a plain one")
    } else {
        None
    }
}

/// Serde quotes the name that it does not know, then those that it does.
fn explain(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next().filter(|_| message.starts_with("unknown "));
    let message = message.replace("unknown field", "unknown key").replace("unknown variant", "unknown value");
    let message = message
        .replace("wanted string or table", "expected a word in quotes, such as \"off\" or \"warning\" for a rule")
        .replace("map, expected a sequence", "a single table, where each of a list is headed `[[name]]`")
        .replace("expected a sequence", "expected a list in square brackets");
    match (unknown.and_then(|name| spelling::nearest(name, quoted)), message.split_once(", expected")) {
        (Some(likely), Some((problem, _))) => format!("{problem}; did you mean `{likely}`?"),
        _ => message,
    }
}
