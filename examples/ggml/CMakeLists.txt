cmake_minimum_required(VERSION 3.25)
project(ggml_device LANGUAGES C CXX)

# A ggml that loads its backends at run time has no CPU library to link to.
find_package(ggml QUIET)
if(NOT TARGET ggml::ggml-cpu)
  message(STATUS "Skipping the ggml device: ggml's CPU backend was not found. "
    "Add the folder in which ggml or llama.cpp is installed to CMAKE_PREFIX_PATH.")
  return()
endif()
find_package(opconform REQUIRED)
set(CMAKE_CXX_STANDARD 20)

add_library(ggml_device MODULE
  plugin.cpp graph.cpp elementwise.cpp rows.cpp movement.cpp products.cpp images.cpp state.cpp)
target_link_libraries(ggml_device PRIVATE opconform::sdk ggml::ggml-cpu)
configure_file(known.json libggml_device.known.json COPYONLY)

add_executable(reproduce reproduce.cpp)
target_link_libraries(reproduce PRIVATE ggml::ggml-cpu)

enable_testing()
opconform_add_conformance_tests(DEVICE ggml_device)
