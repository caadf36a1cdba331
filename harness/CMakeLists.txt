find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(worker)

file(GLOB sources CONFIGURE_DEPENDS
  input/*.cpp spec/*.cpp cases/*.cpp run/*.cpp judge/*.cpp explain/*.cpp session/*.cpp
  drafting/*.cpp power/*.cpp sweep/*.cpp)
add_library(opconform_harness STATIC ${sources})
target_link_libraries(opconform_harness PUBLIC
  opconform_reference opconform_reports opconform::sdk fmt::fmt nlohmann_json::nlohmann_json
  Threads::Threads)
target_compile_definitions(opconform_harness PUBLIC
  OPCONFORM_VERSION="${PROJECT_VERSION}"
  OPCONFORM_DEVICE_DIR="${OPCONFORM_DEVICE_DIR}"
  OPCONFORM_WORKER_DIR="${OPCONFORM_WORKER_DIR}"
  OPCONFORM_DATA_DIR="${OPCONFORM_DATA_DIR}")
opconform_vectorise(cases/poison.cpp cases/values.cpp judge/misses.cpp sweep/blocks.cpp sweep/stretch.cpp)
opconform_expose_folder(opconform_harness harness)

# Parsing a command line is never hot, and optimising CLI11 takes long. This library is linked
# last, or its unoptimised copies of the standard templates would serve the whole program.
add_library(opconform_command_line STATIC cli/command_line.cpp)
target_compile_options(opconform_command_line PRIVATE -O0)
target_link_libraries(opconform_command_line PRIVATE opconform_harness CLI11::CLI11)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER sources EXCLUDE REGEX "/command_line.cpp$")
add_executable(opconform ${sources})
add_executable(opconform::opconform ALIAS opconform)
target_link_libraries(opconform PRIVATE opconform_harness opconform_command_line)
# Cases are many small vectors, so a faster allocator saves a tenth of a run. Workers keep the C
# library's, which is what plugins and memory checkers expect.
find_library(TCMALLOC_LIBRARY NAMES tcmalloc_minimal libtcmalloc_minimal.so.4)
if(TCMALLOC_LIBRARY AND NOT OPCONFORM_SANITIZE)
  target_link_libraries(opconform PRIVATE ${TCMALLOC_LIBRARY})
endif()
set_target_properties(opconform PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(opconform opconform-worker opconform-worker-library)

install(TARGETS opconform RUNTIME DESTINATION bin)
opconform_ship_folder(${PROJECT_SOURCE_DIR}/op_specs ${OPCONFORM_DATA_DIR}/op_specs)
