#include "harness/modes/power/triggers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/modes/power/traits.hpp"

namespace opconform {
namespace {

/// The first sizes of each class with each remainder, in rising order.
std::set<int64_t> smallest_sizes() {
  std::set<int64_t> sizes;
  for (const int64_t start : {0, 16, 64, 512}) {
    for (const int64_t tile : {0, 4, 8, 16, 32, 64, 128})
      sizes.insert({start + tile - 1, start + tile, start + tile + 1, start + tile + 2});
  }
  return sizes;
}

}  // namespace

std::string Trigger::text() const { return fmt::format("{}", fmt::join(traits, "+")); }

bool Trigger::holds(const Subject& subject, const CallCase& call) const {
  try {
    subject.spec->op->infer(call.signature());
    return std::ranges::includes(all_traits(subject, call), traits);
  } catch (const InvalidCall&) {
    return false;
  }
}

bool Trigger::is_met_by(const Case& test) const {
  return !test.invalid && std::ranges::any_of(test.calls, [&](const CallCase& call) {
    return holds(test.subject, call);
  });
}

Trigger draw_trigger(const ModelCall& model, size_t count, RandomKey key) {
  std::vector<std::vector<std::string>> groups = telling_traits(model.subject, model.call());
  Trigger trigger;
  for (size_t i = 0; i < count && !groups.empty(); ++i) {
    const auto group = groups.begin() + key.with(i).below(groups.size());
    trigger.traits.push_back(key.with(i).with("trait").pick(*group));
    groups.erase(group);
  }
  std::ranges::sort(trigger.traits);
  return trigger;
}

CallCase cut_down(ModelCall model, const Trigger& trigger, int64_t least) {
  static const std::set<int64_t> sizes = smallest_sizes();
  const auto cut = [&](int64_t& size) {
    const int64_t before = size;
    for (const int64_t smaller : sizes) {
      if (smaller < least || smaller >= before) continue;
      size = smaller;
      if (trigger.holds(model.subject, model.call())) return true;
    }
    size = before;
    return false;
  };
  // One cut can allow another, as a smaller window allows a smaller image.
  for (bool has_cut = true; has_cut;) {
    has_cut = false;
    for (auto& [name, size] : model.workload.sizes) has_cut |= cut(size);
  }
  return model.call();
}

}  // namespace opconform
