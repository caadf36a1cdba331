file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
opconform_add_device(faulty ${sources})
opconform_expose_folder(faulty_device devices/faulty)
opconform_compile_together(faulty_device)
target_link_libraries(faulty_device PRIVATE opconform_compiler opconform_products)

configure_file(faults.json ${PROJECT_BINARY_DIR}/${OPCONFORM_DEVICE_DIR}/faulty.faults.json COPYONLY)
install(FILES faults.json DESTINATION ${OPCONFORM_DEVICE_DIR} RENAME faulty.faults.json)
