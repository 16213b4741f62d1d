# Builds a generator, and tells the directory above how to run it. A cross build needs a copy for the build machine.
macro(add_tablegen target project)
  add_executable(${target} ${ARGN})
  if(CMAKE_CROSSCOMPILING)
    set(native ${CMAKE_BINARY_DIR}/NATIVE)
    add_custom_command(OUTPUT ${native}/bin/${target}
      COMMAND ${CMAKE_COMMAND} -S ${CMAKE_SOURCE_DIR} -B ${native} -DLLVM_ENABLE_PROJECTS=mlir
      COMMAND ${CMAKE_COMMAND} --build ${native} --target ${target}
      DEPENDS ${ARGN})
    add_custom_target(${target}-host DEPENDS ${native}/bin/${target})
    set(${project}_TABLEGEN_EXE ${native}/bin/${target} PARENT_SCOPE)
    set(${project}_TABLEGEN_TARGET ${target}-host PARENT_SCOPE)
  else()
    set(${project}_TABLEGEN_EXE ${target} PARENT_SCOPE)
    set(${project}_TABLEGEN_TARGET ${target} PARENT_SCOPE)
  endif()
endmacro()

function(tablegen project name input)
  add_custom_command(OUTPUT ${name}.inc
    COMMAND ${${project}_TABLEGEN_EXE} ${CMAKE_CURRENT_SOURCE_DIR}/${input} ${name}.inc
    DEPENDS ${input} ${${project}_TABLEGEN_TARGET})
  add_custom_target(${name}IncGen DEPENDS ${name}.inc)
endfunction()
