#include "harness/modes/run/work.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "harness/device/case_fitting.hpp"
#include "harness/device/claim_limits.hpp"

namespace opconform {
namespace {

std::vector<Case> fitted_cases(const std::vector<Case>& cases, const ClaimedCell& cell) {
  std::vector<const Case*> outside;
  for (const Case& test : cases) {
    if (cell.leaves_out(test)) outside.push_back(&test);
  }
  if (outside.empty()) return {};
  std::unordered_set<std::string_view> ids;
  for (const Case& test : cases) ids.insert(test.id);
  std::vector<Case> fitted = fit_to_limits(outside, cell.claims);
  std::erase_if(fitted, [&](const Case& test) { return ids.contains(test.id); });
  return fitted;
}

void add_batches(std::vector<CompactCase> cases, const Batch& blank, std::vector<Batch>& batches) {
  for (std::vector<CompactCase>& chunk : cut_into_chunks(std::move(cases)))
    batches.emplace_back(blank).cases = std::move(chunk);
}

/// Each cell has graphs of its own ops. One that several have is prepared once for them all.
std::vector<Batch> batches_of_graphs(const Work& work, const Plan& plan) {
  std::vector<CompactCase> graphs;
  std::unordered_map<std::string, std::set<const ClaimedCell*>> cells_of;
  for (const ClaimedCell& cell : work.cells) {
    for (CompactCase& graph : plan.graphs_for(work.subject, cell.claims)) {
      std::set<const ClaimedCell*>& cells = cells_of[graph.id()];
      if (cells.empty()) graphs.push_back(std::move(graph));
      cells.insert(&cell);
    }
  }
  std::map<std::set<const ClaimedCell*>, std::vector<CompactCase>> shared;
  for (CompactCase& graph : graphs) shared[cells_of[graph.id()]].push_back(std::move(graph));
  std::vector<Batch> batches;
  for (auto& [cells, cases] : shared) add_batches(std::move(cases), {.only_for = cells}, batches);
  return batches;
}

}  // namespace

bool ClaimedCell::leaves_out(const Case& test) const {
  return std::ranges::any_of(unlimited, [&](const Claim& claim) { return claim.selects(test); }) &&
         !takes(test);
}

std::string Work::name() const {
  const CellKey& key = cells.front().key;
  return key.op + "/" + key.dtype + "/" + key.direction;
}

bool Work::is_claimed(const Case& test) const {
  return std::ranges::any_of(cells, [&](const ClaimedCell& cell) { return cell.takes(test); });
}

std::vector<Batch> Work::batches(const Plan& plan) const {
  if (plan.generates_graphs_of(subject)) return batches_of_graphs(*this, plan);
  std::vector<Case> cases = plan.cases_of(subject);
  const auto selected = [&](std::vector<Case> all) {
    return compacted(plan.within_shape_limit(std::move(all)), plan.catalogue());
  };
  std::vector<Batch> own;
  std::set<std::vector<const Claim*>> served;
  for (const ClaimedCell& cell : cells) {
    if (cell.unlimited.empty() || plan.names_cases() || !served.insert(cell.claims).second)
      continue;
    std::vector<Case> fitted = fitted_cases(cases, cell);
    // One limit on shapes holds for the fitted cases and the others together.
    std::ranges::copy_if(cases, std::back_inserter(fitted), [&](const Case& test) {
      return plan.limits_shapes() && cell.takes(test);
    });
    add_batches(selected(std::move(fitted)), {.fitted_to = cell.claims}, own);
  }
  // None of the few shapes is to be wasted on a case that nobody runs.
  if (plan.limits_shapes()) {
    std::erase_if(cases, [&](const Case& test) {
      return std::ranges::none_of(cells, [&](const ClaimedCell& cell) {
        return cell.unlimited.empty() && cell.takes(test);
      });
    });
  }
  std::vector<Batch> all;
  add_batches(selected(std::move(cases)), {.is_for_unlimited = plan.limits_shapes()}, all);
  std::ranges::move(own, std::back_inserter(all));
  return all;
}

std::vector<Work> work_of(const Devices& devices, const Plan& plan) {
  std::vector<Work> all;
  for (const Subject& subject : plan.subjects()) {
    Work work{subject};
    for (const auto& device : devices) {
      for (const Mode mode : plan.selection().modes()) {
        ClaimedCell cell(*device, subject, mode);
        if (cell.claims.empty() || device->is_lost() || !plan.may_run_under(subject, cell.claims))
          continue;
        // The device has not asked for graphs, and its ops may not fit together.
        if (plan.generates_graphs_of(subject) && mode == Mode::eager &&
            plan.graphs_for(subject, cell.claims, 1).empty())
          continue;
        for (const Claim* claim : cell.claims) {
          if (!limits_text(*claim, subject).empty())
            cell.unlimited.push_back(without_limits(*claim, *subject.spec));
        }
        work.cells.push_back(std::move(cell));
      }
    }
    if (!work.cells.empty()) all.push_back(std::move(work));
  }
  return all;
}

std::vector<Work> work_of(const RunContext& context, const Plan& plan) {
  std::vector<Work> all = work_of(context.devices(), plan);
  for (Work& work : all) {
    for (ClaimedCell& cell : work.cells)
      static_cast<DeviceTarget&>(cell) = context.target(*cell.device, work.subject, cell.mode);
  }
  return all;
}

}  // namespace opconform
