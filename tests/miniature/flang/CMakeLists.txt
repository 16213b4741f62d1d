include_directories(../mlir/include ${CMAKE_CURRENT_BINARY_DIR})

mlir_tablegen(FIROps lib/FIROps.td)

add_llvm_library(FIRDialect
  lib/FIRDialect.cpp

  DEPENDS
  FIROpsIncGen

  LINK_LIBS
  MLIRIR
  )
