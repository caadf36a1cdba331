# The projects that `opconform new-device` writes. The one in C is also the `template` device.
opconform_ship_folder(${CMAKE_CURRENT_SOURCE_DIR} ${OPCONFORM_DATA_DIR}/template)

if(OPCONFORM_BUILD_DEVICES)
  set(NAME template)
  configure_file(c/device.c device.c @ONLY)
  opconform_add_device(template ${CMAKE_CURRENT_BINARY_DIR}/device.c)
  target_link_libraries(template_device PRIVATE m)
endif()
