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
}

/// Sources that are compiled alike and always linked together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Unit {
    pub sources: Vec<Text>,
    pub include_directories: Vec<Text>,
}

/// A position in [`Project::units`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UnitId(pub u32);

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Generated {
    /// Written while configuring, with these contents.
    Configured(Text),
    /// Made during the build from a TableGen file.
    TableGen { input: Text, include_directories: Vec<Text>,
/// The backend's `-name`, which names a group of passes.
group: Option<Text> },
    /// Made during the build in some other way.
    Opaque,
}
