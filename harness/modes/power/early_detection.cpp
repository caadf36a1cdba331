#include "harness/modes/power/early_detection.hpp"

#include <numeric>

#include "harness/order/coverage_order.hpp"
#include "reports/early_detection.hpp"

namespace opconform {
namespace {

/// A device that takes 5 ms a call, and compiles nothing. Fixed prices give the same figures on
/// every machine.
constexpr Prices kPricesOfSlowDevice{.call = 5e-3, .element = 10e-9, .compilation = 0};
constexpr size_t kCasesPerTry = 8;

std::optional<double> share_to_catch_in(Device& faulty, const Subject& subject,
                                        const std::optional<Trigger>& trigger, uint64_t seed,
                                        double most) {
  std::vector<Case> cases = generate_cases(subject, Tier::standard);
  const CaseProfiles profiles(cases);
  std::vector<size_t> all(cases.size());
  std::iota(all.begin(), all.end(), 0);
  CoverageOrder order(profiles, all, {});
  const double all_calls = order.effort_left().calls;

  faulty.workers().retire();
  std::map<std::string, double> share_after;
  std::vector<Case> due;
  std::optional<double> found;
  const auto run_due = [&] {
    run_cases({&faulty}, std::exchange(due, {}), seed, [&](const CaseRun& run) {
      if (!found && is_failure(run.judgement().verdict)) found = share_after[run.prepared.test.id];
    });
  };
  for (auto pick = order.opening(); pick && !found; pick = order.next(kPricesOfSlowDevice)) {
    const double share = 1 - order.effort_left().calls / all_calls;
    if (share > most) break;
    Case& test = cases[pick->index];
    // The others count as calls, but cannot show the fault.
    if (trigger && !trigger->is_met_by(test)) continue;
    share_after[test.id] = share;
    due.push_back(std::move(test));
    if (due.size() == kCasesPerTry) run_due();
  }
  run_due();
  return found;
}

}  // namespace

std::optional<double> share_of_calls_to_catch(Device& faulty, const std::vector<Subject>& cells,
                                              const std::optional<Trigger>& trigger,
                                              uint64_t seed) {
  std::optional<double> least;
  for (const Subject& cell : cells) {
    const double most = least.value_or(kSharesOfCalls.back());
    if (const auto share = share_to_catch_in(faulty, cell, trigger, seed, most)) least = share;
    // A trigger is met or not in the cell that it was drawn for.
    if (trigger) break;
  }
  return least;
}

}  // namespace opconform
