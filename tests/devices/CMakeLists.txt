file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(device_tests ${sources})
target_link_libraries(device_tests PRIVATE
  opconform_ipu_model opconform_products opconform_ptx opconform_xpu_model GTest::gtest_main GTest::gmock)
# The one part of the cpu device that needs no oneDNN.
target_sources(device_tests PRIVATE ${PROJECT_SOURCE_DIR}/devices/cpu/signature.cpp)
opconform_expose_folder(device_tests devices/cpu)
target_compile_options(device_tests PRIVATE -O0)
opconform_compile_together(device_tests)
gtest_discover_tests(device_tests)

# Vendors may be on C++17 with stricter warnings than ours.
add_library(smallest_plugin OBJECT smallest_plugin.cpp)
target_link_libraries(smallest_plugin PRIVATE opconform::sdk)
target_compile_options(smallest_plugin PRIVATE -Wpedantic -Wmissing-field-initializers)
set_target_properties(smallest_plugin PROPERTIES CXX_STANDARD 17)
target_link_libraries(device_tests PRIVATE smallest_plugin)

if(NOT OPCONFORM_BUILD_HARNESS)
  return()
endif()

function(add_journal_test name device arguments wanted unwanted)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND}
    -DPROGRAM=$<TARGET_FILE:opconform> -DDEVICE=$<TARGET_FILE:${device}> "-DARGUMENTS=${arguments}"
    -DOUT=${CMAKE_CURRENT_BINARY_DIR}/${name} "-DWANTED=${wanted}" "-DUNWANTED=${unwanted}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_journal.cmake)
endfunction()

if(TARGET cpu_device)
  add_journal_test(Cpu.OneDnnOverwritesItsFirstSource cpu_device
    "--case sub/float32/forward/x=40/y=40/out=in_place0" "onednn:binary" "fail|portable")
  add_journal_test(Cpu.CallsBeyondOneDnnsPromisesArePortable cpu_device
    "--case sub/float32/forward/x=40/y=40/out=in_place1 \
     --case swiglu/float32/forward/gate=40/x=40/out=in_place1 \
     --case where/float32/forward/condition=1x3/x=2x3/y=2x3" "portable" "fail|onednn")
endif()
