# Writes one small call of each op and dtype. The torch and paddle devices probe for kernels with
# them.
add_executable(opconform-write-samples main.cpp plainest_call.cpp)
target_link_libraries(opconform-write-samples PRIVATE opconform_generate)
opconform_expose_folder(opconform-write-samples harness/samples)
opconform_compile_together(opconform-write-samples)

file(GLOB_RECURSE specs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/op_specs/*.json)
# A spec that is removed makes no file newer, but it changes this list.
set(spec_list ${CMAKE_CURRENT_BINARY_DIR}/specs.txt)
file(CONFIGURE OUTPUT ${spec_list} CONTENT "${specs}")

set(samples ${PROJECT_BINARY_DIR}/${OPCONFORM_DATA_DIR}/samples.json)
add_custom_command(OUTPUT ${samples}
  COMMAND opconform-write-samples ${PROJECT_SOURCE_DIR}/op_specs ${samples}
  DEPENDS opconform-write-samples ${specs} ${spec_list}
  VERBATIM)
add_custom_target(opconform-samples DEPENDS ${samples})
install(FILES ${samples} DESTINATION ${OPCONFORM_DATA_DIR})
