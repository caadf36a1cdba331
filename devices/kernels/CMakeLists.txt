# Arrays, shapes and calls: the same code for every device.
add_library(opconform_kernel_base STATIC
  array.cpp catalogue.cpp complex.cpp dtypes.cpp elements.cpp job.cpp require.cpp shapes.cpp
  window.cpp)
target_link_libraries(opconform_kernel_base PUBLIC opconform::sdk)
opconform_expose_folder(opconform_kernel_base devices/kernels)
opconform_compile_together(opconform_kernel_base)
target_compile_definitions(opconform_kernel_base INTERFACE OPCONFORM_VERSION="${PROJECT_VERSION}")
# Elements reads one buffer as bits in one step and as floats in the next.
target_compile_options(opconform_kernel_base PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing>)

# The sources that call `map`. Each backend compiles them with its own definition of it.
file(GLOB op_sources CONFIGURE_DEPENDS ops/*.cpp steps/*.cpp)
set(OPCONFORM_OP_SOURCES ${op_sources} PARENT_SCOPE)

add_library(opconform_host_engine STATIC
  host/blocks.cpp host/engine.cpp host/processor.cpp host/sorter.cpp)
target_link_libraries(opconform_host_engine PUBLIC opconform_kernel_base)
# The inner loops of conversions and matrix products are only vectorised at this level.
target_compile_options(opconform_host_engine PRIVATE -O3)
opconform_compile_together(opconform_host_engine)

add_library(opconform_host_ops STATIC ${op_sources})
target_link_libraries(opconform_host_ops PUBLIC opconform_host_engine)
target_compile_options(opconform_host_ops PRIVATE "SHELL:-include devices/kernels/host/map.hpp")
opconform_compile_together(opconform_host_ops)

# Ops register themselves, so nothing refers to their files by name.
add_library(opconform_host_kernels INTERFACE)
target_link_libraries(opconform_host_kernels INTERFACE
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,opconform_host_ops>")
