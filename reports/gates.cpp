#include "reports/gates.hpp"

#include <algorithm>
#include <cstdlib>

#include "reports/extensions.hpp"
#include "text/glob.hpp"

namespace opconform {
namespace {

/// "cpu" also names "cpu:isa=avx2".
bool names_device(const std::string& pattern, const std::string& name) {
  return pattern == name || matches_glob(pattern, name) ||
         matches_glob(pattern, name.substr(0, name.find(':')));
}

/// A pattern that matches no device is returned as it is, and so names a missing device.
std::vector<std::string> devices_required(const Patterns& requirement, const Report& report) {
  const auto named = requirement.find("device");
  std::vector<std::string> names;
  for (const std::string& pattern :
       named == requirement.end() ? std::vector<std::string>{"*"} : named->second) {
    const size_t before = names.size();
    for (const DeviceReport& device : report.devices) {
      const bool counts = device.available || device.requested || pattern != "*";
      if (counts && names_device(pattern, device.name)) names.push_back(device.name);
    }
    if (names.size() == before) names.push_back(pattern);
  }
  return names;
}

/// Only a pattern with a dot requires an extension, so "conv*" asks no more of a device as
/// convolutions gain some. Graphs are required only by name.
bool requires_op(const Patterns& requirement, const OpReport& required) {
  const std::string& op = required.name;
  const auto patterns = requirement.find("op");
  if (required.family == kGraphOp)
    return patterns != requirement.end() && std::ranges::count(patterns->second, op) != 0;
  if (patterns == requirement.end()) return !names_extension(op);
  return std::ranges::any_of(patterns->second, [&](const std::string& pattern) {
    return matches_glob(pattern, op) && (names_extension(pattern) || !names_extension(op));
  });
}

bool requires_dtype(const Patterns& requirement, const OpReport& op, const std::string& dtype) {
  if (names_common_dtype(dtype) || std::ranges::none_of(op.dtypes, names_common_dtype))
    return allows(requirement, "dtype", dtype);
  const auto patterns = requirement.find("dtype");
  return patterns != requirement.end() && std::ranges::count(patterns->second, dtype) != 0;
}

std::vector<std::string> modes_required(const Patterns& requirement) {
  if (!requirement.contains("mode")) return {""};
  std::vector<std::string> modes{"eager", "graph"};
  std::erase_if(modes, [&](const std::string& mode) { return !allows(requirement, "mode", mode); });
  return modes;
}

bool meets(const Cell& cell, const Patterns& requirement, const RunReport& run) {
  // A trivial case that --case names does not verify its cell.
  if (run.selection.contains("case") && cell.coverage.nontrivial.verified == 0) return false;
  const auto share = requirement.find("min_share");
  if (share == requirement.end() || share->second.empty())
    return cell.is_verified() && !cell.is_partial();
  return cell.is_verified() &&
         cell.share_passed() >= std::strtod(share->second.front().c_str(), nullptr);
}

std::set<CellKey> cells_not_meeting(const Patterns& requirement, const Report& report) {
  std::set<CellKey> unmet;
  const std::vector<CellKey> cells = cells_required(requirement, report.catalogue);
  for (const std::string& device : devices_required(requirement, report)) {
    for (const std::string& mode : modes_required(requirement)) {
      for (const CellKey& cell : cells)
        unmet.insert({device, cell.op, cell.dtype, cell.direction, mode});
    }
  }
  for (const Cell& cell : report.cells) {
    if (!meets(cell, requirement, report.run)) continue;
    unmet.erase(cell);
    unmet.erase({cell.device, cell.op, cell.dtype, cell.direction, ""});
  }
  return unmet;
}

std::vector<CellKey> missing_cells(const Report& report) {
  std::set<CellKey> missing;
  for (const Patterns& requirement : report.run.requirements)
    missing.merge(cells_not_meeting(requirement, report));
  return {missing.begin(), missing.end()};
}

/// Skipped cases do not count, or a kernel that always crashes would seem to crash rarely.
void judge_known_shares(Cell& cell) {
  const auto ran = static_cast<double>(cell.counts.total() - cell.counts[Verdict::skipped]);
  for (auto& [entry, share] : cell.known_shares)
    share.is_exceeded = static_cast<double>(share.cases) / ran > share.ceiling;
}

}  // namespace

bool allows(const Patterns& patterns, const std::string& key, const std::string& value) {
  const auto own = patterns.find(key);
  return own == patterns.end() || std::ranges::any_of(own->second, [&](const std::string& pattern) {
           return matches_glob(pattern, value);
         });
}

std::vector<CellKey> cells_required(const Patterns& requirement,
                                    const std::vector<OpReport>& catalogue) {
  std::vector<CellKey> cells;
  for (const OpReport& op : catalogue) {
    for (const std::string direction : {"forward", "backward"}) {
      if (!requires_op(requirement, op) || !allows(requirement, "direction", direction)) continue;
      for (const std::string& dtype : direction == "forward" ? op.dtypes : op.backward) {
        if (requires_dtype(requirement, op, dtype))
          cells.push_back({"", op.name, dtype, direction});
      }
    }
  }
  return cells;
}

void apply_gates(Report& report) {
  if (report.run.shards) return;
  if (report.run.complete) report.missing = missing_cells(report);
  const bool saw_all = report.run.complete && report.run.problems.empty() &&
                       std::ranges::none_of(report.devices, &DeviceReport::lost);
  if (report.run.complete) std::ranges::for_each(report.cells, judge_known_shares);
  for (KnownFailureReport& known : report.known_failures) {
    if (known.status == "unmatched" || known.status == "stale")
      known.status = saw_all ? "stale" : "not run";
  }
}

}  // namespace opconform
