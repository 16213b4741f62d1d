add_library(PollyISL STATIC lib/Isl.cpp)
add_library(PollyCore OBJECT lib/Scop.cpp)

# For linking into a tool.
add_llvm_library(Polly
  $<TARGET_OBJECTS:PollyCore>

  LINK_COMPONENTS
  Core
  Support

  LINK_LIBS
  PollyISL
  )

# For loading into opt.
add_llvm_plugin(LLVMPolly lib/Plugin.cpp $<TARGET_OBJECTS:PollyCore>)
target_link_libraries(LLVMPolly PUBLIC PollyISL)
