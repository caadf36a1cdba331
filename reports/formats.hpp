#pragma once

#include <filesystem>

#include "reports/model.hpp"

namespace opconform {

std::string to_json(const Report& report);
std::string to_json_line(const CaseRecord& record);
std::string to_html(const Report& report);
std::string to_junit(const Report& report);
std::string to_markdown(const Report& report);

/// For a terminal or a log: the worst findings, and a line per device.
std::string to_text(const Report& report);
std::string to_text(const Finding& finding, int64_t cases_in_cell);

/// Writes report.json, report.html, junit.xml and summary.md. Earlier files are replaced only once
/// all the new ones are written. Throws std::system_error.
void write_reports(const Report& report, const std::filesystem::path& folder);

}  // namespace opconform
