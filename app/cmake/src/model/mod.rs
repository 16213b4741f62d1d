//! The build that one configuration of a tree describes.
//!
//! A path in the model is relative to the root of the tree, or absolute if it lies outside: in the build directory
//! (see [`BUILD_ROOT`](crate::BUILD_ROOT)) or on the host. Paths hold no `.` or `..`. Generator expressions are
//! evaluated, except in [`Target::properties`].

mod inputs;
mod scopes;
mod sharing;
mod target;

use std::collections::BTreeMap;
use std::ops::{Index, Range};
use std::sync::Arc;

pub use inputs::{Input, Inputs};
pub use scopes::*;
use serde::{Deserialize, Serialize};
use sharing::Texts;
pub use target::{CustomCommand, CustomCommandId, Link, Source, Target, TargetId, TargetKind};

/// Text in the model. Equal strings often share their memory.
pub type Text = Arc<str>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Model {
    /// The files that spans point into, each a CMake file of the tree that was run.
    pub files: Vec<Text>,
    pub calls: Vec<Call>,
    /// In the order of their declaration, imported targets included.
    pub targets: Vec<Target>,
    /// Targets by name, and by the name of each alias.
    pub names: BTreeMap<Text, TargetId>,
    pub custom_commands: Vec<CustomCommand>,
    /// The files that CMake itself writes, before anything is built, by path.
    pub configured_files: BTreeMap<Text, ConfiguredFile>,
    /// The cache when configuring ends.
    pub cache: BTreeMap<Text, Text>,
    /// Why CMake would stop. With any of these the rest of the model is partial.
    pub errors: Vec<Problem>,
    /// What we could not evaluate, though CMake could. With any of these the model may be wrong.
    pub incomplete: Vec<Problem>,
    /// How each probe of the host was answered.
    pub assumptions: Vec<Assumption>,
    /// The packages that were found or fetched but not read. A name that is no target may be one of theirs.
    pub opaque_packages: Vec<Text>,
    /// Whether evaluation stopped before its end, at a fatal error or a limit.
    pub halted: bool,
    pub cross_compiling: bool,
    pub scopes: ScopeHistory,
    pub inputs: Inputs,
}

impl Model {
    /// The target with this name or alias.
    pub fn find(&self, name: &str) -> Option<TargetId> {
        self.names.get(name).copied()
    }

    pub fn target_ids(&self) -> impl Iterator<Item = TargetId> + use<> {
        (0..self.targets.len() as u32).map(TargetId)
    }

    pub fn path(&self, span: Span) -> &str {
        &self.files[span.file as usize]
    }

    /// A call, the call that led to it, and so on out to a command of its directory's `CMakeLists.txt`.
    pub fn stack(&self, call: CallId) -> impl Iterator<Item = &Call> {
        std::iter::successors(Some(&self[call]), |call| call.caller.map(|caller| &self[caller]))
    }
}

/// A range of bytes in a file of the tree, as it was saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    /// An index into [`Model::files`], so spans of two models compare only through [`Model::path`].
    pub file: u32,
    pub start: u32,
    pub end: u32,
    /// Of `start`, counted from 1.
    pub line: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CallId(pub u32);

/// One run of a command of the tree. What a module of CMake's does is put down to the command that called it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// In lower case.
    #[serde(with = "Texts")]
    pub command: Text,
    /// From the command's name to its closing parenthesis.
    pub span: Span,
    /// The function call, macro call or `include` that it ran in.
    pub caller: Option<CallId>,
}

/// An evaluated argument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Word {
    #[serde(with = "Texts")]
    pub text: Text,
    /// The argument where the text was first written, quotes included. See [`Link::word`].
    pub span: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfiguredFile {
    /// The input of `configure_file`, or the original of a copy.
    pub template: Option<Text>,
    /// What a C or C++ header or source holds, with the assumed probe results filled in. `None` for other files.
    pub contents: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub message: String,
    /// The variable, target, file or command that it is about, or empty.
    pub subject: String,
    /// The command, or the place of a syntax error. `None` when the fault is in the settings.
    pub span: Option<Span>,
    pub call: Option<CallId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ProblemKind {
    Syntax,
    /// `message(FATAL_ERROR)` or `message(SEND_ERROR)`.
    Message,
    UnknownCommand,
    /// A command was given a target that does not exist. The subject is the name.
    UnknownTarget,
    DuplicateTarget,
    MixedSignatures,
    /// A source, an included file or a subdirectory is absent. The subject is the path.
    MissingFile,
    /// Any other misuse of a command.
    BadArguments,
    /// One of our limits was passed.
    Limit,
    /// The tree could not be read, or it asked for something outside itself that we do not model.
    Unsupported,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assumption {
    /// The command and what it asked, such as `find_package(ZLIB)`.
    pub question: String,
    pub answer: String,
    pub span: Option<Span>,
}

impl Index<CallId> for Model {
    type Output = Call;

    fn index(&self, id: CallId) -> &Call {
        &self.calls[id.0 as usize]
    }
}

impl Index<TargetId> for Model {
    type Output = Target;

    fn index(&self, id: TargetId) -> &Target {
        &self.targets[id.0 as usize]
    }
}

impl Index<CustomCommandId> for Model {
    type Output = CustomCommand;

    fn index(&self, id: CustomCommandId) -> &CustomCommand {
        &self.custom_commands[id.0 as usize]
    }
}
