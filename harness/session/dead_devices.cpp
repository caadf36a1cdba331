#include "harness/session/dead_devices.hpp"

#include <fmt/format.h>

#include "harness/cases/random.hpp"
#include "harness/run/case_fitting.hpp"
#include "harness/run/interruption.hpp"
#include "harness/session/work.hpp"
#include "reports/wording.hpp"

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
    size_t place = 0;
    for (const Direction direction : {Direction::forward, Direction::backward}) {
      for (const Mode mode : {Mode::eager, Mode::graph}) {
        for (const DType dtype : spec.dtypes) {
          const Subject subject{&spec, dtype, direction};
          if (spec.has_cell(dtype, direction) && !device.claims_covering(subject, mode).empty())
            ordered.insert({{place++, RandomKey().with(spec.name).bits()}, {subject, mode}});
        }
      }
    }
  }
  std::vector<Candidate> candidates;
  for (auto& [order, candidate] : ordered) candidates.push_back(std::move(candidate));
  return candidates;
}

/// One of each shape, dense and with ordinary data.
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

/// Why the device is of no use, if it is not.
std::optional<std::string> cause_of_death(Device& device, const Bench& bench) {
  std::vector<Candidate> candidates = candidates_of(device, bench.catalogue());
  int64_t calls = 0;
  int64_t weight = 0;
  std::string first;
  for (int64_t before = -1; calls > before && weight < kMostCrashes;) {
    before = calls;
    for (auto one = candidates.begin(); one != candidates.end() && weight < kMostCrashes; ++one) {
      if (!one->cases) one->cases = plain_cases(device, *one);
      if (one->cases->empty()) continue;
      const PreparedCase prepared = prepare(std::move(one->cases->back()), bench.conditions().seed);
      one->cases->pop_back();
      const Claim* claim =
          claim_for(device.claims_covering(one->subject, one->mode), prepared.test);
      const Execution execution = execute(device, {{&prepared, claim, one->mode}}, nullptr).front();
      if (!execution.death) return std::nullopt;
      ++calls;
      weight += execution.death->timed_out ? kCrashesPerHang : 1;
      if (first.empty()) {
        first = fmt::format("{}: {}\n{}", prepared.test.id, execution.death->message,
                            execution.output.substr(0, kLongestOutput));
      }
    }
  }
  if (calls < 2) return std::nullopt;
  return fmt::format("it crashed or hung on each of {} that it was given, starting with {}",
                     counted(calls, "small call"),
                     first.substr(0, first.find_last_not_of('\n') + 1));
}

}  // namespace

void give_up_dead_devices(const Bench& bench, const Plan& plan) {
  if (!plan.selection().case_ids.empty()) return;
  std::set<const Device*> in_use;
  for (const Work& work : work_of(bench, plan)) {
    for (const Target& target : work.targets) in_use.insert(target.device);
  }
  try {
    for (const auto& device : bench.devices()) {
      if (!in_use.contains(device.get())) continue;
      if (const auto cause = cause_of_death(*device, bench)) device->lose(*cause);
    }
  } catch (const Interrupted&) {
    // The run finds that out for itself.
  }
}

}  // namespace opconform
