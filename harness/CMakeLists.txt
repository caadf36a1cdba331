find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(worker)

add_library(opconform_harness_base INTERFACE)
target_link_libraries(opconform_harness_base INTERFACE
  opconform_text opconform_reference opconform_reports Threads::Threads)
target_compile_definitions(opconform_harness_base INTERFACE
  OPCONFORM_VERSION="${PROJECT_VERSION}"
  OPCONFORM_DEVICE_DIR="${OPCONFORM_DEVICE_DIR}"
  OPCONFORM_WORKER_DIR="${OPCONFORM_WORKER_DIR}"
  OPCONFORM_DATA_DIR="${OPCONFORM_DATA_DIR}")
add_library(opconform_harness INTERFACE)

opconform_vectorise(
  data/poison.cpp data/values.cpp judge/element_errors.cpp modes/sweep/blocks.cpp modes/sweep/range_stats.cpp)

# A folder is the library opconform_NAME. It can include only the folders that it names, and those
# that they name, so a cycle does not compile.
function(add_folder folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(opconform_${name} STATIC ${sources})
  list(TRANSFORM ARGN PREPEND opconform_ OUTPUT_VARIABLE below)
  target_link_libraries(opconform_${name} PUBLIC ${below} opconform_harness_base)
  opconform_expose_folder(opconform_${name} harness/${folder})
  opconform_compile_together(opconform_${name})
  target_link_libraries(opconform_harness INTERFACE opconform_${name})
endfunction()

add_folder(secrets)
add_folder(spec)
set(names_file ${PROJECT_SOURCE_DIR}/workloads/op_names.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${names_file})
file(READ ${names_file} NAMES)
file(CONFIGURE OUTPUT generated/framework_names_json.hpp @ONLY CONTENT [[
#pragma once
inline constexpr const char* kFrameworkNames = R"json(@NAMES@)json";
]])
target_include_directories(opconform_spec PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_folder(files spec secrets)
find_library(MINIZIP_LIBRARY minizip REQUIRED)
target_link_libraries(opconform_files PRIVATE ${MINIZIP_LIBRARY})
add_folder(case spec)
add_folder(data case files)
add_folder(generate data)
add_folder(workload generate)
add_folder(order case)
add_folder(judge data secrets)
add_folder(device generate judge files protocol)
add_folder(pipeline device workload)
add_folder(modes/check pipeline)
add_folder(modes/sweep pipeline)
add_folder(modes/explain pipeline)
add_folder(modes/power explain order)
add_folder(modes/run explain order)
add_folder(modes/draft run)

add_subdirectory(samples)

# Parsing a command line is never hot, and optimising CLI11 takes long. This library is linked
# after the harness, or its unoptimised copies of the standard templates would serve the program.
add_library(opconform_command_line STATIC cli/command_line.cpp cli/option_set.cpp)
target_compile_options(opconform_command_line PRIVATE -O0)
target_link_libraries(opconform_command_line PRIVATE CLI11::CLI11)
# Linking it to the harness would put the harness after it.
target_include_directories(opconform_command_line PRIVATE
  $<TARGET_PROPERTY:opconform_device,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(opconform_command_line PRIVATE OPCONFORM_VERSION="${PROJECT_VERSION}")
opconform_expose_folder(opconform_command_line harness/cli)
opconform_compile_together(opconform_command_line)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(command_line|option_set).cpp$")
add_executable(opconform ${sources})
add_executable(opconform::opconform ALIAS opconform)
opconform_compile_together(opconform)
get_target_property(folders opconform_harness INTERFACE_LINK_LIBRARIES)
list(REVERSE folders)
target_link_libraries(opconform PRIVATE ${folders} opconform_reports opconform_text opconform_command_line)

# Cases are many small vectors, so a faster allocator saves a tenth of a run. Workers keep the C
# library's, which is what plugins and memory checkers expect.
find_library(TCMALLOC_LIBRARY NAMES tcmalloc_minimal libtcmalloc_minimal.so.4)
if(TCMALLOC_LIBRARY AND NOT OPCONFORM_SANITIZE)
  target_link_libraries(opconform PRIVATE ${TCMALLOC_LIBRARY})
endif()
set_target_properties(opconform PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(opconform opconform-worker opconform-worker-library opconform-samples)

install(TARGETS opconform RUNTIME DESTINATION bin)
opconform_ship_folder(${PROJECT_SOURCE_DIR}/op_specs ${OPCONFORM_DATA_DIR}/op_specs)
opconform_ship_folder(${PROJECT_SOURCE_DIR}/workloads/models ${OPCONFORM_DATA_DIR}/workloads)
set(schema ${PROJECT_SOURCE_DIR}/workloads/schema.json)
configure_file(${schema} ${PROJECT_BINARY_DIR}/${OPCONFORM_DATA_DIR}/workload.schema.json COPYONLY)
install(FILES ${schema} DESTINATION ${OPCONFORM_DATA_DIR} RENAME workload.schema.json)
