//! The demo's three changes for llvm-project 22.

use github_stand_in::Edit;

/// A new Python extension copies its neighbours' link to LLVM, and uses none of it.
pub fn unused_link() -> Vec<Edit> {
    let next = "declare_mlir_python_extension(MLIRPythonExtension.GPUDialectPasses";
    let declaration = "\
declare_mlir_python_extension(MLIRPythonExtension.AsyncVersion
  MODULE_NAME _mlirAsyncVersion
  ADD_TO_PARENT MLIRPythonSources.Dialects.async
  ROOT_DIR \"${PYTHON_SOURCE_DIR}\"
  SOURCES
    AsyncVersion.cpp
  PRIVATE_LINK_LIBS
    LLVMSupport
)
";
    let source = "#include <nanobind/nanobind.h>\n\nNB_MODULE(_mlirAsyncVersion, m) { m.attr(\"version\") = 1; }\n";
    vec![
        Edit::replace("mlir/python/CMakeLists.txt", next, &format!("{declaration}\n{next}")),
        Edit::write("mlir/lib/Bindings/Python/AsyncVersion.cpp", source),
    ]
}

/// MLIR stops exporting its TableGen, and flang makes do with one that a cross build cannot run.
pub fn lost_variable() -> Vec<Edit> {
    let export = "set(MLIR_TABLEGEN_EXE \"${MLIR_TABLEGEN_EXE}\" CACHE INTERNAL \"\")\n";
    let next = "  set(MLIR_TABLEGEN_OUTPUT_DIR ";
    let stand_in = format!("  set(MLIR_TABLEGEN_EXE $<TARGET_FILE:mlir-tblgen>)\n{next}");
    vec![Edit::replace("mlir/CMakeLists.txt", export, ""), Edit::replace("flang/CMakeLists.txt", next, &stand_in)]
}

pub fn duplicate_runtime() -> Vec<Edit> {
    vec![Edit::replace("polly/lib/CMakeLists.txt", "(LLVMPolly PUBLIC ${ISL_TARGET})", "(LLVMPolly PUBLIC Polly)")]
}
