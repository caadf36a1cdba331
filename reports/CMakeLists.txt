# The page, with its style and scripts inlined, becomes a string in page.hpp.
function(read_page_files variable)
  set(joined "")
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
    file(READ page/${file} text)
    string(APPEND joined "${text}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

read_page_files(STYLE theme.css report.css pictures.css)
read_page_files(SCRIPT
  lists.js wording.js elements.js statuses.js dtypes.js results.js links.js frame.js error_plot.js
  error_map.js graph_picture.js verdicts.js findings.js matrix_filters.js matrix_keys.js matrix.js
  cell_view.js coverage.js workloads.js next_steps.js accuracy.js caveats.js run_facts.js sweep.js main.js)
read_page_files(NEEDS ../../workloads/needs.json)
string(PREPEND SCRIPT "const SHIPPED_NEEDS = ${NEEDS};\n")
read_page_files(PAGE report.html)
string(CONFIGURE "${PAGE}" PAGE @ONLY)
file(CONFIGURE OUTPUT generated/page.hpp @ONLY CONTENT [[
#pragma once
inline constexpr const char* kReportPage = R"page(@PAGE@)page";
]])

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(opconform_reports STATIC ${sources})
target_include_directories(opconform_reports PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(opconform_reports PUBLIC opconform_text)
# This code mostly joins strings. Inlining that is slow to compile, and gains next to nothing.
target_compile_options(opconform_reports PRIVATE $<$<NOT:$<CONFIG:Debug>>:-Os>)
opconform_expose_folder(opconform_reports reports)
opconform_compile_together(opconform_reports)

configure_file(schema.json ${PROJECT_BINARY_DIR}/${OPCONFORM_DATA_DIR}/report.schema.json COPYONLY)
install(FILES schema.json DESTINATION ${OPCONFORM_DATA_DIR} RENAME report.schema.json)
