//! The machine that we assume: its CMake, compiler, programs and packages.
//!
//! Nothing here looks at the real machine. Each question is answered by a small model, and recorded with its answer.
//! Whatever the tree marks as required is there, since its authors can build it; what is optional is absent unless
//! every developer's machine has it.

mod facts;
mod find;
mod modules;
mod packages;
mod preprocessor;
mod probes;
mod process;
mod start;

pub use find::{find_file, find_library, find_path, find_program};
pub use modules::{module_path, module_text};
pub use packages::{cmake_pkg_config, find_package, load_cache, unread};
pub use probes::{probe, try_compile, try_run};
pub use process::{build_command, exec_program, execute_process, site_name, system_information, variable_watch};
use rustc_hash::FxHashSet;

use crate::Platform;
use crate::evaluator::Evaluator;
use crate::failure::Flow;
use crate::model::TargetKind;
use crate::text::path;

/// Where CMake appears to be installed.
pub const CMAKE_ROOT: &str = "/usr/share/cmake";
/// Where found and fetched packages appear to be. Any path under it is taken to exist.
pub const PACKAGE_ROOT: &str = "/usr/share/packages";

pub struct Host {
    /// The packages, found or fetched, that may have defined any target or command.
    pub unread: Vec<String>,
    /// Whether a module of CMake's was included that we have no model of.
    pub unread_module: bool,
    /// The lower-case namespaces of the targets of found packages.
    namespaces: FxHashSet<String>,
    /// The lower-case names of the packages that were looked for and not found.
    absent: FxHashSet<String>,
    /// The host's files that a search has turned up.
    found: FxHashSet<String>,
    /// Inside the search for a required package, every search succeeds.
    insisting: bool,
    /// Whether something that we only pretended to run may have written files.
    pub ran_unknown_program: bool,
    pub random: fastrand::Rng,
    pub cross_compiling: bool,
    started: bool,
}

impl Default for Host {
    fn default() -> Self {
        Self {
            unread: Vec::new(),
            unread_module: false,
            namespaces: FxHashSet::default(),
            absent: FxHashSet::default(),
            found: FxHashSet::default(),
            insisting: false,
            ran_unknown_program: false,
            random: fastrand::Rng::with_seed(0),
            cross_compiling: false,
            started: false,
        }
    }
}

impl Host {
    /// Whether a message speaks of a package that we took to be absent, and so may not appear on the user's host.
    pub fn is_blamed_in(&self, message: &str) -> bool {
        let mut words = message.split(|it: char| !it.is_ascii_alphanumeric()).take(1000);
        words.any(|word| self.absent.contains(&word.to_ascii_lowercase()))
    }

    pub fn note_unread(&mut self, package: &str) {
        if self.unread.len() < 1000 && !self.unread.iter().any(|known| known == package) {
            self.unread.push(package.to_owned());
        }
    }
}

pub fn is_package_path(file: &str) -> bool {
    path::under(file, PACKAGE_ROOT).is_some()
}

pub fn is_cmake_path(file: &str) -> bool {
    path::under(file, CMAKE_ROOT).is_some()
}

impl Evaluator {
    /// Whether a resolved path exists, in the tree, in the build directory or on the assumed host.
    pub fn exists(&mut self, file: &str) -> Flow<bool> {
        if self.files.kind(file)?.is_some() {
            return Ok(true);
        }
        if path::in_tree(file).is_some() {
            self.guessing |= self.files.absent_submodule(file)?.is_some();
            return Ok(false);
        }
        if path::under(file, crate::BUILD_ROOT).is_some() {
            self.guessing |= self.host.ran_unknown_program;
            return Ok(false);
        }
        let exists = is_package_path(file) || is_cmake_path(file) || self.host.found.contains(file);
        self.assume(format!("EXISTS {file}"), if exists { "yes" } else { "no" });
        Ok(exists)
    }
}

impl Platform {
    /// What separates the directories of a search path.
    pub(crate) fn path_separator(self) -> &'static str {
        if self == Self::Windows { ";" } else { ":" }
    }

    /// What goes before and after a target's name in the name of its file.
    pub(crate) fn file_affixes(self, kind: TargetKind) -> (&'static str, &'static str) {
        match (self, kind) {
            (Self::Windows, TargetKind::Executable) => ("", ".exe"),
            (Self::Windows, TargetKind::StaticLibrary) => ("", ".lib"),
            (Self::Windows, _) => ("", ".dll"),
            (Self::Emscripten, TargetKind::Executable) => ("", ".js"),
            (_, TargetKind::Executable) => ("", ""),
            (_, TargetKind::StaticLibrary) => ("lib", ".a"),
            (Self::Darwin, TargetKind::SharedLibrary) => ("lib", ".dylib"),
            _ => ("lib", ".so"),
        }
    }
}
