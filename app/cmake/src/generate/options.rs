//! What a target is compiled and linked with: include directories, definitions and options.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Generator, language_of, output};
use crate::evaluator::Evaluator;
use crate::failure::Flow;
use crate::language::names::{self, Name};
use crate::model::{self, TargetKind, Text};
use crate::text::{Builder, Value, shell};

/// The variables of a directory that apply to all its targets.
#[derive(Default, Clone)]
pub struct Toolchain {
    c_flags: Value,
    cxx_flags: Value,
    /// For executables, shared libraries and modules.
    link_flags: [Value; 3],
    includes_current_directory: bool,
    exports_current_directory: bool,
}

impl Evaluator {
    pub fn toolchain(&mut self) -> Toolchain {
        let build_type = self.setting("CMAKE_BUILD_TYPE").unwrap_or_default().text().to_ascii_uppercase();
        let mut flags = |name: &str| {
            let [general, specific] = [name, &format!("{name}_{build_type}")].map(|name| self.setting(name));
            Value::join(general.iter().chain(&specific), b" ")
        };
        Toolchain {
            c_flags: flags("CMAKE_C_FLAGS"),
            cxx_flags: flags("CMAKE_CXX_FLAGS"),
            link_flags: ["CMAKE_EXE_LINKER_FLAGS", "CMAKE_SHARED_LINKER_FLAGS", "CMAKE_MODULE_LINKER_FLAGS"].map(flags),
            includes_current_directory: self.is_on("CMAKE_INCLUDE_CURRENT_DIR"),
            exports_current_directory: self.is_on("CMAKE_INCLUDE_CURRENT_DIR_IN_INTERFACE"),
        }
    }
}

impl Generator<'_> {
    pub(super) fn export_current_directories(&mut self) {
        let project = &mut self.state.project;
        for directory in project.directories.iter().filter(|directory| directory.toolchain.exports_current_directory) {
            let paths = [directory.binary.as_str().into(), directory.source.as_str().into()];
            for &id in &directory.targets {
                if project.targets[id].kind.compiles() && !project.targets[id].imported {
                    project.targets[id].properties.append(names::INTERFACE_INCLUDE_DIRECTORIES, &paths, b";");
                }
            }
        }
    }

    pub(super) fn add_options(&mut self, id: usize, target: &mut model::Target) -> Flow {
        if target.kind == TargetKind::Utility {
            return Ok(());
        }
        let has = |language| target.sources.iter().any(|it| it.compiled && language_of(&it.path) == Some(language));
        self.language = if !has("CXX") && has("C") { "C" } else { "CXX" };
        let directory = &self.state.project.directories[self.state.project.targets[id].directory];
        let (toolchain, base, flags) = (directory.toolchain.clone(), directory.source.clone(), directory.flags.clone());

        let exported = self.own_items(id, names::INTERFACE_INCLUDE_DIRECTORIES, Some(id))?;
        target.interface_include_directories = exported.iter().map(|path| self.out.resolved(&base, path)).collect();
        let exported = self.own_items(id, names::INTERFACE_COMPILE_DEFINITIONS, Some(id))?;
        target.interface_definitions = exported.iter().map(|definition| self.out.text(definition)).collect();
        if !target.kind.compiles() || target.imported {
            return Ok(());
        }

        if toolchain.includes_current_directory {
            target.include_directories.extend([target.binary_directory.clone(), target.directory.clone()]);
        }
        self.add_include_directories(id, &base, &mut target.include_directories)?;

        let language_flags = if self.language == "C" { &toolchain.c_flags } else { &toolchain.cxx_flags };
        target.compile_options = self.words(language_flags).to_vec();
        target.compile_options.extend(flags.iter().map(|flag| self.out.text(flag)));
        let properties = [names::COMPILE_FLAGS, names::COMPILE_OPTIONS, names::INTERFACE_COMPILE_OPTIONS];
        self.add_own_options(id, properties, &mut target.compile_options)?;
        self.add_definitions(id, target)?;

        let linked = [TargetKind::Executable, TargetKind::SharedLibrary, TargetKind::ModuleLibrary];
        if let Some(kind) = linked.iter().position(|&kind| kind == target.kind) {
            target.link_options = self.words(&toolchain.link_flags[kind]).to_vec();
            let properties = [names::LINK_FLAGS, names::LINK_OPTIONS, names::INTERFACE_LINK_OPTIONS];
            self.add_own_options(id, properties, &mut target.link_options)?;
        }
        Ok(())
    }

    fn words(&mut self, flags: &Value) -> Rc<[Text]> {
        let split = || shell::unix_words(flags).iter().map(|word| self.out.text(word)).collect();
        let words = self.flag_words.entry(flags.clone()).or_insert_with(split).clone();
        crate::limits::hold(size_of_val(&*words));
        words
    }

    /// System directories, which those of an imported target are, are searched after all others.
    fn add_include_directories(&mut self, id: usize, base: &str, paths: &mut Vec<Text>) -> Flow {
        let includes = self.required(id, names::INCLUDE_DIRECTORIES, names::INTERFACE_INCLUDE_DIRECTORIES)?;
        paths.extend(includes.iter().map(|(path, _)| self.out.resolved(base, path)));
        output::deduplicate(paths);
        let marked =
            self.required(id, names::SYSTEM_INCLUDE_DIRECTORIES, names::INTERFACE_SYSTEM_INCLUDE_DIRECTORIES)?;
        let targets = &self.state.project.targets;
        let is_system = |supplier: usize| targets[supplier].properties.is_on(names::SYSTEM);
        let system = marked.iter().chain(includes.iter().filter(|(_, supplier)| supplier.is_some_and(is_system)));
        let system: FxHashSet<Text> = system.map(|(path, _)| self.out.resolved(base, path)).collect();
        if !system.is_empty() {
            paths.sort_by_cached_key(|path| system.contains(path));
        }
        Ok(())
    }

    fn add_own_options(&mut self, id: usize, [flags, own, interface]: [Name; 3], words: &mut Vec<Text>) -> Flow {
        if let Some(flags) = self.state.project.targets[id].properties.get(flags).cloned() {
            words.extend_from_slice(&self.words(&flags));
        }
        for (option, _) in &*self.required(id, own, interface)? {
            let (before, option) = match option.strip_prefix(b"LINKER:") {
                Some(rest) => (&b"-Wl,"[..], option.starting_at(option.len() - rest.len())),
                None => (&b""[..], option.clone()),
            };
            match option.strip_prefix(b"SHELL:") {
                Some(line) if before.is_empty() => words.extend_from_slice(&self.words(&line.into())),
                Some(line) => {
                    let joined = Value::join(&shell::unix_words(&line.into()), b",");
                    words.push(self.out.text(&Builder::around(before, &joined, b"")));
                }
                None if before.is_empty() => words.push(self.out.text(&option)),
                None => words.push(self.out.text(&Builder::around(before, &option, b""))),
            }
        }
        Ok(())
    }

    fn add_definitions(&mut self, id: usize, target: &mut model::Target) -> Flow {
        let definitions = self.required(id, names::COMPILE_DEFINITIONS, names::INTERFACE_COMPILE_DEFINITIONS)?;
        target.definitions.extend(definitions.iter().map(|(definition, _)| self.out.text(definition)));
        if matches!(target.kind, TargetKind::SharedLibrary | TargetKind::ModuleLibrary)
            || target.kind == TargetKind::Executable && target.is_on("ENABLE_EXPORTS")
        {
            let symbol = self.state.project.targets[id].properties.get(names::DEFINE_SYMBOL).cloned();
            let usual = || crate::commands::c_identifier(&format!("{}_EXPORTS", target.name).into());
            target
                .definitions
                .extend(Some(symbol.unwrap_or_else(usual)).filter(|it| !it.is_empty()).map(|it| self.out.text(&it)));
        }
        for option in &target.compile_options {
            match option.split_at_checked(2) {
                Some(("-D" | "/D", definition)) if !definition.is_empty() => {
                    target.definitions.push(self.out.text(definition.as_bytes()))
                }
                Some(("-U" | "/U", name)) => {
                    crate::limits::spend(target.definitions.len() as u64 * 8);
                    self.state.check_limits()?;
                    target.definitions.retain(|definition| definition.split('=').next() != Some(name))
                }
                _ => {}
            }
        }
        output::deduplicate(&mut target.definitions);
        Ok(())
    }
}
