if(NOT OPCONFORM_WITH_ONEDNN)
  message(STATUS "The cpu device is left out: OPCONFORM_WITH_ONEDNN is off")
  return()
endif()
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_SOURCE_DIR})
find_package(OneDNN 2.6 QUIET)
if(NOT OneDNN_FOUND)
  message(STATUS "The cpu device is left out: no oneDNN 2.6 or later (Debian: libdnnl-dev)")
  return()
endif()

opconform_add_device(cpu
  fusion.cpp onednn_api.cpp plan.cpp plan_cache.cpp planner.cpp plugin.cpp portable.cpp runtime.cpp
  signature.cpp vector_math.cpp
  recipes/binary.cpp recipes/conversion.cpp recipes/convolution.cpp recipes/eltwise.cpp
  recipes/matmul.cpp recipes/movement.cpp recipes/normalization.cpp recipes/pooling.cpp
  recipes/recipes.cpp recipes/rows.cpp)
opconform_expose_folder(cpu_device devices/cpu)
opconform_compile_together(cpu_device)
target_link_libraries(cpu_device PRIVATE opconform_compiler OneDNN::dnnl ${CMAKE_DL_LIBS})
set_target_properties(cpu_device PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
# OpenMP's threads outlive the device, so their code must not be unloaded with it.
target_link_options(cpu_device PRIVATE LINKER:-z,nodelete)
