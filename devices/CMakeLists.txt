add_library(opconform_sdk INTERFACE)
add_library(opconform::sdk ALIAS opconform_sdk)
target_include_directories(opconform_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/sdk/include> $<INSTALL_INTERFACE:include>)
install(DIRECTORY sdk/include/ DESTINATION include)

if(NOT OPCONFORM_BUILD_DEVICES)
  return()
endif()

add_subdirectory(kernels)
add_subdirectory(products)
add_subdirectory(compiler)
add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(cuda_sim)
add_subdirectory(xpu_sim)
add_subdirectory(ipu_sim)
add_subdirectory(faulty)
