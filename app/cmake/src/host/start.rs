//! What CMake does before the first command, and at the first `project`.

use super::{CMAKE_ROOT, PACKAGE_ROOT};
use crate::commands::include_hooks;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, Stop, failure, limit};
use crate::language::policies::VERSION;
use crate::limits::LANGUAGES;
use crate::model::{ProblemKind, TargetKind};
use crate::project::Directory;
use crate::text::{Value, path};
use crate::{BUILD_ROOT, SOURCE_ROOT};

impl Evaluator {
    pub fn configure(&mut self) -> Flow {
        let source = path::absolute(SOURCE_ROOT, &self.settings.source_dir);
        self.enter_directory(Directory { source: source.clone(), binary: BUILD_ROOT.into(), ..Directory::default() });
        let platform = format!("{:?}", self.settings.platform);
        for (name, value) in [
            ("CMAKE_SOURCE_DIR", &*source),
            ("CMAKE_HOME_DIRECTORY", &source),
            ("CMAKE_BINARY_DIR", BUILD_ROOT),
            ("CMAKE_ROOT", CMAKE_ROOT),
            ("CMAKE_VERSION", VERSION),
            ("__cmedic_packages", PACKAGE_ROOT),
            ("__cmedic_platform", &platform),
        ] {
            self.define(name, value);
        }
        for (declaration, value) in self.settings.defines.clone() {
            let (name, kind) =
                declaration.split_once(':').map_or((&*declaration, None), |(name, kind)| (name, Some(kind.into())));
            let name = self.name(name);
            self.store(name, value.into(), kind);
        }
        self.run_model("Start")?;
        for file in self.settings.cache_files.clone() {
            self.preload(&path::absolute(SOURCE_ROOT, &file))?;
        }
        if !self.files.is_file(&format!("{source}/CMakeLists.txt"))? {
            let file = cmedic_tree::path::child(&self.settings.source_dir, "CMakeLists.txt");
            self.settle(Err(failure(ProblemKind::Unsupported, &file, format!("the tree has no {file}"))))?;
            return Err(Stop::Halt);
        }
        self.read_directory()
    }

    /// Runs a `-C` script. Only what it puts in the cache outlives it.
    fn preload(&mut self, file: &str) -> Flow {
        self.enter_scope();
        let policy_depth = self.policies.depth();
        self.policies.push();
        self.policies.change(|policies| *policies = crate::language::policies::Policies::of_version(b"3.5", |_| None));
        let found = self.include_file(file, true);
        self.policies.truncate(policy_depth);
        self.leave_scope();
        if found? {
            Ok(())
        } else {
            Err(failure(
                ProblemKind::Unsupported,
                file,
                format!("the cache file {} does not exist", path::in_tree(file).unwrap_or(file)),
            ))
        }
    }

    fn run_model(&mut self, name: &str) -> Flow {
        self.include_file(&format!("{CMAKE_ROOT}/Modules/{name}.cmake"), true).map(drop)
    }

    pub fn enable_languages(&mut self, languages: &[Value]) -> Flow {
        if !std::mem::replace(&mut self.host.started, true) {
            if let Some(toolchain) = self.setting("CMAKE_TOOLCHAIN_FILE").filter(|file| !file.is_empty()) {
                let file = self.source_path(&toolchain);
                if !self.include_file(&file, true)? {
                    self.absent(&file, "is the toolchain file, but does not exist")?;
                }
            }
            self.run_model("System")?;
            for (variable, kind) in [
                ("STATIC_LIBRARY", TargetKind::StaticLibrary),
                ("SHARED_LIBRARY", TargetKind::SharedLibrary),
                ("SHARED_MODULE", TargetKind::ModuleLibrary),
                ("EXECUTABLE", TargetKind::Executable),
            ] {
                let (prefix, suffix) = self.settings.platform.file_affixes(kind);
                self.define(&format!("CMAKE_{variable}_PREFIX"), prefix);
                self.define(&format!("CMAKE_{variable}_SUFFIX"), suffix);
            }
            self.host.cross_compiling = self.is_on("CMAKE_CROSSCOMPILING");
            include_hooks(self, &["CMAKE_PROJECT_TOP_LEVEL_INCLUDES"])?;
        }
        for language in languages.iter().filter(|language| **language != "NONE") {
            if !self.project.languages.contains(language) {
                if self.project.languages.len() == LANGUAGES {
                    return Err(limit(format!("more languages are enabled than the limit of {LANGUAGES}")));
                }
                self.project.languages.push(language.clone());
                self.project.languages.sort_by(|a, b| (**a).cmp(b));
            }
            if self.setting(&format!("CMAKE_{language}_COMPILER_LOADED")).is_none() {
                self.define("__cmedic_language", language.clone());
                self.run_model("Language")?;
            }
        }
        Ok(())
    }
}
