# Matrix products in the arithmetic of real hardware, for the devices that model it.
add_library(opconform_products STATIC matrix_unit.cpp)
opconform_expose_folder(opconform_products devices/products)
target_link_libraries(opconform_products PUBLIC opconform::sdk)
# Changes no result, but without it a loop that calls trunc is not vectorised.
target_compile_options(opconform_products PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fno-trapping-math>)
