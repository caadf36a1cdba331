# Python needs no building, so the build tree links to the sources.
set(package_dir ${OPCONFORM_DATA_DIR}/python)
file(MAKE_DIRECTORY
  ${PROJECT_BINARY_DIR}/${OPCONFORM_DATA_DIR} ${PROJECT_BINARY_DIR}/${OPCONFORM_DEVICE_DIR})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/${package_dir} SYMBOLIC)
install(FILES tool.py worker.py DESTINATION ${package_dir})
# A wheel has the package at its top too. Workers use the first copy, whatever their interpreter.
foreach(destination ${package_dir} ${SKBUILD_PLATLIB_DIR})
  install(DIRECTORY opconform DESTINATION ${destination} PATTERN __pycache__ EXCLUDE)
endforeach()
# The package reads the ABI from this copy of the header.
set(header ../sdk/include/opconform/plugin.h)
configure_file(${header} ${PROJECT_BINARY_DIR}/${OPCONFORM_DATA_DIR}/plugin.h COPYONLY)
install(FILES ${header} DESTINATION ${OPCONFORM_DATA_DIR})

function(opconform_ship_python_file source name)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source}
    ${PROJECT_BINARY_DIR}/${OPCONFORM_DEVICE_DIR}/${name} SYMBOLIC)
  install(FILES ${source} DESTINATION ${OPCONFORM_DEVICE_DIR} RENAME ${name})
endfunction()

foreach(framework torch paddle jax onnxruntime)
  opconform_ship_python_file(frameworks/${framework}_device.py ${framework}.py)
  opconform_ship_python_file(frameworks/${framework}.known.json ${framework}.known.json)
endforeach()
