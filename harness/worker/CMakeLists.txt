# The headers that both ends of the wire share.
add_library(opconform_protocol INTERFACE)
target_link_libraries(opconform_protocol INTERFACE opconform::sdk)
opconform_expose_folder(opconform_protocol harness/worker)

set(loop_sources
  buffer.cpp channel.cpp device_memory.cpp executor.cpp extreme_bits.cpp host_call.cpp
  host_graph.cpp leak_watch.cpp op_by_op.cpp packing.cpp plugin.cpp serve.cpp stack.cpp)
add_library(opconform_worker_loop STATIC ${loop_sources})
target_link_libraries(opconform_worker_loop PUBLIC opconform_protocol Threads::Threads ${CMAKE_DL_LIBS})
opconform_compile_together(opconform_worker_loop)

add_executable(opconform-worker main.cpp)
add_library(opconform-worker-library MODULE library.cpp)
set_target_properties(opconform-worker-library PROPERTIES OUTPUT_NAME opconform-worker)

foreach(target opconform-worker opconform-worker-library)
  # A plugin may need a newer C++ runtime than ours, so the worker loads and exports none. But a
  # sanitizer's runtime wraps the C++ one, and plugins must find it.
  if(NOT OPCONFORM_SANITIZE)
    target_link_libraries(${target} PRIVATE opconform_worker_loop)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
  endif()
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${OPCONFORM_WORKER_DIR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${OPCONFORM_WORKER_DIR})
  install(TARGETS ${target} DESTINATION ${OPCONFORM_WORKER_DIR})
endforeach()

if(OPCONFORM_SANITIZE)
  target_link_libraries(opconform-worker PRIVATE opconform_worker_loop)
  # Python cannot load a sanitizer's runtime once it has started, so it gets a plain copy of the loop.
  target_sources(opconform-worker-library PRIVATE ${loop_sources})
  target_link_libraries(opconform-worker-library PRIVATE opconform_protocol Threads::Threads ${CMAKE_DL_LIBS})
  opconform_compile_together(opconform-worker-library)
  opconform_leave_unsanitized(opconform-worker-library)
endif()
