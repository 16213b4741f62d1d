cmake_policy(VERSION 4.2)
foreach(__cmedic_pair "BINDIR;bin" "SBINDIR;sbin" "LIBEXECDIR;libexec" "SYSCONFDIR;etc" "SHAREDSTATEDIR;com"
    "LOCALSTATEDIR;var" "RUNSTATEDIR;var/run" "LIBDIR;lib" "INCLUDEDIR;include" "OLDINCLUDEDIR;/usr/include"
    "DATAROOTDIR;share" "DATADIR;share" "INFODIR;share/info" "LOCALEDIR;share/locale" "MANDIR;share/man"
    "DOCDIR;share/doc/${PROJECT_NAME}")
  list(POP_FRONT __cmedic_pair __cmedic_each)
  if(NOT DEFINED CMAKE_INSTALL_${__cmedic_each})
    set(CMAKE_INSTALL_${__cmedic_each} "${__cmedic_pair}" CACHE STRING "")
  endif()
  cmake_path(APPEND CMAKE_INSTALL_PREFIX "${CMAKE_INSTALL_${__cmedic_each}}" OUTPUT_VARIABLE CMAKE_INSTALL_FULL_${__cmedic_each})
endforeach()

function(GNUInstallDirs_get_absolute_install_dir __result __variable)
  cmake_path(APPEND CMAKE_INSTALL_PREFIX "${${__variable}}" OUTPUT_VARIABLE __path)
  set(${__result} "${__path}" PARENT_SCOPE)
endfunction()
