#pragma once

#include "reports/sweep.hpp"
#include "text/json_node.hpp"

namespace opconform {

inline constexpr size_t kLargestReportMebibytes = 256;

/// A report.json of any release. What it derives from its cells is derived again, and a field that
/// its release lacked is left empty. Throws InputError.
Report read_report(const JsonNode& root);
Report read_report(const std::filesystem::path& file);
SweepReport read_sweep_report(const JsonNode& root);

/// A run's folder stands for its report.
inline std::filesystem::path report_file(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return path;
  return path / (!exists(path / "report.json") && exists(path / "sweep.json") ? "sweep.json"
                                                                              : "report.json");
}

}  // namespace opconform
