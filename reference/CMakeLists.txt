find_package(Boost REQUIRED)
find_package(fmt REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(opconform_reference_objects STATIC ${sources})
target_link_libraries(opconform_reference_objects PUBLIC fmt::fmt PRIVATE Boost::headers)
# GCC packs a ball's two halves into one vector by way of memory, which stalls at every step.
target_compile_options(opconform_reference_objects PUBLIC $<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize> PRIVATE -fno-math-errno)
find_library(SLEEF_LIBRARY sleef)
if(SLEEF_LIBRARY)
  target_link_libraries(opconform_reference_objects PRIVATE ${SLEEF_LIBRARY})
  set_source_files_properties(numbers/vector_functions.cpp PROPERTIES COMPILE_DEFINITIONS OPCONFORM_WITH_SLEEF)
else()
  message(STATUS "Sweeps will be slower: no SLEEF (Debian: libsleef-dev)")
endif()
opconform_vectorise(admission.cpp families/matrix_unit.cpp numbers/functions.cpp tensor.cpp)
opconform_expose_folder(opconform_reference_objects reference)
opconform_compile_together(opconform_reference_objects)

# Ops register themselves, so nothing refers to their files by name.
add_library(opconform_reference INTERFACE)
target_link_libraries(opconform_reference INTERFACE
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,opconform_reference_objects>")
