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

/// The change is in MLIR, and what breaks is flang.
pub fn lost_variable() -> Vec<Edit> {
    vec![Edit::replace(
        "mlir/CMakeLists.txt",
        "set(MLIR_TABLEGEN_EXE \"${MLIR_TABLEGEN_EXE}\" CACHE INTERNAL \"\")\n",
        "",
    )]
}

pub fn duplicate_runtime() -> Vec<Edit> {
    vec![Edit::replace("polly/lib/CMakeLists.txt", "(LLVMPolly PUBLIC ${ISL_TARGET})", "(LLVMPolly PUBLIC Polly)")]
}
