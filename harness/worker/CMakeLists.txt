add_library(opconform_worker_loop STATIC
  buffer.cpp channel.cpp device_memory.cpp executor.cpp host_call.cpp leak_watch.cpp plugin.cpp serve.cpp stack.cpp)
target_link_libraries(opconform_worker_loop PUBLIC opconform::sdk Threads::Threads ${CMAKE_DL_LIBS})
opconform_expose_folder(opconform_worker_loop harness/worker)

add_executable(opconform-worker main.cpp)
add_library(opconform-worker-library MODULE library.cpp)
set_target_properties(opconform-worker-library PROPERTIES OUTPUT_NAME opconform-worker)

foreach(target opconform-worker opconform-worker-library)
  target_link_libraries(${target} PRIVATE opconform_worker_loop)
  # A plugin may need a newer C++ runtime than ours, so the worker loads and exports none.
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${OPCONFORM_WORKER_DIR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${OPCONFORM_WORKER_DIR})
  install(TARGETS ${target} DESTINATION ${OPCONFORM_WORKER_DIR})
endforeach()
