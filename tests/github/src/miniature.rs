//! The miniature llvm-project in `tests/miniature`, and the three changes that break it.

use std::path::{Path, PathBuf};

use crate::Edit;

pub fn directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("miniature")
}

pub fn files() -> Vec<Edit> {
    let root = directory();
    let files = walkdir::WalkDir::new(&root).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let write = |path: &Path| Some(Edit::write(path.strip_prefix(&root).ok()?.to_str()?, std::fs::read(path).ok()?));
    files.map(|entry| write(entry.path()).expect("the miniature is readable")).collect()
}

/// A Python extension stops using LLVM, and keeps its link to it.
pub fn unused_link() -> Vec<Edit> {
    let path = "mlir/lib/Bindings/Python/AsyncPasses.cpp";
    vec![
        Edit::replace(path, "#include \"llvm/Support/ErrorHandling.h\"", "#include <cstdlib>"),
        Edit::replace(path, "llvm::reportFatalError(\"no context\")", "std::abort()"),
    ]
}

/// MLIR stops exporting its TableGen, and flang makes do with one that a cross build cannot run.
pub fn lost_variable() -> Vec<Edit> {
    let export = "set(MLIR_TABLEGEN_EXE \"${MLIR_TABLEGEN_EXE}\" CACHE INTERNAL \"\")\n";
    let stand_in = "set(MLIR_TABLEGEN_EXE $<TARGET_FILE:mlir-tblgen>)\nmlir_tablegen(";
    vec![
        Edit::replace("mlir/CMakeLists.txt", export, ""),
        Edit::replace("flang/CMakeLists.txt", "mlir_tablegen(", stand_in),
    ]
}

/// Polly's plugin links the static Polly, and with it a second LLVM.
pub fn duplicate_runtime() -> Vec<Edit> {
    vec![Edit::replace("polly/CMakeLists.txt", "(LLVMPolly PUBLIC PollyISL)", "(LLVMPolly PUBLIC Polly)")]
}
