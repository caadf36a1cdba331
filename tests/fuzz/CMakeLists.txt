add_library(fuzzing INTERFACE)
target_include_directories(fuzzing INTERFACE ..)
target_compile_definitions(fuzzing INTERFACE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzzing INTERFACE opconform_harness)

file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)
if(NOT OPCONFORM_BUILD_FUZZERS)
  # Never built: it tells clang-tidy how these files compile.
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${fuzzers} entry_point.cpp json_mutator.cpp)
  target_link_libraries(fuzz_sources PRIVATE fuzzing)
  return()
endif()

get_target_property(harness_libraries opconform_harness INTERFACE_LINK_LIBRARIES)
foreach(target ${harness_libraries} opconform_reports opconform_text)
  target_compile_options(${target} PRIVATE
    -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth,indirect-calls)
endforeach()

add_library(fuzz_entry_point OBJECT entry_point.cpp)
target_link_libraries(fuzz_entry_point PUBLIC fuzzing)
foreach(file IN LISTS fuzzers)
  cmake_path(GET file STEM name)
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE fuzz_entry_point)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()

add_library(json_mutator OBJECT json_mutator.cpp)
target_link_libraries(json_mutator PRIVATE nlohmann_json::nlohmann_json)
foreach(name entries report spec workload)
  target_link_libraries(${name}_fuzzer PRIVATE json_mutator)
endforeach()
