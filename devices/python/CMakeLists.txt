# Python needs no building, so the build tree links to the sources.
set(package_dir ${OPCONFORM_DATA_DIR}/python)
file(MAKE_DIRECTORY
  ${PROJECT_BINARY_DIR}/${OPCONFORM_DATA_DIR} ${PROJECT_BINARY_DIR}/${OPCONFORM_DEVICE_DIR})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/${package_dir} SYMBOLIC)
install(FILES tracer.py worker.py DESTINATION ${package_dir})
install(DIRECTORY opconform DESTINATION ${package_dir} PATTERN __pycache__ EXCLUDE)
# The package reads the ABI from this copy of the header.
set(header ../sdk/include/opconform/plugin.h)
configure_file(${header} ${PROJECT_BINARY_DIR}/${OPCONFORM_DATA_DIR}/plugin.h COPYONLY)
install(FILES ${header} DESTINATION ${OPCONFORM_DATA_DIR})

function(opconform_ship_python_file source name)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source}
    ${PROJECT_BINARY_DIR}/${OPCONFORM_DEVICE_DIR}/${name} SYMBOLIC)
  install(FILES ${source} DESTINATION ${OPCONFORM_DEVICE_DIR} RENAME ${name})
endfunction()

foreach(framework torch paddle)
  opconform_ship_python_file(frameworks/${framework}_device.py ${framework}.py)
  opconform_ship_python_file(frameworks/${framework}.known.json ${framework}.known.json)
endforeach()
