cmake_minimum_required(VERSION 3.25)
project(@NAME@ LANGUAGES CXX)

# On another machine, point CMAKE_PREFIX_PATH at its opconform.
find_package(opconform REQUIRED HINTS [[@PREFIX@]])

add_library(@NAME@ MODULE device.cpp)
target_link_libraries(@NAME@ PRIVATE opconform::sdk)
target_compile_features(@NAME@ PRIVATE cxx_std_17)

enable_testing()
opconform_add_conformance_tests(DEVICE @NAME@)
