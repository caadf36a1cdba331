#include "reports/results.hpp"

#include <algorithm>

namespace opconform {
namespace {

/// Reasons often quote a shape, so there can be as many as cases.
constexpr size_t kMostReasons = 5;

void add_up(std::map<std::string, int64_t>& counts, const std::map<std::string, int64_t>& more) {
  for (const auto& [name, count] : more) counts[name] += count;
}

void add_up(std::vector<ErrorBin>& bins, const std::vector<ErrorBin>& more) {
  for (const ErrorBin& bin : more) {
    const auto place = std::ranges::lower_bound(bins, bin.from, {}, &ErrorBin::from);
    if (place == bins.end() || place->from != bin.from) {
      bins.insert(place, bin);
    } else if (bin.is_graver_than(*place)) {
      *place = bin;
    }
  }
}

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
  Cell& sum = cells_.try_emplace(cell, Cell{CellKey(cell)}).first->second;
  sum.counts += cell.counts;
  sum.invalid_calls += cell.invalid_calls;
  sum.refused_calls += cell.refused_calls;
  sum.numeric_gradient_cases += cell.numeric_gradient_cases;
  add_up(sum.implementations, cell.implementations);
  add_up(sum.relaxations, cell.relaxations);
  add_up(sum.shapes, cell.shapes);
  add_up(sum.errors, cell.errors);
  add_up(sum.declined, cell.declined);
  while (sum.declined.size() > kMostReasons) sum.declined.erase(std::prev(sum.declined.end()));
  sum.checks_off.insert(cell.checks_off.begin(), cell.checks_off.end());
  sum.coverage += cell.coverage;
  for (const auto& [entry, share] : cell.known_shares)
    sum.known_shares[entry] = {sum.known_shares[entry].cases + share.cases, share.ceiling};
  for (const FigureReport& figure : cell.declared_accuracy)
    add_figure(figure, sum.declared_accuracy);
  sum.worst_ulp = std::max(sum.worst_ulp, cell.worst_ulp);
  sum.bound_used = std::max(sum.bound_used, cell.bound_used);
}

void Results::add(Finding finding) {
  const auto [found, is_new] = findings_.try_emplace({finding, finding.verdict, finding.kind});
  Finding& kept = found->second;
  if (is_new || size_of_origin(finding) < size_of_origin(kept)) std::swap(kept, finding);
  kept.cases += finding.cases;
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
                      std::min(finding.kind, Kind::value), -finding.cases);
  });
}

}  // namespace opconform
