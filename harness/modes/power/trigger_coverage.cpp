#include "harness/modes/power/trigger_coverage.hpp"

#include <algorithm>
#include <unordered_map>

#include "harness/case/case_id.hpp"
#include "harness/modes/power/traits.hpp"
#include "harness/modes/power/triggers.hpp"

namespace opconform {
namespace {

constexpr size_t kUnmetListed = 5;

/// For each trait, the calls that have it.
class TraitIndex {
 public:
  explicit TraitIndex(const std::vector<Case>& cases) {
    size_t number = 0;
    for (const Case& test : cases) {
      if (test.invalid) continue;
      for (const CallCase& call : test.calls) {
        for (const std::string& trait : all_traits(test.subject, call))
          calls_[trait].push_back(number);
        ++number;
      }
    }
  }

  [[nodiscard]] bool meets(const Trigger& trigger) const {
    std::optional<std::vector<size_t>> left;
    for (const std::string& trait : trigger.traits) {
      const auto found = calls_.find(trait);
      if (found == calls_.end()) return false;
      std::vector<size_t> both;
      std::ranges::set_intersection(left ? *left : found->second, found->second,
                                    std::back_inserter(both));
      if (both.empty()) return false;
      left = std::move(both);
    }
    return true;
  }

 private:
  std::unordered_map<std::string, std::vector<size_t>> calls_;
};

}  // namespace

TriggerCoverage measure_triggers(const Subject& subject, const std::vector<Case>& cases,
                                 size_t count, RandomKey key) {
  TriggerCoverage coverage{.family = std::string(model_family(subject)),
                           .op = subject.spec->name,
                           .dtype = std::string(name_of(subject.dtype)),
                           .direction = name_of(subject.direction),
                           .drawn = static_cast<int64_t>(count)};
  const TraitIndex index(cases);
  key = key.with(coverage.op).with(coverage.dtype).with(coverage.direction);
  for (size_t i = 0; i < count; ++i) {
    const ModelCall model = draw_model_call(subject, key.with(i));
    const Trigger trigger = draw_trigger(model, 3, key.with(i).with("trigger"));
    if (index.meets(trigger)) {
      ++coverage.met;
    } else if (coverage.unmet.size() < kUnmetListed) {
      coverage.unmet.push_back(
          {trigger.text(), case_id({.subject = subject, .calls = {model.call()}})});
    }
  }
  return coverage;
}

}  // namespace opconform
