# What find_package(opconform) reads, in the build tree and installed, and the CPack archive.
include(CMakePackageConfigHelpers)

set(destination lib/cmake/opconform)
set(folder ${PROJECT_BINARY_DIR}/${destination})
foreach(file opconformConfig.cmake ConformanceTests.cmake DiscoverOps.cmake)
  configure_file(${file} ${folder}/${file} COPYONLY)
endforeach()
write_basic_package_version_file(${folder}/opconformConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY ${folder}/ DESTINATION ${destination})

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/devices/sdk/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
opconform_ship_folder(${PROJECT_SOURCE_DIR}/docs ${OPCONFORM_DATA_DIR}/docs)
opconform_ship_folder(${PROJECT_SOURCE_DIR}/examples ${OPCONFORM_DATA_DIR}/examples)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${OPCONFORM_DATA_DIR})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME opconform-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
