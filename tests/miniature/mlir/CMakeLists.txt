option(MLIR_ENABLE_BINDINGS_PYTHON "Build the Python extensions" OFF)
include(cmake/modules/AddMLIR.cmake)
include_directories(include ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(tools/mlir-tblgen)
set(MLIR_TABLEGEN_EXE "${MLIR_TABLEGEN_EXE}" CACHE INTERNAL "")
set(MLIR_TABLEGEN_TARGET "${MLIR_TABLEGEN_TARGET}" CACHE INTERNAL "")

mlir_tablegen(BuiltinOps lib/IR/BuiltinOps.td)

add_llvm_library(MLIRIR
  lib/IR/Context.cpp

  LINK_COMPONENTS
  Support

  DEPENDS
  BuiltinOpsIncGen
  )

if(MLIR_ENABLE_BINDINGS_PYTHON)
  add_subdirectory(python)
endif()
