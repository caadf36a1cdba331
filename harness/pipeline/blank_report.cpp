#include "harness/pipeline/blank_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/pipeline/requirements.hpp"
#include "harness/spec/names.hpp"
#include "text/digest.hpp"
#include "text/files.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

constexpr size_t kLargestPluginMebibytes = 16 << 10;

Patterns selection_of(const Plan& plan) {
  const Selection& selection = plan.selection();
  Patterns options{{"op", selection.ops}, {"case", selection.case_ids}};
  for (const Workload& workload : plan.workloads())
    options["workload"].push_back(workload.name + "@" + workload.digest);
  for (const DType dtype : selection.dtypes) options["dtype"].emplace_back(name_of(dtype));
  if (selection.direction) options["direction"] = {name_of(*selection.direction)};
  if (selection.mode) options["mode"] = {name_of(*selection.mode)};
  if (selection.max_shapes != 0) options["max-shapes"] = {std::to_string(selection.max_shapes)};
  if (selection.graphs != 0) options["graphs"] = {std::to_string(selection.graphs)};
  if (selection.budget_seconds != 0)
    options["budget"] = {fmt::format("{:g}", selection.budget_seconds)};
  std::erase_if(options, [](const auto& option) { return option.second.empty(); });
  for (auto& [name, values] : options) {
    if (name != "case") std::ranges::sort(values);
  }
  return options;
}

std::vector<OpReport> ops_of(const Plan& plan) {
  std::vector<OpReport> ops;
  for (const Subject& subject : plan.subjects()) {
    if (ops.empty() || ops.back().name != subject.spec->name)
      ops.push_back({subject.spec->name, subject.spec->family});
    OpReport& op = ops.back();
    const std::string dtype(name_of(subject.dtype));
    if (op.dtypes.empty() || op.dtypes.back() != dtype) op.dtypes.push_back(dtype);
    if (subject.direction == Direction::backward) op.backward.push_back(dtype);
  }
  std::ranges::sort(ops, {}, &OpReport::name);
  return ops;
}

/// A shipped plugin is installed on machines that lack its vendor's libraries too.
bool lacks_its_library(const Device& device, const Installation& installation) {
  return device.choice().plugin.parent_path() == installation.devices &&
         device.description().message.find("cannot open shared object file") != std::string::npos;
}

DeviceReport report_of(const Device& device, const RunContext& context, const Plan& plan) {
  const Catalogue& catalogue = context.catalogue();
  DeviceReport report = device.report();
  report.failed_to_load = device.is_broken() && !lacks_its_library(device, context.installation());
  if (!report.available) return report;
  report.build = digest(device.choice().options_text() +
                        digest(read_file(device.choice().plugin, kLargestPluginMebibytes)));
  for (const std::string& op : plan.unknown_ops_of(device)) {
    report.unknown_claims.push_back("a claim was not tested (an op of your own needs --specs): " +
                                    unknown_name("op", op, names_of(catalogue.specs())));
  }
  for (const Spec* spec : catalogue.testable()) {
    for (const auto& [subject, mode] : device.claimed_cells(*spec)) {
      report.claims[spec->name][name_of(subject.direction)][name_of(mode)].emplace_back(
          name_of(subject.dtype));
      for (const Claim* claim : device.claims_covering(subject, mode)) {
        for (const DeclaredFigure& figure : claim->relaxations().figures())
          add_figure({figure.function, name_of(figure.kind), figure.figure},
                     report.declared_accuracy);
      }
    }
  }
  return report;
}

WorkloadReport report_of(const Workload& workload, const RunContext& context, const Plan& plan) {
  WorkloadReport report{workload.name, workload.digest};
  for (const TracedCall& call : workload.calls) report.calls.push_back(call.report);
  for (const auto& device : context.devices()) {
    if (!device->is_available()) continue;
    std::set<int64_t>& unclaimed = report.unclaimed[device->name()];
    for (int64_t i = 0; i < std::ssize(workload.calls); ++i) {
      const std::optional<Case>& exact = workload.calls[i].exact;
      const auto claims = [&](Mode mode) {
        return claim_for(device->claims_covering(exact->subject, mode), *exact) != nullptr;
      };
      if (exact && std::ranges::none_of(plan.selection().modes(), claims)) unclaimed.insert(i);
    }
  }
  return report;
}

/// Whether the run holds all the cases that the entry is about, so that it can call it stale.
bool covers_whole(const RunContext& context, const Plan& plan, const KnownFailure& entry) {
  const Selection& selection = plan.selection();
  if (selection.tier == Tier::smoke || !plan.takes_whole_cells()) return false;
  bool any = false;

  for (const Spec* spec : context.catalogue().testable()) {
    if (!entry.concerns_op(*spec)) continue;
    for (const auto& device : context.devices()) {
      for (const auto& [subject, mode] : device->claimed_cells(*spec)) {
        if (!entry.concerns_cell(identity_of(*device), subject, mode)) continue;
        if (selection.mode.value_or(mode) != mode ||
            std::ranges::count(plan.subjects(), subject) == 0)
          return false;
        any = true;
      }
    }
  }
  return any;
}

}  // namespace

Report blank_report(const RunContext& context, const Plan& plan) {
  Report report{.run = {.opconform_version = OPCONFORM_VERSION,
                        .seed = context.conditions().seed,
                        .tier = kTierNames[static_cast<size_t>(plan.selection().tier)],
                        .strict = context.conditions().strict,
                        .replaced_specs = context.catalogue().replaced(),
                        .selection = selection_of(plan),
                        .specs = context.catalogue().digest()},
                .ops = ops_of(plan),
                .catalogue = catalogue_report(context.catalogue())};
  for (const auto& device : context.devices())
    report.devices.push_back(report_of(*device, context, plan));
  for (const Workload& workload : plan.workloads())
    report.workloads.push_back(report_of(workload, context, plan));
  std::string entries;
  for (const KnownFailure& entry : context.known_failures()) {
    report.known_failures.emplace_back(entry.report()).status = entry.is_expired() ? "expired"
                                                                : entry.is_draft() ? "todo"
                                                                : covers_whole(context, plan, entry)
                                                                    ? "unmatched"
                                                                    : "not run";
    entries += entry.is_expired() ? "expired" : entry.digest();
  }
  report.run.known = digest(entries);
  return report;
}

}  // namespace opconform
