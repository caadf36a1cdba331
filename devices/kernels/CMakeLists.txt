# Arrays, shapes and calls: the same code for every device.
add_library(opconform_kernel_base STATIC
  array.cpp elements.cpp job.cpp shapes.cpp window.cpp)
target_link_libraries(opconform_kernel_base PUBLIC opconform::sdk)
opconform_expose_folder(opconform_kernel_base devices/kernels)
target_compile_definitions(opconform_kernel_base INTERFACE OPCONFORM_VERSION="${PROJECT_VERSION}")
# Elements reads one buffer as bits in one step and as floats in the next.
target_compile_options(opconform_kernel_base PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing>)

# The cuda device compiles the ops a second time, as GPU kernels.
file(GLOB op_sources CONFIGURE_DEPENDS ops/*.cpp)
list(APPEND op_sources ${CMAKE_CURRENT_SOURCE_DIR}/catalogue.cpp)
set(OPCONFORM_OP_SOURCES ${op_sources} PARENT_SCOPE)

set(host_sources host/blocks.cpp host/engine.cpp host/processor.cpp host/sorter.cpp)
add_library(opconform_host_ops STATIC ${op_sources} ${host_sources})
target_link_libraries(opconform_host_ops PUBLIC opconform_kernel_base)
# Ops register themselves, so nothing refers to their files by name.
add_library(opconform_host_kernels INTERFACE)
target_link_libraries(opconform_host_kernels INTERFACE
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,opconform_host_ops>")
# The inner loops of conversions and matrix products are only vectorised at this level.
set_source_files_properties(${host_sources} PROPERTIES COMPILE_OPTIONS -O3)
