cmake_minimum_required(VERSION 3.20)
project(LLVM LANGUAGES CXX)

set(LLVM_ENABLE_PROJECTS "" CACHE STRING "The projects to build beside LLVM")
option(LLVM_LINK_LLVM_DYLIB "Link tools against libLLVM" OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_SOURCE_DIR}/cmake/modules)
include(AddLLVM)
include(TableGen)
include_directories(include)

add_subdirectory(lib)
add_subdirectory(tools)

# Windows lets no plugin take symbols from its host.
if(WIN32)
  list(REMOVE_ITEM LLVM_ENABLE_PROJECTS polly)
endif()

# MLIR comes before flang, which uses it.
foreach(name IN ITEMS mlir flang polly)
  if(name IN_LIST LLVM_ENABLE_PROJECTS)
    add_subdirectory(../${name} tools/${name})
  endif()
endforeach()
