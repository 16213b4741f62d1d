//! The `passthrough` attribute of MLIR's LLVM dialect: where it is written, and what the tree says of its entries.

mod catalog;
mod cxx;
mod mlir;
#[cfg(test)]
mod tests;

use std::ops::Range;

use cmedic_tree::path;
use memchr::memmem;
use serde::{Deserialize, Serialize};

pub(crate) use self::catalog::{Catalog, Fault};
pub(crate) use self::mlir::Document;
use crate::error::Error;
use crate::snapshot::Snapshot;
use crate::{llvm, scan};

/// The parts of llvm-project that use no MLIR. Clang does, in its `CIR` directories.
const WITHOUT_MLIR: [&str; 18] = [
    "bolt",
    "clang",
    "clang-tools-extra",
    "compiler-rt",
    "cross-project-tests",
    "flang-rt",
    "libc",
    "libclc",
    "libcxx",
    "libcxxabi",
    "libunwind",
    "lld",
    "lldb",
    "llvm",
    "offload",
    "openmp",
    "polly",
    "pstl",
];

/// The parts of MLIR and Flang that lie below every dialect.
const WITHOUT_DIALECTS: [&str; 9] = [
    "flang/lib/Evaluate",
    "flang/lib/Parser",
    "flang/lib/Semantics",
    "flang/runtime",
    "mlir/lib/Analysis",
    "mlir/lib/IR",
    "mlir/lib/TableGen",
    "mlir/lib/Tools",
    "mlir/tools/mlir-tblgen",
];

const CIR: &str = "clang/lib/CIR";

/// One `passthrough` list in a `.mlir` file, or one call in C++ that sets it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct List {
    /// The word that names the attribute.
    pub bytes: Range<usize>,
    /// In `.mlir`, the symbol of the function.
    pub function: String,
    /// The entries whose key is a literal.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub key: String,
    pub value: Value,
    /// The key's literal.
    pub bytes: Range<usize>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Value {
    Absent,
    Text(String),
    /// It is computed.
    Unknown,
}

fn may_use_mlir(path: &str) -> bool {
    let path = path.split_once("llvm-project/").map_or(path, |(_, inner)| inner);
    let is_apart = WITHOUT_MLIR.iter().chain(&WITHOUT_DIALECTS).any(|part| path::is_within(path, part));
    !path.starts_with('.') && (!is_apart || path::is_within(path, CIR) || path::is_within(CIR, path))
}

/// C++ in tests builds wrong attributes on purpose, and has no mark that says so.
fn is_input(path: &str) -> bool {
    (path.ends_with(".mlir") || (llvm::is_cxx(path) && !llvm::is_test(path))) && may_use_mlir(path)
}

pub(crate) fn reads(path: &str) -> bool {
    is_input(path) || catalog::INPUTS.iter().any(|input| path.ends_with(input))
}

/// Every list of the repository's own files.
pub(crate) fn lists(snapshot: &Snapshot) -> Result<Vec<(String, Vec<List>)>, Error> {
    let tree = &snapshot.tree;
    let paths = llvm::walk(tree, "", |directory| may_use_mlir(directory) && !tree.is_mounted(directory), is_input)?;
    let word = memmem::Finder::new("assthrough");
    scan::files(&snapshot.analyzer, tree, &"passthrough", paths, |path, text| {
        word.find(text)?;
        let lists = if llvm::is_cxx(path) { cxx::lists(text) } else { mlir::lists(text) };
        (!lists.is_empty()).then_some(lists)
    })
}
