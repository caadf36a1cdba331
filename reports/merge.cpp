#include "reports/merge.hpp"

#include <algorithm>

#include "reports/merge_policy.hpp"
#include "reports/results.hpp"

namespace opconform {
namespace {

PartOutline outline_of(const std::string& name, const Report& report) {
  PartOutline outline{name, report.run, report.devices};
  for (const Cell& cell : report.cells) outline.cells.insert({CellKey(cell)});
  return outline;
}

/// sweep.json has no list of devices, but each sweep names its device and that device's build.
PartOutline outline_of(const std::string& name, const SweepReport& report) {
  PartOutline outline{.name = name, .run = report.run, .shards_have_all_cells = true};
  for (const Sweep& sweep : report.sweeps) {
    outline.cells.insert({CellKey(sweep), sweep.attributes});
    if (std::ranges::count(outline.devices, sweep.device, &DeviceReport::name) == 0)
      outline.devices.push_back({.name = sweep.device, .available = true, .build = sweep.build});
  }
  return outline;
}

/// Also takes the parts that do not count out of `parts`.
template <class AnyReport>
MergePlan apply_policy(std::vector<Named<AnyReport>>& parts) {
  std::vector<PartOutline> outlines;
  outlines.reserve(parts.size());
  for (const auto& [name, report] : parts) outlines.push_back(outline_of(name, report));
  MergePlan plan = plan_merge(outlines);

  std::vector<Named<AnyReport>> counted;
  counted.reserve(plan.counted.size());
  for (const size_t index : plan.counted) counted.push_back(std::move(parts[index]));
  parts = std::move(counted);
  return plan;
}

void add_known_failures(const Report& part, Report& sum) {
  const auto identity = [](const KnownFailureReport& known) {
    return std::tie(known.device, known.file, known.entry, known.op, known.reason);
  };
  const auto precedence = [](const std::string& status) {
    const std::vector<std::string_view> order{"not run", "unmatched", "stale", "matched",
                                              "expired"};
    return std::ranges::find(order, status) - order.begin();
  };
  for (const KnownFailureReport& known : part.known_failures) {
    const auto same = std::ranges::find(sum.known_failures, identity(known), identity);
    if (same == sum.known_failures.end()) {
      sum.known_failures.push_back(known);
      continue;
    }
    same->cases += known.cases;
    if (precedence(known.status) > precedence(same->status)) same->status = known.status;
  }
}

void add_ops(std::vector<OpReport>& ops, const std::vector<OpReport>& more) {
  for (const OpReport& op : more) {
    const auto place = std::ranges::lower_bound(ops, op.name, {}, &OpReport::name);
    if (place == ops.end() || place->name != op.name) {
      ops.insert(place, op);
    } else {
      append_new(place->dtypes, op.dtypes);
      append_new(place->backward, op.backward);
    }
  }
}

void add_workloads(const Report& part, Report& sum) {
  for (WorkloadReport workload : part.workloads) {
    // Runs that selected other calls of one workload each keep their own answer.
    const auto same = std::ranges::find_if(sum.workloads, [&](const WorkloadReport& other) {
      return other.digest == workload.digest &&
             std::ranges::equal(other.calls, workload.calls, {}, &WorkloadCall::case_id,
                                &WorkloadCall::case_id);
    });
    if (same == sum.workloads.end()) {
      sum.workloads.push_back(std::move(workload));
    } else {
      same->unclaimed.merge(workload.unclaimed);
    }
  }
}

}  // namespace

std::vector<std::string> differences_in_setup(const Report& first, const Report& later) {
  return differences_in_setup(outline_of("", first), outline_of("", later));
}

Report merge_reports(std::vector<NamedReport>& parts) {
  MergePlan plan = apply_policy(parts);
  Report sum{std::move(plan.run), std::move(plan.devices)};
  Results results;
  for (const auto& [name, part] : parts) {
    results.add(part);
    add_known_failures(part, sum);
    add_workloads(part, sum);
    append_new(sum.budget.replays, part.budget.replays);
    sum.budget.cells.insert(sum.budget.cells.end(), part.budget.cells.begin(),
                            part.budget.cells.end());
    sum.has_whole_journal &= part.has_whole_journal;
    add_ops(sum.ops, part.ops);
    add_ops(sum.catalogue, part.catalogue);
  }
  results.write_to(sum);
  return sum;
}

SweepReport merge_reports(std::vector<Named<SweepReport>>& parts) {
  SweepReport sum{apply_policy(parts).run};
  std::map<CellId, size_t> places;
  for (const auto& [name, part] : parts) {
    for (const Sweep& sweep : part.sweeps) {
      const auto [place, is_new] =
          places.try_emplace({CellKey(sweep), sweep.attributes}, sum.sweeps.size());
      if (is_new) {
        sum.sweeps.push_back(sweep);
      } else {
        sum.sweeps[place->second].add(sweep);
      }
    }
  }
  return sum;
}

}  // namespace opconform
