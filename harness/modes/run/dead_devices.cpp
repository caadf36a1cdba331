#include "harness/modes/run/dead_devices.hpp"

#include <fmt/format.h>

#include "harness/case/random.hpp"
#include "harness/device/case_fitting.hpp"
#include "harness/device/interruption.hpp"
#include "harness/modes/run/work.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

/// A hang costs the whole time limit, so fewer of those are waited for.
constexpr int64_t kMostCrashes = 24;
constexpr int64_t kCrashesPerHang = 6;
constexpr size_t kLongestOutput = 500;

/// One cell that a device claims, and its cases that have not been tried.
struct Candidate {
  Subject subject;
  Mode mode;
  std::optional<std::vector<Case>> cases;
};

/// A cell of each op comes before a second of any. Neighbours in the catalogue often share a
/// kernel, so the ops are shuffled.
std::vector<Candidate> candidates_of(const Device& device, const Catalogue& catalogue) {
  std::multimap<std::pair<size_t, uint64_t>, Candidate> ordered;
  for (const Spec& spec : catalogue.specs()) {
    std::vector<std::pair<Subject, Mode>> cells = device.claimed_cells(spec);
    std::ranges::stable_sort(
        cells, {}, [](const auto& cell) { return std::pair(cell.first.direction, cell.second); });
    for (size_t i = 0; i < cells.size(); ++i)
      ordered.insert({{i, RandomKey().with(spec.name).bits()}, {cells[i].first, cells[i].second}});
  }
  std::vector<Candidate> candidates;
  for (auto& [order, candidate] : ordered) candidates.push_back(std::move(candidate));
  return candidates;
}

/// One case of each size, dense and not empty.
std::vector<Case> plain_cases(const Device& device, const Candidate& candidate) {
  const std::vector<const Claim*> claims =
      device.claims_covering(candidate.subject, candidate.mode);
  std::vector<Case> cases = generate_cases(candidate.subject, Tier::smoke);
  std::vector<const Case*> outside;
  for (const Case& test : cases) {
    if (claim_for(claims, test) == nullptr) outside.push_back(&test);
  }
  std::ranges::move(fit_to_limits(outside, claims), std::back_inserter(cases));
  std::set<int64_t> sizes;
  std::erase_if(cases, [&](const Case& test) {
    return test.invalid || test.calls.size() > 1 || claim_for(claims, test) == nullptr ||
           test.shape_class() == ShapeClass::empty || test.shape_class() == ShapeClass::strided ||
           !sizes.insert(test.elements()).second;
  });
  std::ranges::reverse(cases);
  return cases;
}

/// Why the device cannot be used, or nothing if it answers a call.
std::optional<std::string> cause_of_death(Device& device, const RunContext& context) {
  std::vector<Candidate> candidates = candidates_of(device, context.catalogue());
  int64_t calls = 0;
  int64_t weight = 0;
  std::string first;
  for (int64_t before = -1; calls > before && weight < kMostCrashes;) {
    before = calls;
    for (auto one = candidates.begin(); one != candidates.end() && weight < kMostCrashes; ++one) {
      if (!one->cases) one->cases = plain_cases(device, *one);
      if (one->cases->empty()) continue;
      const DeviceTarget target(device, one->subject, one->mode);
      Case test = std::move(one->cases->back());
      one->cases->pop_back();
      std::optional<Death> death;
      run_chunk({std::move(test)}, context.conditions().seed, {&target}, [&](const CaseRun& run) {
        death = run.execution.death;
        if (!death || !first.empty()) return;
        first = fmt::format("{}: {}\n{}", run.prepared.test.id, death->message,
                            run.execution.output.substr(0, kLongestOutput));
      });
      if (!death) return std::nullopt;
      ++calls;
      weight += death->timed_out ? kCrashesPerHang : 1;
    }
  }
  if (calls < 2) return std::nullopt;
  return fmt::format("it crashed or hung on each of {} that it was given, starting with {}",
                     counted(calls, "small call"),
                     first.substr(0, first.find_last_not_of('\n') + 1));
}

}  // namespace

void give_up_dead_devices(const RunContext& context, const Plan& plan) {
  if (!plan.selection().case_ids.empty()) return;
  std::set<const Device*> in_use;
  for (const Work& work : work_of(context.devices(), plan)) {
    for (const ClaimedCell& cell : work.cells) in_use.insert(cell.device);
  }
  try {
    for (const auto& device : context.devices()) {
      if (!in_use.contains(device.get())) continue;
      if (const auto cause = cause_of_death(*device, context)) device->lose(*cause);
    }
  } catch (const Interrupted&) {
    // The run notices the interruption itself.
  }
}

}  // namespace opconform
