//! A target's sources: finding each file, and deciding whether it is compiled.

use rustc_hash::FxHashSet;

use super::Generator;
use super::usage::Edge;
use crate::failure::Flow;
use crate::genex::Context;
use crate::language::names::{self, Name};
use crate::language::policies::Policy;
use crate::model::{self, Source, TargetId, Text};
use crate::text::{Value, list, path};

/// The language that CMake infers from a file's name.
pub fn language_of(file: &str) -> Option<&'static str> {
    Some(match path::extension(file)? {
        "c" | "m" => "C",
        "C" | "M" | "c++" | "cc" | "cpp" | "cxx" | "CPP" | "mm" | "mpp" | "ixx" | "cppm" | "ccm" | "cxxm" | "c++m" => {
            "CXX"
        }
        "s" | "S" | "asm" => "ASM",
        "cu" => "CUDA",
        "hip" => "HIP",
        "f" | "F" | "f90" | "F90" | "f95" | "F95" | "for" => "Fortran",
        "rc" => "RC",
        "swift" => "Swift",
        _ => return None,
    })
}

impl Generator<'_> {
    pub(super) fn add_sources(&mut self, id: usize, target: &mut model::Target) -> Flow {
        let (directory, declared) = (self.state.project.targets[id].directory, self.state.project.targets[id].site);
        let mut entries: Vec<_> =
            self.entries(id, names::SOURCES, Some(id))?.into_iter().map(|(name, site)| (name, site, None)).collect();
        if target.kind.compiles() {
            entries.extend(
                self.taken_in(id, names::INTERFACE_SOURCES)?.into_iter().map(|(name, from)| (name, declared, from)),
            );
        }
        if entries.is_empty() && target.kind.compiles() && !target.imported && self.direct_links(id)?.is_empty() {
            return Err(crate::failure::misuse(format!("the target \"{}\" has no sources", target.name)));
        }
        let mut seen = FxHashSet::default();
        for (name, site, from) in entries {
            if name.starts_with(b"$<TARGET_OBJECTS:") && name.ends_with(b">") {
                let name = name.slice("$<TARGET_OBJECTS:".len()..name.len() - 1);
                let library = self.resolve(directory, &name);
                let edge =
                    Edge { name, target: library, site, link_only: false, compile_only: false, whole_archive: true };
                target.objects.push(self.link(&edge));
            } else if let Some(mut source) = self.attempt(site, |this| this.source(id, &name).map(Some))
                && seen.insert(source.path.as_ptr())
            {
                source.compiled &= target.kind.compiles();
                source.from = from.map(|id| TargetId(id as u32));
                target.sources.push(source);
            }
        }
        Ok(())
    }

    fn source(&mut self, id: usize, name: &Value) -> Flow<Source> {
        let directory = self.state.project.targets[id].directory;
        let given = self.state.locate_source(directory, &name.text());
        let generated = self.state.is_generated(&given);
        let file = if generated || self.state.files.kind(&given)?.is_some() {
            given.clone()
        } else {
            self.search(id, &given)?
        };

        let properties = self.state.project.directories[directory].source_properties.get(&given);
        let language =
            properties.and_then(|it| it.get(names::LANGUAGE)).map(Value::text).or(language_of(&file).map(Into::into));
        let enabled = |language: &str| {
            self.state
                .project
                .languages
                .iter()
                .any(|it| it.starts_with(language.as_bytes()) && (language != "C" || it.len() == 1))
        };
        let compiled = language.is_some_and(|it| enabled(&it))
            && !properties.is_some_and(|it| it.is_on(names::HEADER_FILE_ONLY) || it.is_on(names::EXTERNAL_OBJECT));
        let (path, has_properties) = (self.out.path(&file), properties.is_some());
        let mut own = |property| if has_properties { self.source_list(id, &given, property) } else { Ok(Vec::new()) };
        let (depends, definitions) = (own(names::OBJECT_DEPENDS)?, own(names::COMPILE_DEFINITIONS)?);
        Ok(Source {
            path,
            compiled,
            generated,
            from: None,
            depends,
            definitions,
            include_directories: own(names::INCLUDE_DIRECTORIES)?,
        })
    }

    /// Old policies let a source be named without its extension.
    fn search(&mut self, id: usize, file: &str) -> Flow<String> {
        if !self.state.project.targets[id].policies.is_new(Policy::SOURCE_EXTENSIONS_ARE_EXPLICIT) {
            for extension in
                ["c", "C", "c++", "cc", "cpp", "cxx", "cu", "m", "M", "mm", "h", "hh", "h++", "hpp", "hxx", "in", "txx"]
            {
                let candidate = format!("{file}.{extension}");
                if self.state.files.is_file(&candidate)? {
                    return Ok(candidate);
                }
            }
        }
        let complaint = format!("is a source of \"{}\", but does not exist", self.state.project.targets[id].name);
        let site = self.state.site;
        self.attempt(site, |this| this.state.absent(file, &complaint));
        Ok(file.to_owned())
    }

    fn source_list(&mut self, id: usize, file: &str, property: Name) -> Flow<Vec<Text>> {
        let directory = self.state.project.targets[id].directory;
        let text = self.state.project.directories[directory]
            .source_properties
            .get(file)
            .and_then(|it| it.get(property))
            .cloned();
        let items = list::split(&self.evaluate(&text.unwrap_or_default(), Context { head: Some(id), directory })?);
        let convert = |item: &Value| match property {
            names::COMPILE_DEFINITIONS => self.out.text(item),
            _ => self.out.path(&self.state.locate_source(directory, &item.text())),
        };
        Ok(items.iter().map(convert).collect())
    }
}
