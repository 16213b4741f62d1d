//! Targets, the edges between them, and the commands that generate files.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::sharing::Texts;
use super::{CallId, Span, Text, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TargetId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CustomCommandId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TargetKind {
    Executable,
    StaticLibrary,
    SharedLibrary,
    ModuleLibrary,
    ObjectLibrary,
    InterfaceLibrary,
    /// An imported library of no stated kind.
    UnknownLibrary,
    Utility,
}

impl TargetKind {
    /// The value of CMake's `TYPE` property.
    pub fn name(self) -> &'static str {
        match self {
            Self::Executable => "EXECUTABLE",
            Self::StaticLibrary => "STATIC_LIBRARY",
            Self::SharedLibrary => "SHARED_LIBRARY",
            Self::ModuleLibrary => "MODULE_LIBRARY",
            Self::ObjectLibrary => "OBJECT_LIBRARY",
            Self::InterfaceLibrary => "INTERFACE_LIBRARY",
            Self::UnknownLibrary => "UNKNOWN_LIBRARY",
            Self::Utility => "UTILITY",
        }
    }

    pub fn compiles(self) -> bool {
        !matches!(self, Self::InterfaceLibrary | Self::UnknownLibrary | Self::Utility)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    #[serde(with = "Texts")]
    pub name: Text,
    pub kind: TargetKind,
    /// Declared `IMPORTED`, or supplied by a package that we do not read. Nothing is known of its code.
    pub imported: bool,
    /// It or a directory above it is marked `EXCLUDE_FROM_ALL`, so it is built only when it is needed.
    pub excluded_from_all: bool,
    /// The source directory that declared it.
    #[serde(with = "Texts")]
    pub directory: Text,
    #[serde(with = "Texts")]
    pub binary_directory: Text,
    /// The `add_library`, `add_executable` or `add_custom_target`.
    pub declared: CallId,
    /// The evaluated arguments of the outermost function or macro call that declared it. Empty for a utility.
    pub declaration: Vec<Word>,
    /// Its direct links, in order. One written twice is listed twice.
    pub links: Vec<Link>,
    /// What a consumer must link, which includes a static library's private links.
    pub interface_links: Vec<Link>,
    /// What `add_dependencies` gave it. The thousands of targets that one loop may declare share one list.
    #[serde(with = "Texts")]
    pub dependencies: Arc<[Link]>,
    /// The object libraries in its sources, as `$<TARGET_OBJECTS:...>`. A linked object library is in `links`.
    pub objects: Vec<Link>,
    /// Its own, then the interface sources of what it links.
    pub sources: Vec<Source>,
    /// The custom commands that run as part of it: those that generate its sources, at any remove, and a utility's
    /// own command and build events.
    pub commands: Vec<CustomCommandId>,
    /// In search order, with those that its links supply.
    #[serde(with = "Texts")]
    pub include_directories: Vec<Text>,
    /// `NAME` or `NAME=VALUE`, with those that its links supply and those in its compile options.
    #[serde(with = "Texts")]
    pub definitions: Vec<Text>,
    /// What it gives those that link it, apart from what it passes on.
    #[serde(with = "Texts")]
    pub interface_include_directories: Vec<Text>,
    #[serde(with = "Texts")]
    pub interface_definitions: Vec<Text>,
    /// `CMAKE_CXX_FLAGS`, `COMPILE_FLAGS` and compile options, split into words.
    #[serde(with = "Texts")]
    pub compile_options: Vec<Text>,
    /// `CMAKE_<KIND>_LINKER_FLAGS`, `LINK_FLAGS` and link options, split into words.
    #[serde(with = "Texts")]
    pub link_options: Vec<Text>,
    /// Every other property that was set, such as `ENABLE_EXPORTS`, `INTERFACE_SOURCES` or the tree's own. Empty for a
    /// utility.
    #[serde(with = "Texts")]
    pub properties: BTreeMap<Text, Text>,
}

impl Target {
    /// Whether a property is set to something that CMake takes as true.
    pub fn is_on(&self, property: &str) -> bool {
        self.properties.get(property).is_some_and(|value| crate::truth::is_on(value.as_bytes()))
    }
}

/// An entry in a list of links or dependencies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// A target, alias, system library, path or flag.
    #[serde(with = "Texts")]
    pub name: Text,
    pub target: Option<TargetId>,
    /// The argument where the name was first written, quotes included. It may hold only part of the name, as
    /// `Support` does of `LLVMSupport`, or a whole list of names. `None` if it came from a setting or the host.
    pub word: Option<Span>,
    /// The command that put it in the list.
    pub call: CallId,
    /// It is on the link line, but supplies no usage requirements (`$<LINK_ONLY:...>`).
    pub link_only: bool,
    /// It supplies usage requirements, but is not on the link line (`$<COMPILE_ONLY:...>`).
    pub compile_only: bool,
    /// Every object of it is linked (`$<LINK_LIBRARY:WHOLE_ARCHIVE,...>`).
    pub whole_archive: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    #[serde(with = "Texts")]
    pub path: Text,
    /// It is handed to a compiler, unlike a header or a `HEADER_FILE_ONLY` file.
    pub compiled: bool,
    /// It is made during the build.
    pub generated: bool,
    /// The target whose `INTERFACE_SOURCES` it came from.
    pub from: Option<TargetId>,
    /// Its own `OBJECT_DEPENDS`.
    #[serde(with = "Texts")]
    pub depends: Vec<Text>,
    /// Its own `COMPILE_DEFINITIONS`.
    #[serde(with = "Texts")]
    pub definitions: Vec<Text>,
    /// Its own `INCLUDE_DIRECTORIES`, searched before the target's.
    #[serde(with = "Texts")]
    pub include_directories: Vec<Text>,
}

/// An `add_custom_command`, or the command of an `add_custom_target`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CustomCommand {
    pub call: CallId,
    /// The source directory that declared it.
    #[serde(with = "Texts")]
    pub directory: Text,
    /// Outputs and by-products.
    #[serde(with = "Texts")]
    pub outputs: Vec<Text>,
    /// The files in `DEPENDS` and `MAIN_DEPENDENCY`.
    #[serde(with = "Texts")]
    pub inputs: Vec<Text>,
    /// The targets that are built first: those in `DEPENDS`, and those that the command lines run or name in
    /// `$<TARGET_FILE:...>`.
    pub targets: Vec<TargetId>,
    /// The executables that a command line runs: by name, by path or as `$<TARGET_FILE:...>`.
    pub tools: Vec<Link>,
    /// Evaluated, and not turned into model paths: a file of the tree starts with [`SOURCE_ROOT`](crate::SOURCE_ROOT).
    /// Empty if it has no outputs.
    #[serde(with = "Texts")]
    pub lines: Vec<Vec<Text>>,
}
