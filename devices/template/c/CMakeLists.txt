cmake_minimum_required(VERSION 3.25)
project(@NAME@ LANGUAGES C)

# On another machine, point CMAKE_PREFIX_PATH at its opconform.
find_package(opconform REQUIRED HINTS [[@PREFIX@]])

add_library(@NAME@ MODULE device.c)
target_link_libraries(@NAME@ PRIVATE opconform::sdk m)

enable_testing()
opconform_add_conformance_tests(DEVICE @NAME@)
