# CMake 3.25 has no unity build for CUDA, and nvcc spends seconds on the headers of every file. So
# this writes `count` .cu files that together include all the sources after it, each after the GPU's
# definition of `map`, and sets `result` to their paths. Without OPCONFORM_UNITY_BUILD, it writes
# one for each source.
function(opconform_write_cuda_units result name count)
  if(NOT OPCONFORM_UNITY_BUILD)
    list(LENGTH ARGN count)
  endif()
  set(index 0)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    math(EXPR index "${index} % ${count} + 1")
    string(APPEND includes_${index} "#include \"${source}\"\n")
  endforeach()
  set(units "")
  foreach(index RANGE 1 ${count})
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/${name}_${index}.cu)
    file(CONFIGURE OUTPUT ${unit} CONTENT "#include \"devices/cuda/map.cuh\"\n${includes_${index}}")
    list(APPEND units ${unit})
  endforeach()
  set_source_files_properties(${units} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set(${result} ${units} PARENT_SCOPE)
endfunction()
