//! What the index is asked about: sources, where their includes are looked for, and the files that the build makes.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A path is relative to the root of the tree, or absolute for a file of the build directory.
pub type Text = Arc<str>;

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Project {
    pub units: Vec<Unit>,
    pub generated: BTreeMap<Text, Generated>,
    /// What is known of the compiler's own macros.
    pub predefined: Vec<Definition>,
}

/// Sources that are compiled alike and always linked together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Unit {
    pub sources: Vec<Text>,
    pub include_directories: Vec<Text>,
    pub definitions: Vec<Definition>,
}

/// A macro that is given on the command line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    pub name: Text,
    pub meaning: Meaning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    Undefined,
    /// With its value, if that is a known number.
    Defined(Option<i64>),
    /// It differs between the builds or sources that the unit stands for.
    Unknown,
}

/// A position in [`Project::units`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UnitId(pub u32);

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Generated {
    /// Written while configuring, with these contents.
    Configured(Text),
    /// Made during the build from a TableGen file.
    TableGen {
        input: Text,
        include_directories: Vec<Text>,
        /// The backend's `-name`, which names a group of passes.
        group: Option<Text>,
    },
    /// Made during the build in some other way.
    Opaque,
}
