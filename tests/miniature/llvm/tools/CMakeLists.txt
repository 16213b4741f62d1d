if(LLVM_LINK_LLVM_DYLIB)
  get_property(components GLOBAL PROPERTY LLVM_COMPONENT_LIBS)
  add_library(LLVM SHARED llvm-shlib/libllvm.cpp)
  target_link_libraries(LLVM PRIVATE -Wl,--whole-archive ${components} -Wl,--no-whole-archive)
endif()

add_llvm_tool(opt
  opt/opt.cpp
  SUPPORT_PLUGINS

  LINK_COMPONENTS
  Analysis
  Core
  Support
  )
target_link_libraries(opt PRIVATE ${CMAKE_DL_LIBS})

add_llvm_tool(llvm-size
  llvm-size/llvm-size.cpp

  LINK_COMPONENTS
  Analysis
  Core
  )
