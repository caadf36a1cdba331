add_executable(bare_loops EXCLUDE_FROM_ALL bare_loops.cpp ../devices/cpu/vector_math.cpp)
target_include_directories(bare_loops PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bare_loops PRIVATE opconform_harness ${CMAKE_DL_LIBS})
