# The build tree is laid out like an installation, so the program finds its parts the same way.
set(OPCONFORM_DEVICE_DIR lib/opconform/devices)
set(OPCONFORM_WORKER_DIR libexec/opconform)
set(OPCONFORM_DATA_DIR share/opconform)

# Lets `target` and its users include "FOLDER/..." and no other folder of the project, so that an
# include across layers does not compile.
function(opconform_expose_folder target folder)
  string(MAKE_C_IDENTIFIER ${folder} root)
  set(root ${PROJECT_BINARY_DIR}/layers/${root})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL INTERFACE_LIBRARY)
    target_include_directories(${target} INTERFACE ${root})
  else()
    target_include_directories(${target} PUBLIC ${root})
  endif()
endfunction()

# A shipped plugin: the target NAME_device, built as NAME.so, with NAME.known.json beside it if the
# current folder has a known.json.
function(opconform_add_device name)
  set(folder ${PROJECT_BINARY_DIR}/${OPCONFORM_DEVICE_DIR})
  add_library(${name}_device MODULE ${ARGN})
  target_link_libraries(${name}_device PRIVATE opconform::sdk)
  set_target_properties(${name}_device PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder})
  install(TARGETS ${name}_device LIBRARY DESTINATION ${OPCONFORM_DEVICE_DIR})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/known.json)
    configure_file(known.json ${folder}/${name}.known.json COPYONLY)
    install(FILES known.json DESTINATION ${OPCONFORM_DEVICE_DIR} RENAME ${name}.known.json)
  endif()
endfunction()

# Installs a source folder as `destination`. The build tree gets a link, so edits need no rebuild.
function(opconform_ship_folder source destination)
  cmake_path(GET destination PARENT_PATH parent)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${parent})
  file(CREATE_LINK ${source} ${PROJECT_BINARY_DIR}/${destination} SYMBOLIC)
  install(DIRECTORY ${source}/ DESTINATION ${destination} USE_SOURCE_PERMISSIONS
    PATTERN __pycache__ EXCLUDE)
endfunction()
