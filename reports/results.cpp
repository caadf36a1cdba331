#include "reports/results.hpp"

#include <algorithm>

namespace opconform {
namespace {

auto size_of_origin(const Finding& finding) {
  // An empty case would make any bug look like one about empty tensors.
  return std::tuple<bool, int64_t, size_t, std::string_view>(
      finding.origin_elements == 0, finding.origin_elements, finding.origin_id.size(),
      finding.origin_id);
}

auto size_of_sequence(const Finding& finding) {
  const std::string& id = finding.sequence_id;
  return std::tuple<bool, size_t, std::string_view>(id.empty(), id.size(), id);
}

}  // namespace

void Results::add(const Cell& cell) {
  cells_.try_emplace(cell, Cell{CellKey(cell)}).first->second.add(cell);
}

void Results::add(Finding finding) {
  const auto [found, is_new] = findings_.try_emplace({finding, finding.verdict, finding.kind});
  Finding& kept = found->second;
  if (is_new || size_of_origin(finding) < size_of_origin(kept)) std::swap(kept, finding);
  kept.cases += finding.cases;
  if (is_new) return;
  if (finding.worst.is_worse_than(kept.worst)) kept.worst = std::move(finding.worst);
  std::erase_if(kept.cleared_by,
                [&](const std::string& one) { return !finding.cleared_by.contains(one); });
  kept.modules.merge(finding.modules);
  if (size_of_sequence(finding) < size_of_sequence(kept)) kept.sequence_id = finding.sequence_id;
  if (finding.map.shows_more_than(kept.map)) kept.map = std::move(finding.map);
}

void Results::add(const Results& more) {
  for (const auto& [key, cell] : more.cells_) add(cell);
  for (const auto& [key, finding] : more.findings_) add(finding);
}

void Results::add(const Report& report) {
  for (const Cell& cell : report.cells) add(cell);
  for (const Finding& finding : report.findings) add(finding);
}

void Results::write_to(Report& report) const {
  report.cells.clear();
  report.findings.clear();
  for (const auto& [key, cell] : cells_) report.cells.push_back(cell);
  for (const auto& [key, finding] : findings_) report.findings.push_back(finding);
  std::ranges::stable_sort(report.findings, {}, [](const Finding& finding) {
    return std::tuple(finding.verdict == Verdict::known, finding.verdict == Verdict::error,
                      finding.worst.harm, std::min(finding.kind, Kind::value), -finding.cases);
  });
}

}  // namespace opconform
