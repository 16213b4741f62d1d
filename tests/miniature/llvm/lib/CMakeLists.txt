add_llvm_component(LLVMSupport
  Support/CommandLine.cpp
  Support/ErrorHandling.cpp
  )

add_llvm_component(LLVMCore
  IR/Module.cpp

  LINK_LIBS
  LLVMSupport
  )

add_llvm_component(LLVMAnalysis
  Analysis/Loops.cpp

  LINK_LIBS
  LLVMCore
  )
