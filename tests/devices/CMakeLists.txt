file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(device_tests ${sources})
target_link_libraries(device_tests PRIVATE
  opconform_ipu_model opconform_xpu_model GTest::gtest_main)
gtest_discover_tests(device_tests)

# Vendors may be on C++17 with stricter warnings than ours.
add_library(smallest_plugin OBJECT smallest_plugin.cpp)
target_link_libraries(smallest_plugin PRIVATE opconform::sdk)
target_compile_options(smallest_plugin PRIVATE -Wpedantic -Wmissing-field-initializers)
set_target_properties(smallest_plugin PROPERTIES CXX_STANDARD 17)
target_link_libraries(device_tests PRIVATE smallest_plugin)
