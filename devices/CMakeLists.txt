add_library(opconform_sdk INTERFACE)
add_library(opconform::sdk ALIAS opconform_sdk)
target_include_directories(opconform_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/sdk/include> $<INSTALL_INTERFACE:include>)
install(DIRECTORY sdk/include/ DESTINATION include)
