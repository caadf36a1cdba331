find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# The page, with its style and scripts inlined, becomes a string in page.hpp.
set(script_files page/elements.js page/verdicts.js page/findings.js page/matrix.js page/main.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  page/report.html page/report.css ${script_files})
file(READ page/report.css STYLE)
set(SCRIPT "")
foreach(file IN LISTS script_files)
  file(READ ${file} text)
  string(APPEND SCRIPT "${text}")
endforeach()
file(READ page/report.html PAGE)
string(CONFIGURE "${PAGE}" PAGE @ONLY)
file(CONFIGURE OUTPUT generated/page.hpp @ONLY CONTENT [[
#pragma once
inline constexpr const char* kReportPage = R"page(@PAGE@)page";
]])

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(opconform_reports STATIC ${sources})
target_include_directories(opconform_reports PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(opconform_reports PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
opconform_expose_folder(opconform_reports reports)
