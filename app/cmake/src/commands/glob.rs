//! `file(GLOB)`, `file(GLOB_RECURSE)` and `aux_source_directory`.

use std::rc::Rc;

use crate::evaluator::Evaluator;
use crate::failure::{Flow, wrong_arguments};
use crate::text::regex::Regex;
use crate::text::{Builder, Value, path};
use crate::{limits, truth};

pub fn glob(this: &mut Evaluator, arguments: &[Value], recurse: bool) -> Flow {
    let (out, mut rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let (mut directories_too, mut base, mut found) = (!recurse, None, Vec::new());
    while let Some(argument) = rest.split_off_first() {
        match &**argument {
            b"LIST_DIRECTORIES" => directories_too = truth::is_on(rest.split_off_first().ok_or_else(wrong_arguments)?),
            b"RELATIVE" => base = Some(this.source_path(rest.split_off_first().ok_or_else(wrong_arguments)?)),
            b"CONFIGURE_DEPENDS" | b"FOLLOW_SYMLINKS" => {}
            pattern if pattern.is_empty() || pattern.len() > limits::PATH_BYTES => {}
            _ => {
                let mut pattern = this.here().source.clone();
                path::append(&mut pattern, &argument.text());
                // The directory is searched by its real path, but named as it was written.
                let first_wild = pattern.find(['*', '?', '[']).unwrap_or(pattern.len());
                let (written, wild) = pattern.split_at(pattern[..first_wild].rfind('/').unwrap_or(0));
                let directory = path::absolute("/", written);
                let name = |file: String| match &base {
                    Some(base) if *base == file => String::new(),
                    Some(base) => path::relative(&file, base),
                    None if written == directory => file,
                    None => [written, &file[directory.trim_end_matches('/').len()..]].concat(),
                };
                found.extend(this.matching(&directory, wild, recurse, directories_too)?.into_iter().map(name));
                if found.len() > limits::ELEMENTS {
                    limits::overflow();
                }
            }
        }
    }
    found.sort();
    found.dedup();
    let mut list = Builder::with_capacity(found.iter().map(|file| file.len() + 1).sum());
    for (index, file) in found.into_iter().enumerate() {
        list.push_bytes(if index == 0 { b"" } else { b";" });
        list.push_bytes(file.as_bytes());
    }
    this.set(out, list.finish());
    Ok(())
}

pub fn aux_source_directory(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [directory, out] = arguments else { return Err(wrong_arguments()) };
    let files = this.matching(&this.source_path(directory), "*", false, false)?;
    let sources = files.iter().filter(|file| crate::generate::language_of(file).is_some());
    let sources: Vec<Value> = sources.map(|file| format!("{directory}/{}", path::file_name(file)).into()).collect();
    let name = this.names.of(out);
    this.extend(name, &sources, b";");
    Ok(())
}

/// One component of a pattern. Most are a star and an extension.
enum Matcher<'a> {
    Suffix(&'a str),
    Regex(Rc<Regex>),
}

impl Matcher<'_> {
    fn accepts(&self, name: &str) -> bool {
        match self {
            Self::Suffix(suffix) => name.ends_with(suffix),
            Self::Regex(regex) => regex.find(name.as_bytes()).is_some(),
        }
    }
}

fn is_wild(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// CMake defines its globs by this translation.
pub fn to_regex(glob: &str) -> String {
    let (mut regex, mut rest) = (String::new(), glob);
    while let Some(first) = rest.chars().next() {
        let negated = rest.starts_with("[!") || rest.starts_with("[^");
        let members_start = 1 + usize::from(negated);
        let close =
            (first == '[').then(|| rest.char_indices().skip(members_start + 1).find(|found| found.1 == ']')).flatten();
        match (first, close) {
            ('*', _) => regex.push_str("[^/]*"),
            ('?', _) => regex.push_str("[^/]"),
            (_, Some((close, _))) => regex.extend([if negated { "[^" } else { "[" }, &rest[members_start..=close]]),
            _ if first.is_ascii_punctuation() => regex.extend(['\\', first]),
            _ => regex.push(first),
        }
        rest = &rest[close.map_or(first.len_utf8(), |(close, _)| close + 1)..];
    }
    regex
}

impl Evaluator {
    fn matching(&mut self, top: &str, pattern: &str, recurse: bool, directories_too: bool) -> Flow<Vec<String>> {
        let mut paths = vec![top.trim_end_matches('/').to_owned()];
        let mut components = pattern.split('/').filter(|component| !component.is_empty()).peekable();
        if components.peek().is_none() {
            return Ok(Vec::new());
        }
        while let Some(component) = components.next() {
            let matcher = match component.trim_start_matches('*') {
                suffix if suffix.len() < component.len() && !is_wild(suffix) => Matcher::Suffix(suffix),

                _ => Matcher::Regex(self.regexes.get(format!("^{}$", to_regex(component)).as_bytes())?),
            };
            let last = components.peek().is_none();
            let mut pending = std::mem::take(&mut paths);
            while let Some(directory) = pending.pop() {
                self.check_limits()?;
                self.files.list(&directory, |name, is_directory| {
                    let descends = is_directory && last && recurse;
                    let wanted = if is_directory { directories_too || !last } else { last };
                    if descends {
                        pending.push(format!("{directory}/{name}"));
                    }
                    if wanted && (descends || matcher.accepts(name)) {
                        paths.push([&directory, "/", name].concat());
                    }
                })?;
                if paths.len() + pending.len() > limits::ELEMENTS {
                    limits::overflow();
                }
            }
        }
        // Each directory's entries are a sorted run already, which the stable sort makes use of.
        paths.sort();
        Ok(paths)
    }
}
