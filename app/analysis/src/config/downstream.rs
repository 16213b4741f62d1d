//! Recognises a project that is built on top of LLVM and keeps it as a submodule.
//!
//! Configured by itself, such a project finds an installed LLVM, of which nothing could be known. So it is configured
//! the other way that it supports: as an external project of the submodule.

use cmedic_tree::{Tree, path};

use super::defaults::is_llvm;
use crate::error::Error;
use crate::source::{Call, Source};

pub(super) struct Downstream {
    /// The submodule's `llvm` directory.
    pub llvm: String,
    pub name: String,
    /// What it asks of `find_package`, in lower case.
    pub packages: Vec<String>,
}

impl Downstream {
    pub fn of(tree: &Tree) -> Result<Option<Self>, Error> {
        let absent_submodules = tree.submodules()?;
        if tree.mounts().is_empty() && absent_submodules.is_empty() {
            return Ok(None);
        }
        let top = Source::new("CMakeLists.txt", tree.read("CMakeLists.txt")?.unwrap_or_default());
        let calls = |name: &'static str| top.calls().iter().filter(move |call| call.name == name);
        let first = |call: &Call| Some(call.words.first()?.unquoted().to_ascii_lowercase());
        let packages: Vec<String> = calls("find_package").filter_map(first).collect();
        let asks_if_top = |call: &Call| {
            call.words.iter().any(|word| word.text.contains("CMAKE_SOURCE_DIR") || word.text.contains("IS_TOP_LEVEL"))
        };
        if !packages.iter().any(|name| matches!(&**name, "llvm" | "mlir" | "clang")) || !calls("if").any(asks_if_top) {
            return Ok(None);
        }
        let name = calls("project").find_map(first).filter(|name| !name.contains('$')).unwrap_or("project".into());
        for llvm in tree.mounts().iter().map(|mount| path::child(mount, "llvm")) {
            if is_llvm(tree, &llvm)? {
                return Ok(Some(Self { llvm, name, packages }));
            }
        }
        match absent_submodules.iter().find(|(submodule, _)| path::file_name(submodule).contains("llvm")) {
            Some((submodule, _)) => Err(Error::Request(absent(submodule))),
            None => Ok(None),
        }
    }
}

pub(super) fn absent(submodule: &str) -> String {
    format!(
        "the submodule `{submodule}` is not checked out at its pinned commit; `git submodule update --init` gets it"
    )
}
