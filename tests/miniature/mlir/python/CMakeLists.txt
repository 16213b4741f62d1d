add_library(MLIRPythonCAPI SHARED ../lib/CAPI/IR.cpp)
target_link_libraries(MLIRPythonCAPI PRIVATE MLIRIR)

declare_mlir_python_extension(MLIRPythonExtension.Core
  MODULE_NAME _mlir
  SOURCES
    MainModule.cpp
)

declare_mlir_python_extension(MLIRPythonExtension.AsyncPasses
  MODULE_NAME _mlirAsyncPasses
  SOURCES
    AsyncPasses.cpp
  PRIVATE_LINK_LIBS
    LLVMSupport
)

add_mlir_python_modules(MLIRPythonModules
  DECLARED
    MLIRPythonExtension.Core
    MLIRPythonExtension.AsyncPasses
  COMMON_LINK_LIBS
    MLIRPythonCAPI
)
