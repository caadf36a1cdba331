add_library(opconform_worker_loop STATIC
  buffer.cpp channel.cpp executor.cpp host_call.cpp plugin.cpp serve.cpp)
target_link_libraries(opconform_worker_loop PUBLIC opconform::sdk Threads::Threads ${CMAKE_DL_LIBS})
opconform_expose_folder(opconform_worker_loop harness/worker)

add_executable(opconform-worker main.cpp)
target_link_libraries(opconform-worker PRIVATE opconform_worker_loop)
# A plugin may need a newer C++ runtime than ours, so the worker loads and exports none.
target_link_options(opconform-worker PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
set_target_properties(opconform-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${OPCONFORM_WORKER_DIR})
install(TARGETS opconform-worker RUNTIME DESTINATION ${OPCONFORM_WORKER_DIR})
