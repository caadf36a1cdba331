function(add_test_plugin name source)
  add_library(${name}_plugin MODULE ${source})
  target_link_libraries(${name}_plugin PRIVATE m ${ARGN})
  target_compile_options(${name}_plugin PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-O0>)
  # Their bugs are for the harness to find.
  opconform_leave_unsanitized(${name}_plugin)
  set_target_properties(${name}_plugin PROPERTIES PREFIX "" OUTPUT_NAME ${name})
endfunction()

add_test_plugin(flawed flawed.cpp opconform::sdk)
add_test_plugin(contract contract.cpp opconform::sdk)
add_test_plugin(blocked blocked.cpp opconform::sdk)
add_test_plugin(queued queued.cpp opconform::sdk)
add_test_plugin(unruly unruly.c opconform::sdk)

# Built against its own copy of the first released header. Neither may ever change.
add_test_plugin(abi_1 abi_1/plugin.c)
target_include_directories(abi_1_plugin PRIVATE abi_1)

foreach(flaw NO_ENTRY_POINT WRONG_ABI UNDERSIZED NO_RUN MISSING_SYMBOL MISSING_LIBRARY SHORT_TABLE)
  string(TOLOWER ${flaw} name)
  add_test_plugin(${name} unloadable.c opconform::sdk)
  target_compile_definitions(${name}_plugin PRIVATE ${flaw})
endforeach()

# Linked, but left off the plugin's search path.
add_library(vendor_runtime SHARED vendor_runtime.c)
target_link_libraries(missing_library_plugin PRIVATE vendor_runtime)
set_target_properties(missing_library_plugin PROPERTIES SKIP_BUILD_RPATH ON)

if(TARGET cuda_sim_device)
  opconform_enable_cuda()
  add_test_plugin(planted_cuda planted_cuda.cu opconform_cuda_objects opconform_simulated_gpu)
  set_target_properties(planted_cuda_plugin PROPERTIES CUDA_RUNTIME_LIBRARY None)
  target_compile_options(planted_cuda_plugin PRIVATE --no-compress)
endif()
