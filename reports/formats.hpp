#pragma once

#include "reports/model.hpp"
#include "text/files.hpp"

namespace opconform {

std::string to_json(const Report& report);
std::string to_html(const Report& report);
std::string to_junit(const Report& report);
std::string to_markdown(const Report& report);

/// For a terminal or a log: the worst findings, and a line per device.
std::string to_text(const Report& report);
std::string to_text(const Finding& finding, int64_t cases_in_cell);

/// report.json, report.html, junit.xml and summary.md.
Files report_files(const Report& report);

}  // namespace opconform
