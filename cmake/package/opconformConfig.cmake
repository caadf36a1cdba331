# Defines opconform::sdk, opconform::opconform and opconform_add_conformance_tests().
# Every path is relative to this file, so an installation can be moved.
get_filename_component(opconform_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET opconform::sdk)
  add_library(opconform::sdk INTERFACE IMPORTED)
  set_target_properties(opconform::sdk PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${opconform_PREFIX}/include")
  add_executable(opconform::opconform IMPORTED)
  set_target_properties(opconform::opconform PROPERTIES
    IMPORTED_LOCATION "${opconform_PREFIX}/bin/opconform")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/ConformanceTests.cmake")
