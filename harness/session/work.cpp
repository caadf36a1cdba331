#include "harness/session/work.hpp"

#include <algorithm>
#include <unordered_set>

#include "harness/run/case_fitting.hpp"
#include "harness/run/claim_limits.hpp"
#include "harness/session/tally.hpp"

namespace opconform {
namespace {

std::vector<Case> fitted_cases(const std::vector<Case>& cases, const Target& target) {
  std::vector<const Case*> outside;
  for (const Case& test : cases) {
    if (target.leaves_out(test)) outside.push_back(&test);
  }
  if (outside.empty()) return {};
  std::unordered_set<std::string_view> ids;
  for (const Case& test : cases) ids.insert(test.id);
  std::vector<Case> fitted = fit_to_limits(outside, target.claims);
  std::erase_if(fitted, [&](const Case& test) { return ids.contains(test.id); });
  return fitted;
}

void add_batches(std::vector<Case> cases, const Batch& blank, std::vector<Batch>& batches) {
  for (Chunk& chunk : cut_into_chunks(std::move(cases)))
    batches.emplace_back(blank).cases = std::move(chunk);
}

}  // namespace

bool Target::leaves_out(const Case& test) const {
  return std::ranges::any_of(unlimited, [&](const Claim& claim) { return claim.selects(test); }) &&
         claim_for(claims, test) == nullptr;
}

std::string Work::name() const {
  const CellKey& key = targets.front().key;
  return key.op + "/" + key.dtype + "/" + key.direction;
}

bool Work::is_claimed(const Case& test) const {
  return std::ranges::any_of(
      targets, [&](const Target& target) { return claim_for(target.claims, test) != nullptr; });
}

std::vector<Batch> Work::batches(const Plan& plan) const {
  std::vector<Case> cases = plan.cases_of(subject);
  std::vector<Batch> own;
  std::set<std::vector<const Claim*>> served;
  for (const Target& target : targets) {
    if (target.unlimited.empty() || !plan.selection().case_ids.empty() ||
        !served.insert(target.claims).second)
      continue;
    std::vector<Case> fitted = fitted_cases(cases, target);
    // One limit on shapes holds for the fitted cases and the others together.
    std::ranges::copy_if(cases, std::back_inserter(fitted), [&](const Case& test) {
      return plan.limits_shapes() && claim_for(target.claims, test) != nullptr;
    });
    add_batches(plan.within_shape_limit(std::move(fitted)), {.fitted_to = target.claims}, own);
  }
  // None of the few shapes is to be wasted on a case that nobody runs.
  if (plan.limits_shapes()) {
    std::erase_if(cases, [&](const Case& test) {
      return std::ranges::none_of(targets, [&](const Target& target) {
        return target.unlimited.empty() && claim_for(target.claims, test) != nullptr;
      });
    });
  }
  std::vector<Batch> all;
  add_batches(plan.within_shape_limit(std::move(cases)), {.is_for_unlimited = plan.limits_shapes()},
              all);
  std::ranges::move(own, std::back_inserter(all));
  return all;
}

std::vector<Work> work_of(const Devices& devices, const Plan& plan) {
  std::vector<Work> all;
  for (const Subject& subject : plan.subjects()) {
    Work work{subject};
    for (const auto& device : devices) {
      for (const Mode mode : plan.selection().modes()) {
        std::vector<const Claim*> claims = device->claims_covering(subject, mode);
        if (claims.empty() || device->is_lost() || !plan.may_run_under(subject, claims)) continue;
        Target& target = work.targets.emplace_back(
            Target{device.get(), mode, cell_key(*device, subject, mode), std::move(claims)});
        for (const Claim* claim : target.claims) {
          if (!limits_text(*claim, subject).empty())
            target.unlimited.push_back(without_limits(*claim, *subject.spec));
        }
      }
    }
    if (!work.targets.empty()) all.push_back(std::move(work));
  }
  return all;
}

std::vector<Work> work_of(const Bench& bench, const Plan& plan) {
  std::vector<Work> all = work_of(bench.devices(), plan);
  for (Work& work : all) {
    for (Target& target : work.targets)
      target.leniency = bench.leniency(*target.device, work.subject, target.mode);
  }
  return all;
}

}  // namespace opconform
