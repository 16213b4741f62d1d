//! `find_program`, `find_library`, `find_path` and `find_file`.

use super::{PACKAGE_ROOT, facts};
use crate::commands::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, wrong_arguments};
use crate::text::{Value, path};
use crate::{limits, truth};

#[derive(Clone, Copy, PartialEq)]
enum Sought {
    Program,
    Library,
    Path,
    File,
}

pub fn find_program(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    find(this, arguments, Sought::Program)
}

pub fn find_library(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    find(this, arguments, Sought::Library)
}

pub fn find_path(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    find(this, arguments, Sought::Path)
}

pub fn find_file(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    find(this, arguments, Sought::File)
}

fn find(this: &mut Evaluator, arguments: &[Value], sought: Sought) -> Flow {
    const KEYWORDS: [&str; 11] = [
        "NAMES",
        "NAMES_PER_DIR",
        "HINTS",
        "PATHS",
        "PATH_SUFFIXES",
        "DOC",
        "REQUIRED",
        "OPTIONAL",
        "NO_CACHE",
        "NO_DEFAULT_PATH",
        "VALIDATOR",
    ];
    let [out, rest @ ..] = arguments else { return Err(wrong_arguments()) };
    let name = this.names.of(out);
    this.note_optional(name);
    if this.lookup(name).is_some_and(|value| !truth::is_not_found(&value)) {
        return Ok(());
    }
    let options = Sections::new(rest, &KEYWORDS);
    let (short_name, short_paths) = options.leading.split_at(options.leading.len().min(1));
    let names: Vec<&Value> = short_name.iter().chain(options.all("NAMES")).collect();
    let bases = options.all("HINTS").chain(short_paths).chain(options.all("PATHS"));
    let mut directories = Vec::new();
    for base in bases.map(|base| this.source_path(base)).filter(|base| path::in_tree(base).is_some()).take(100) {
        limits::spend(rest.iter().map(|argument| 8 + argument.len() as u64).sum::<u64>() + 100 * base.len() as u64);
        this.check_limits()?;
        directories.extend(options.all("PATH_SUFFIXES").take(100).map(|suffix| path::absolute(&base, &suffix.text())));
        directories.push(base);
    }
    limits::spend(names.len() as u64 * 10 * limits::COMMAND_WORK);
    let mut found = this.search_tree(&names, &directories, sought)?;
    if found.is_none() {
        let required = options.has("REQUIRED") || this.host.insisting;
        let on_host = !options.has("NO_DEFAULT_PATH");
        found = names.iter().find_map(|name| this.search_host(&name.text(), sought).filter(|_| on_host));
        found = found.or_else(|| {
            names.first().filter(|_| required).map(|name| path::absolute(PACKAGE_ROOT, path::file_name(&name.text())))
        });
        this.host.found.extend(found.clone());
        this.assume(format!("find {out}"), found.as_deref().unwrap_or("not found"));
    }
    let result = Value::from(found.unwrap_or_else(|| format!("{out}-NOTFOUND")));
    if !options.has("NO_CACHE") {
        this.store(name, result.clone(), Some(if sought == Sought::Path { "PATH" } else { "FILEPATH" }.into()));
    }
    if options.has("NO_CACHE") || this.normal_value(name).is_some() {
        this.provide(name, Some(result));
    }
    Ok(())
}

impl Evaluator {
    fn search_tree(&mut self, names: &[&Value], directories: &[String], sought: Sought) -> Flow<Option<String>> {
        for (name, directory) in
            names.iter().flat_map(|name| directories.iter().map(move |directory| (name, directory)))
        {
            self.check_limits()?;
            let spellings = [name.to_string(), format!("lib{name}.so"), format!("lib{name}.a")];
            for spelling in &spellings[..if sought == Sought::Library { 3 } else { 1 }] {
                let file = path::absolute(directory, spelling);
                if self.files.kind(&file)?.is_some() {
                    return Ok(Some(if sought == Sought::Path { directory.clone() } else { file }));
                }
            }
        }
        Ok(None)
    }

    fn search_host(&self, name: &str, sought: Sought) -> Option<String> {
        let platform = self.settings.platform;
        match sought {
            Sought::Program => facts::has_program(platform, name).then(|| format!("/usr/bin/{name}")),
            Sought::Library => {
                let is_framework =
                    platform == crate::Platform::Darwin && name.starts_with(|first: char| first.is_ascii_uppercase());
                (is_framework || facts::has_library(platform, name)).then(|| format!("/usr/lib/lib{name}.so"))
            }
            _ if !name.contains('.') || !facts::has_header(platform, name) => None,
            Sought::Path => Some("/usr/include".into()),
            Sought::File => Some(format!("/usr/include/{name}")),
        }
    }
}
