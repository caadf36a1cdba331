cmake_minimum_required(VERSION 3.25)

find_program(OPCONFORM_CCACHE ccache)
if(OPCONFORM_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${OPCONFORM_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${OPCONFORM_CCACHE})
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "Flags of release builds")

project(opconform VERSION 0.1.0 LANGUAGES C CXX)

option(OPCONFORM_BUILD_HARNESS "Build the opconform program and its worker" ON)
option(OPCONFORM_BUILD_DEVICES "Build the shipped device plugins" ${PROJECT_IS_TOP_LEVEL})
option(OPCONFORM_BUILD_TESTS "Build opconform's own tests" OFF)
option(OPCONFORM_BUILD_FUZZERS "With the tests, link the fuzz targets to libFuzzer; needs clang" OFF)
option(OPCONFORM_WITH_ONEDNN "Build the cpu plugin if oneDNN is found" ON)
option(OPCONFORM_WITH_CUDA "Build the cuda plugin if nvcc is found" ON)
option(OPCONFORM_UNITY_BUILD "Compile the sources of a folder together, which is several times quicker" ON)
set(OPCONFORM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# No contraction: generated data and bounds must be the same on every platform.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-ffp-contract=off>")

# For sources whose loops must be vectorised. Neither option changes a result: the second lets a
# loop compute both sides of a choice.
function(opconform_vectorise)
  set_property(SOURCE ${ARGN} APPEND PROPERTY
    COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3> -fno-trapping-math)
endfunction()

if(SKBUILD)
  include(cmake/WheelDependencies.cmake)
endif()
include(cmake/Layout.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/UnityBuild.cmake)
include(cmake/package/ConformanceTests.cmake)

# Inside another project, opconform is built on demand, always optimised, and never installed.
set(on_demand "")
if(NOT PROJECT_IS_TOP_LEVEL)
  set(on_demand EXCLUDE_FROM_ALL)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-O2>)
endif()

add_subdirectory(devices ${on_demand})
if(OPCONFORM_BUILD_HARNESS)
  foreach(folder text reference reports harness devices/python devices/template cmake/package)
    add_subdirectory(${folder} ${on_demand})
  endforeach()
endif()
if(OPCONFORM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(OPCONFORM_BUILD_HARNESS)
    add_subdirectory(bench)
  endif()
endif()
