#pragma once

#include "reports/sweep.hpp"
#include "text/json_node.hpp"

namespace opconform {

inline constexpr size_t kLargestReportMebibytes = 256;

/// A report.json of any release. Totals, statuses and conclusions are not read, since they follow
/// from the rest. A field that its release lacked is left empty. Throws InputError.
Report read_report(const JsonNode& root);
Report read_report(const std::filesystem::path& file);
SweepReport read_sweep_report(const JsonNode& root);

/// The path itself, or for a folder, the report.json or sweep.json in it.
inline std::filesystem::path report_file(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return path;
  return path / (!exists(path / "report.json") && exists(path / "sweep.json") ? "sweep.json"
                                                                              : "report.json");
}

}  // namespace opconform
