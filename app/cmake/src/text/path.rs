//! Strings as paths, in the two dialects that CMake has: that of `get_filename_component` and that of `cmake_path`.

use std::borrow::Cow;

use crate::SOURCE_ROOT;

pub fn is_absolute(path: &[u8]) -> bool {
    matches!(path.first(), Some(b'/' | b'~'))
}

/// `path` as seen from the absolute `base`, without `.`, `..` or doubled and trailing slashes.
pub fn absolute(base: &str, path: &str) -> String {
    resolved(base, path).into_owned()
}

/// Like [`absolute`], without a copy of a path that needs no change.
#[inline]
pub fn resolved<'a>(base: &str, path: &'a str) -> Cow<'a, str> {
    // No early exit, so that the compiler can look at many bytes at once.
    let pairs = path.bytes().zip(path.as_bytes().get(1..).unwrap_or_default());
    let is_untidy = pairs.fold(false, |found, (a, &b)| found | (a == b'/') & ((b == b'/') | (b == b'.')));
    if !is_untidy && !path.starts_with('.') && !path.ends_with('/') && !path.is_empty() {
        return if path.starts_with('/') {
            path.into()
        } else {
            [base.trim_end_matches('/'), "/", path].concat().into()
        };
    }
    without_dots(base, path).into()
}

fn without_dots(base: &str, path: &str) -> String {
    let mut resolved = String::with_capacity(base.len() + path.len() + 1);
    if !path.starts_with('/') {
        resolved.push_str(base.trim_end_matches('/'));
    }
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => resolved.truncate(resolved.rfind('/').unwrap_or(0)),
            _ => {
                resolved.push('/');
                resolved.push_str(part);
            }
        }
    }
    if resolved.is_empty() { "/".into() } else { resolved }
}

/// What is left of `path` under `directory`, if it lies there. Both are resolved.
pub fn under<'a>(path: &'a str, directory: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(directory)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// The tree's own name for a resolved path, if it lies in the tree.
pub fn in_tree(path: &str) -> Option<&str> {
    under(path, SOURCE_ROOT)
}

pub fn parent(path: &str) -> &str {
    match path.rfind('/') {
        Some(0) => "/",
        Some(slash) => &path[..slash],
        None => "",
    }
}

pub use cmedic_tree::path::{extension, file_name};

/// With forward slashes only, none doubled (but for a leading pair) and none at the end.
pub fn tidy(path: &str) -> String {
    let mut tidy = String::with_capacity(path.len());
    for character in path.chars().map(|character| if character == '\\' { '/' } else { character }) {
        if character != '/' || !tidy.ends_with('/') {
            tidy.push(character);
        }
    }
    if tidy.len() > 1 && tidy.ends_with('/') && !(tidy.len() == 3 && tidy.as_bytes()[1] == b':') {
        tidy.pop();
    }
    tidy
}

/// The parts that C++'s `path` iterates over: the root, each name, and an empty name for a trailing slash.
pub fn components(path: &str) -> Vec<&str> {
    let root = path.starts_with('/').then_some("/");
    let trailing = (path.ends_with('/') && !path.trim_matches('/').is_empty()).then_some("");
    root.into_iter().chain(path.split('/').filter(|part| !part.is_empty())).chain(trailing).collect()
}

/// `/=` of C++'s `path`.
pub fn append(path: &mut String, more: &str) {
    if more.starts_with('/') {
        path.clear();
    } else if !path.is_empty() && !path.ends_with('/') {
        path.push('/');
    }
    path.push_str(more);
}

/// `lexically_normal` of C++'s `path`.
pub fn normal(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match (part, parts.last()) {
            ("" | ".", _) => {}
            ("..", Some(&last)) if last != ".." => drop(parts.pop()),
            ("..", None) if path.starts_with('/') => {}
            _ => parts.push(part),
        }
    }
    let is_directory = matches!(file_name(path), "" | "." | "..") && parts.last().is_some_and(|&last| last != "..");
    let root = if path.starts_with('/') { "/" } else { "" };
    let normal = [root, &parts.join("/"), if is_directory { "/" } else { "" }].concat();
    if normal.is_empty() && !path.is_empty() { ".".into() } else { normal }
}

/// `lexically_relative` of C++'s `path`.
pub fn relative(path: &str, base: &str) -> String {
    if path.starts_with('/') != base.starts_with('/') {
        return String::new();
    }
    let (path, base) = (components(path), components(base));
    let same = path.iter().zip(&base).take_while(|(a, b)| a == b).count();
    let depth = |part: &&str| if *part == ".." { -1 } else { isize::from(!matches!(*part, "" | ".")) };
    match usize::try_from(base[same..].iter().map(depth).sum::<isize>()) {
        Err(_) => String::new(),
        Ok(0) if path.get(same).is_none_or(|part| part.is_empty()) => ".".into(),
        Ok(up) => std::iter::repeat_n("..", up).chain(path[same..].iter().copied()).collect::<Vec<_>>().join("/"),
    }
}

/// Where the extension starts in `path`: at the first or last dot of its file name that is not the name's start.
pub fn extension_start(path: &str, last_only: bool) -> usize {
    let name = file_name(path);
    let mut dots = name.match_indices('.').map(|(at, _)| at).filter(|&at| at > 0 && name != "..");
    (if last_only { dots.next_back() } else { dots.next() }).map_or(path.len(), |at| path.len() - name.len() + at)
}

/// A part of a path, by its name in `cmake_path(GET)`.
pub fn part<'a>(path: &'a str, part: &str, last_only: bool) -> Option<&'a str> {
    let name_start = path.len() - file_name(path).len();
    Some(match part {
        "ROOT_NAME" => "",
        "ROOT_DIRECTORY" | "ROOT_PATH" => &path[..usize::from(path.starts_with('/'))],
        "FILENAME" => &path[name_start..],
        "EXTENSION" => &path[extension_start(path, last_only)..],
        "STEM" => &path[name_start..extension_start(path, last_only)],
        "RELATIVE_PART" => path.trim_start_matches('/'),
        "PARENT_PATH" => match path[..name_start].trim_end_matches('/') {
            "" if name_start == path.len() => path,
            "" => &path[..name_start.min(1)],
            parent => parent,
        },
        _ => return None,
    })
}

pub fn is_prefix(prefix: &str, path: &str) -> bool {
    let (prefix, path) = (components(prefix), components(path));
    match prefix.split_last() {
        Some((&"", directory)) => path.len() > directory.len() && path.starts_with(directory),
        _ => path.starts_with(&prefix),
    }
}

/// The edits that `cmake_path` and `$<PATH>` share, by the name of the operation.
pub fn edit(path: &str, operation: &str, operand: &str, last_only: bool) -> Option<String> {
    let without_name = &path[..path.len() - file_name(path).len()];
    let stem = &path[..extension_start(path, last_only)];
    Some(match operation {
        "REMOVE_FILENAME" => without_name.to_owned(),
        "REPLACE_FILENAME" if without_name.len() == path.len() => path.to_owned(),
        "REPLACE_FILENAME" | "ABSOLUTE_PATH" => {
            let (base, more) = if operation == "ABSOLUTE_PATH" { (operand, path) } else { (without_name, operand) };
            let mut joined = base.to_owned();
            append(&mut joined, more);
            joined
        }
        "REMOVE_EXTENSION" => stem.to_owned(),
        "REPLACE_EXTENSION" => {
            [stem, if operand.is_empty() || operand.starts_with('.') { "" } else { "." }, operand].concat()
        }
        "NORMAL_PATH" => normal(path),
        "RELATIVE_PATH" => relative(path, operand),
        _ => return None,
    })
}
