//! What a user would put on CMake's command line.

use serde::{Deserialize, Serialize};

/// Where the root of the tree appears to be, as in `CMAKE_SOURCE_DIR`. It is what `${root}` stands for in a setting.
pub const SOURCE_ROOT: &str = "/checkout/tree";
/// Where the build directory appears to be. It exists only in memory.
pub const BUILD_ROOT: &str = "/checkout/build";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Settings {
    /// The directory of the top `CMakeLists.txt`, in the tree.
    pub source_dir: String,
    /// Scripts in the tree that fill the cache, as with `-C`. They run in order, and see `defines`.
    pub cache_files: Vec<String>,
    /// `NAME` or `NAME:TYPE`, and a value, as with `-D`. A later one wins.
    pub defines: Vec<(String, String)>,
    pub platform: Platform,
}

/// The assumed host and compiler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    /// x86-64 with GCC.
    #[default]
    Linux,
    /// arm64 with Apple's Clang.
    Darwin,
    /// x86-64 with MSVC.
    Windows,
    /// WebAssembly, cross-compiled from Linux.
    Emscripten,
}
