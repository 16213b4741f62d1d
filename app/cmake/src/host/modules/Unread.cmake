# Any module of CMake's that has no model. A call of one of its commands is reported as a gap.
get_filename_component(__cmedic_each "${CMAKE_CURRENT_LIST_FILE}" NAME_WE)
__cmedic_unread(MODULE ${__cmedic_each})
