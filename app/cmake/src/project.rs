//! What the commands build up while configuring: directories, targets, sources, custom commands, and their properties.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::evaluator::Evaluator;
use crate::failure::{Flow, failure};
use crate::language::Site;
use crate::language::names::{self, Name, Names};
use crate::language::policies::Policies;
use crate::limits;
use crate::model::{ProblemKind, TargetKind};
use crate::text::{Value, path};

#[derive(Default)]
pub struct Properties(FxHashMap<Name, Value>);

impl Properties {
    pub fn with_capacity(count: usize) -> Self {
        Self(FxHashMap::with_capacity_and_hasher(count, FxBuildHasher))
    }

    pub fn get(&self, name: Name) -> Option<&Value> {
        self.0.get(&name)
    }

    pub fn set(&mut self, name: Name, value: Option<Value>) {
        match value {
            Some(value) => limits::hold(if self.0.insert(name, value).is_none() { 48 } else { 0 }),
            None => drop(self.0.remove(&name)),
        }
    }

    pub fn append(&mut self, name: Name, values: &[Value], separator: &[u8]) {
        if values.iter().any(|value| !value.is_empty()) {
            let value = self.0.entry(name).or_insert_with(|| {
                limits::hold(48);
                Value::default()
            });
            value.append(values, separator);
        }
    }

    pub fn prepend(&mut self, name: Name, values: &[Value]) {
        let after = self.0.remove(&name);
        self.append(name, values, b";");
        self.append(name, after.as_slice(), b";");
    }

    pub fn is_on(&self, name: Name) -> bool {
        self.get(name).is_some_and(|value| crate::truth::is_on(value))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Name, &Value)> {
        self.0.iter().map(|(&name, value)| (name, value))
    }
}

#[derive(Default)]
pub struct Directory {
    pub source: String,
    pub binary: String,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub targets: Vec<usize>,
    pub properties: Properties,
    /// The imported targets and aliases that only this directory and those below it see.
    pub local_targets: FxHashMap<Value, usize>,
    /// By resolved path.
    pub source_properties: FxHashMap<String, Properties>,
    pub tests: FxHashMap<Value, Properties>,
    pub deferred: std::collections::VecDeque<crate::commands::Deferred>,
    /// The index of its variable scope while it is being read.
    pub depth: u32,
    /// Once it has been read, the variables that it set.
    pub variables: Option<FxHashMap<Name, Option<Value>>>,
    /// What `add_definitions` gave it that is no definition.
    pub flags: Vec<Value>,
    /// Its variables that shape compile and link lines, as they were at its end.
    pub toolchain: crate::generate::Toolchain,
}

pub struct Target {
    pub name: Value,
    pub kind: TargetKind,
    pub imported: bool,
    /// It belongs to a package that we do not read, so any command may be applied to it.
    pub opaque: bool,
    pub directory: usize,
    pub site: Site,
    pub declaration: Option<std::rc::Rc<[Value]>>,
    pub policies: Policies,
    pub properties: Properties,
    /// For each property that holds edges, the offset in it from which each command's entries start.
    pub edges: Vec<(Name, u32, Site)>,
    /// Whether `target_link_libraries` has been called with keywords or without.
    pub keyword_signature: Option<bool>,
    /// Its own command and build events.
    pub commands: Vec<usize>,
}

impl Target {
    pub fn set(&mut self, name: Name, value: Option<Value>, site: Site) {
        limits::spend(self.edges.len() as u64 * 4);
        self.edges.retain(|edge| edge.0 != name);
        self.note_edges(name, 0, site);
        self.properties.set(name, value);
    }

    pub fn append(&mut self, name: Name, values: &[Value], site: Site) {
        self.note_edges(name, self.properties.get(name).map_or(0, |value| value.len()), site);
        self.properties.append(name, values, b";");
    }

    fn note_edges(&mut self, name: Name, offset: usize, site: Site) {
        let holds_edges =
            (names::LINK_LIBRARIES..=names::SOURCES).contains(&name) || name == names::MANUALLY_ADDED_DEPENDENCIES;
        if holds_edges && !self.edges.iter().rev().take(2).any(|last| (last.0, last.2) == (name, site)) {
            limits::hold(16);
            self.edges.push((name, offset as u32, site));
        }
    }
}

#[derive(Default)]
pub struct CustomCommand {
    pub site: Site,
    pub directory: usize,
    /// The target whose build event it is.
    pub target: Option<usize>,
    pub outputs: Vec<Value>,
    pub depends: Vec<Value>,
    pub lines: Vec<Vec<Value>>,
}

/// A `file(GENERATE)`, which runs once every target is known.
pub struct PendingFile {
    pub site: Site,
    pub directory: usize,
    pub output: Value,
    pub contents: Value,
    pub template: Option<String>,
    pub condition: Option<Value>,
    pub target: Option<usize>,
}

#[derive(Default)]
pub struct Project {
    pub directories: Vec<Directory>,
    /// Each directory by its source path, and by its binary path.
    pub directory_at: FxHashMap<String, usize>,
    pub targets: Vec<Target>,
    /// The targets and aliases that every directory sees.
    pub global_targets: FxHashMap<Value, usize>,
    pub properties: Properties,
    /// What `define_property` declared, by scope and name.
    pub defined_properties: FxHashMap<(Value, Name), DefinedProperty>,
    /// The properties of compiled targets that start from a variable, each with its variable.
    pub initialised_properties: Vec<(Name, Name)>,
    /// The same for every kind of target, from `define_property`.
    pub initialised_own_properties: Vec<(Name, Name)>,
    pub custom_commands: Vec<CustomCommand>,
    /// The custom command behind each output, by resolved path.
    pub producers: FxHashMap<String, usize>,
    /// Files marked `GENERATED` by hand.
    pub generated: FxHashSet<String>,
    pub pending_files: Vec<PendingFile>,
    pub languages: Vec<Value>,
    pub deferred_ids: usize,
    /// What the latest `add_dependencies` added.
    pub last_dependencies: Value,
}

pub struct DefinedProperty {
    pub inherited: bool,
    pub brief: Value,
    pub full: Value,
}

/// The properties that a new target takes from the variable `CMAKE_<property>`.
const FROM_VARIABLES: &str = "ARCHIVE_OUTPUT_DIRECTORY AUTOMOC AUTORCC AUTOUIC BUILD_RPATH BUILD_WITH_INSTALL_RPATH \
    C_STANDARD C_VISIBILITY_PRESET CROSSCOMPILING_EMULATOR CXX_EXTENSIONS CXX_STANDARD CXX_STANDARD_REQUIRED \
    CXX_VISIBILITY_PRESET DEBUG_POSTFIX DISABLE_PRECOMPILE_HEADERS ENABLE_EXPORTS INSTALL_NAME_DIR INSTALL_RPATH \
    FOLDER INTERPROCEDURAL_OPTIMIZATION LIBRARY_OUTPUT_DIRECTORY MSVC_RUNTIME_LIBRARY OPTIMIZE_DEPENDENCIES \
    POSITION_INDEPENDENT_CODE RUNTIME_OUTPUT_DIRECTORY UNITY_BUILD VISIBILITY_INLINES_HIDDEN WINDOWS_EXPORT_ALL_SYMBOLS";

impl Project {
    pub fn new(names: &mut Names) -> Self {
        let pair = |name: &str| (names.intern(name.as_bytes()), names.joined(&[b"CMAKE_", name.as_bytes()]));
        Self { initialised_properties: FROM_VARIABLES.split_whitespace().map(pair).collect(), ..Self::default() }
    }

    pub fn ancestors(&self, directory: usize) -> impl Iterator<Item = &Directory> {
        std::iter::successors(self.directories.get(directory), |directory| Some(&self.directories[directory.parent?]))
    }

    /// The target that a name or alias stands for in a directory.
    pub fn target_in(&self, directory: usize, name: &[u8]) -> Option<usize> {
        let local = || self.ancestors(directory).find_map(|directory| directory.local_targets.get(name));
        self.global_targets.get(name).or_else(local).copied()
    }
}

impl Evaluator {
    pub fn here(&mut self) -> &mut Directory {
        &mut self.project.directories[self.directory]
    }

    pub fn source_path(&self, relative: &Value) -> String {
        limits::spend(4 * relative.len() as u64);
        path::absolute(&self.project.directories[self.directory].source, &relative.text())
    }

    pub fn binary_path(&self, relative: &Value) -> String {
        limits::spend(4 * relative.len() as u64);
        path::absolute(&self.project.directories[self.directory].binary, &relative.text())
    }

    pub fn find_target(&mut self, name: &Value) -> Option<usize> {
        self.project.target_in(self.directory, name).or_else(|| self.package_target(name, false))
    }

    /// The target that a command is to work on.
    pub fn require_target(&mut self, name: &Value) -> Flow<usize> {
        let found = self.project.target_in(self.directory, name).or_else(|| self.package_target(name, true));
        found.ok_or_else(|| failure(ProblemKind::UnknownTarget, name, format!("there is no target \"{name}\"")))
    }

    /// Like [`Self::require_target`], for a command that changes it, which an alias does not allow.
    pub fn target_to_change(&mut self, name: &Value) -> Flow<usize> {
        let id = self.require_target(name)?;
        if self.project.targets[id].name != *name {
            return Err(crate::failure::misuse(format!("cannot be used on the alias \"{name}\"")));
        }
        Ok(id)
    }
}
