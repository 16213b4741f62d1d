//! `file(GLOB)`, `file(GLOB_RECURSE)` and `aux_source_directory`.

use std::ops::Range;
use std::rc::Rc;

use cmedic_tree::Kind;

use crate::evaluator::Evaluator;
use crate::failure::{Flow, wrong_arguments};
use crate::text::regex::Regex;
use crate::text::{Builder, Value, path};
use crate::{limits, truth};

pub fn glob(this: &mut Evaluator, arguments: &[Value], recurse: bool) -> Flow {
    let (out, mut rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let (mut directories_too, mut base, mut found) = (!recurse, None, Found::default());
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
                this.matching(&directory, wild, recurse, directories_too, &mut |file| match &base {
                    Some(base) if base == file => found.push(&[]),
                    Some(base) => found.push(&[&path::relative(file, base)]),
                    None if written == directory => found.push(&[file]),
                    None => found.push(&[written, &file[directory.trim_end_matches('/').len()..]]),
                })?;
            }
        }
    }
    this.set(out, found.into_sorted_list());
    Ok(())
}

/// Paths in one buffer, since a glob over a test suite finds a hundred thousand.
#[derive(Default)]
struct Found {
    list: Builder,
    paths: Vec<Range<u32>>,
    is_out_of_order: bool,
}

impl Found {
    fn push(&mut self, parts: &[&str]) {
        if self.paths.len() >= limits::ELEMENTS {
            return limits::overflow();
        }
        self.list.push_bytes(if self.paths.is_empty() { b"" } else { b";" });
        let start = self.list.len() as u32;
        parts.iter().for_each(|part| self.list.push_bytes(part.as_bytes()));
        let text = self.list.bytes();
        let is_before = |last: &Range<u32>| text[last.start as usize..last.end as usize] < text[start as usize..];
        self.is_out_of_order |= !self.paths.last().is_none_or(is_before);
        self.paths.push(start..text.len() as u32);
    }

    fn into_sorted_list(self) -> Value {
        let list = self.list.finish();
        let range = |path: &Range<u32>| path.start as usize..path.end as usize;
        if limits::is_exhausted() || !self.is_out_of_order {
            return list;
        }
        let mut paths: Vec<Value> = self.paths.iter().map(|path| list.slice(range(path))).collect();
        paths.sort_by(|a, b| (**a).cmp(b));
        paths.dedup();
        Value::list(&paths)
    }
}

pub fn aux_source_directory(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [directory, out] = arguments else { return Err(wrong_arguments()) };
    let mut sources: Vec<Value> = Vec::new();
    this.matching(&this.source_path(directory), "*", false, false, &mut |file| {
        let source = || format!("{directory}/{}", path::file_name(file)).into();
        sources.extend(crate::generate::language_of(file).is_some().then(source));
    })?;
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
            Self::Suffix(suffix) => suffix.is_empty() || name.ends_with(suffix),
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

/// What a pattern's last component looks for.
struct Search<'a> {
    matcher: Matcher<'a>,
    recurse: bool,
    directories_too: bool,
    each: &'a mut dyn FnMut(&str),
}

impl Evaluator {
    /// Calls `each` with the paths that match, in order as far as the pattern's last component decides it.
    fn matching(
        &mut self,
        top: &str,
        pattern: &str,
        recurse: bool,
        directories_too: bool,
        each: &mut dyn FnMut(&str),
    ) -> Flow {
        let components: Vec<&str> = pattern.split('/').filter(|component| !component.is_empty()).collect();
        let Some((last, leading)) = components.split_last() else { return Ok(()) };
        let mut directories = vec![top.trim_end_matches('/').to_owned()];
        for component in leading {
            let matcher = self.matcher(component)?;
            for directory in std::mem::take(&mut directories) {
                self.check_limits()?;
                for (name, kind) in self.files.list(&directory)?.entries()? {
                    let is_wanted = kind != Kind::File && matcher.accepts(name);
                    directories.extend(is_wanted.then(|| [&directory, "/", name].concat()));
                }
                if directories.len() > limits::ELEMENTS {
                    limits::overflow();
                }
            }
        }
        let mut search = Search { matcher: self.matcher(last)?, recurse, directories_too, each };
        directories.into_iter().try_for_each(|mut directory| self.search(&mut directory, &mut search))
    }

    /// The depth is bounded by the tree's, and by the length of a path that a script can write to.
    fn search(&mut self, path: &mut String, search: &mut Search) -> Flow {
        self.check_limits()?;
        let contents = self.files.list(path)?;
        let entries = contents.entries()?;
        limits::hold(size_of_val(&*entries));
        path.push('/');
        let length = path.len();
        // What lies under `a` comes after `a-b` and `a.c`, so a directory waits until no name sorts before its slash.
        let mut waiting: Vec<&str> = Vec::new();
        for entry in entries.iter().map(Some).chain([None]) {
            let is_next = |directory: &mut &str| {
                let rest = entry.and_then(|entry| entry.0.strip_prefix(*directory));
                rest.is_none_or(|rest| rest.as_bytes().first() > Some(&b'/'))
            };
            while let Some(directory) = waiting.pop_if(is_next) {
                path.push_str(directory);
                self.search(path, search)?;
                path.truncate(length);
            }
            let Some(&(name, kind)) = entry else { break };
            let descends = kind != Kind::File && search.recurse;
            if (search.directories_too || kind == Kind::File) && (descends || search.matcher.accepts(name)) {
                path.push_str(name);
                (search.each)(path);
                path.truncate(length);
            }
            waiting.extend(descends.then_some(name));
        }
        limits::release(size_of_val(&*entries));
        Ok(())
    }

    fn matcher<'a>(&mut self, component: &'a str) -> Flow<Matcher<'a>> {
        Ok(match component.trim_start_matches('*') {
            suffix if suffix.len() < component.len() && !is_wild(suffix) => Matcher::Suffix(suffix),
            _ => Matcher::Regex(self.regexes.get(format!("^{}$", to_regex(component)).as_bytes())?),
        })
    }
}
