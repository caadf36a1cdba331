find_package(Boost REQUIRED)
find_package(fmt REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(opconform_reference_objects STATIC ${sources})
target_link_libraries(opconform_reference_objects PUBLIC fmt::fmt PRIVATE Boost::headers)
opconform_expose_folder(opconform_reference_objects reference)

# Ops register themselves, so nothing refers to their files by name.
add_library(opconform_reference INTERFACE)
target_link_libraries(opconform_reference INTERFACE
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,opconform_reference_objects>")
