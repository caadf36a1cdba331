find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
include(GoogleTest)

if(OPCONFORM_BUILD_DEVICES)
  add_subdirectory(devices)
endif()
if(NOT OPCONFORM_BUILD_HARNESS)
  return()
endif()
add_subdirectory(plugins)
add_subdirectory(fuzz)

# Tests spend their time in the code under test, so optimising them would only slow the build.
function(add_test_program folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_compile_definitions(${folder}_tests PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${folder}_tests PRIVATE GTest::gtest_main GTest::gmock ${ARGN})
  opconform_compile_together(${folder}_tests)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 900 LABELS ${folder})
endfunction()

add_test_program(reference opconform_reference ${MPFR_LIBRARY})
add_test_program(reports opconform_reports)
add_test_program(harness opconform_harness)
add_test_program(end_to_end nlohmann_json::nlohmann_json)
target_compile_definitions(end_to_end_tests PRIVATE
  BUILD_DIR="${PROJECT_BINARY_DIR}" PLUGIN_DIR="${CMAKE_CURRENT_BINARY_DIR}/plugins")

set(OPCONFORM_TEST_PYTHON "" CACHE FILEPATH "An interpreter with tests/python/requirements.txt")
if(OPCONFORM_TEST_PYTHON)
  file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
  foreach(file IN LISTS python_tests)
    cmake_path(GET file STEM name)
    add_test(NAME python.${name}
      COMMAND ${OPCONFORM_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${file})
    set_tests_properties(python.${name} PROPERTIES
      ENVIRONMENT OPCONFORM=$<TARGET_FILE:opconform> TIMEOUT 1500 LABELS python COST 1)
  endforeach()
  # The longest start first, so that no core idles at the end.
  foreach(name known_ceilings torch onnx device_accuracy unruly_plugins fused_ops manual)
    set_tests_properties(python.test_${name} PROPERTIES COST 2)
  endforeach()
endif()
