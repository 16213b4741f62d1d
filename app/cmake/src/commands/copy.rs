//! Copying files and directories: `file(COPY)` and those like it.

use std::rc::Rc;

use super::{Sections, glob};
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse};
use crate::files::Written;
use crate::text::regex::Regex;
use crate::text::{Value, path};

/// Which paths a copy takes.
#[derive(Default)]
struct Filter {
    /// Each pattern, and whether it excludes.
    rules: Vec<(Rc<Regex>, bool)>,
    only_matching: bool,
}

impl Filter {
    fn accepts(&self, path: &str, is_directory: bool) -> bool {
        let mut matching = self.rules.iter().filter(|rule| rule.0.find(path.as_bytes()).is_some()).peekable();
        (matching.peek().is_some() || is_directory || !self.only_matching) && !matching.any(|rule| rule.1)
    }
}

pub fn copy_into(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    const KEYWORDS: [&str; 16] = [
        "FILES",
        "FILES_FROM_DIR",
        "TYPE",
        "PERMISSIONS",
        "RENAME",
        "MESSAGE_NEVER",
        "OPTIONAL",
        "DESTINATION",
        "FILE_PERMISSIONS",
        "DIRECTORY_PERMISSIONS",
        "NO_SOURCE_PERMISSIONS",
        "USE_SOURCE_PERMISSIONS",
        "FOLLOW_SYMLINK_CHAIN",
        "FILES_MATCHING",
        "PATTERN",
        "REGEX",
    ];
    let options = Sections::new(arguments, &KEYWORDS);
    let destination = this.binary_path(options.one("DESTINATION").ok_or_else(|| misuse("COPY needs a DESTINATION"))?);
    let mut filter = Filter { rules: Vec::new(), only_matching: options.has("FILES_MATCHING") };
    for (keyword, values) in options.iter() {
        let regex = match (keyword, values.first()) {
            ("PATTERN", Some(pattern)) => format!("/{}$", glob::to_regex(&pattern.text())).into(),
            ("REGEX", Some(regex)) => regex.clone(),
            _ => continue,
        };
        filter.rules.push((this.regexes.get(&regex)?, values.iter().any(|word| *word == "EXCLUDE")));
        this.check_limits()?;
    }
    let base = options.one("FILES_FROM_DIR").map(|base| this.source_path(base));
    let (new_name, is_optional) = (options.one("RENAME"), options.has("OPTIONAL"));
    for source in options.leading.iter().chain(options.all("FILES")) {
        let from = base.as_ref().map_or_else(|| this.source_path(source), |base| path::absolute(base, &source.text()));
        let name = match new_name.or(base.is_some().then_some(source)) {
            Some(name) => name.text(),
            None => if source.ends_with(b"/") { "" } else { path::file_name(&from) }.into(),
        };
        if !this.copy_some(&from, &path::absolute(&destination, &name), &filter)? && !is_optional {
            this.absent(&from, "is copied, but does not exist")?;
        }
    }
    Ok(())
}

impl Evaluator {
    /// Copies a file or a whole directory, and says whether there was one.
    pub fn copy(&mut self, from: &str, to: &str) -> Flow<bool> {
        self.copy_some(from, to, &Filter::default())
    }

    fn copy_some(&mut self, from: &str, to: &str, filter: &Filter) -> Flow<bool> {
        self.check_limits()?;
        let is_directory = self.files.is_directory(from)?;
        if !filter.accepts(from, is_directory) || is_directory && path::under(to, from).is_some() {
            return Ok(true);
        }
        if !is_directory {
            return self.files.copy(from, to);
        }
        let contents = self.files.list(from)?;
        self.files.put(to, Written::Directory);
        self.in_frame(None, |this| {
            let copy = |(name, _)| this.copy_some(&format!("{from}/{name}"), &format!("{to}/{name}"), filter).map(drop);
            contents.entries()?.into_iter().try_for_each(copy)
        })?;
        Ok(true)
    }
}
