#include "harness/cases/generators.hpp"

namespace opconform {
namespace {

/// Calls that a cache with too short a key would take for `call`.
std::vector<CallCase> near_misses(const Subject& subject, const CallCase& call) {
  CallCase new_data = call;
  CallCase new_strides = call;
  CallCase new_factoring = call;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!call.inputs[i]) continue;
    new_data.inputs[i]->values.draw = 1;
    new_strides.inputs[i]->layout = {Layout::stepped};
    std::ranges::reverse(new_factoring.inputs[i]->shape);
  }
  if (subject.direction == Direction::backward) new_data.cotangent_values.draw = 1;
  std::vector<CallCase> calls{new_data, new_strides, new_factoring};
  for (const auto& [name, value] : call.attributes.entries()) {
    if (const auto* real = std::get_if<double>(&value))
      calls.emplace_back(call).attributes.set(name, *real + 1e-7);
  }
  std::erase_if(
      calls, [&](const CallCase& other) { return other == call || !is_testable(subject, other); });
  return calls;
}

}  // namespace

void generate_history(Generation& generation) {
  const Instance base = generation.one_per_form(2).front();
  const std::vector<CallCase> calls = base.calls(3, "history");
  if (calls.empty()) return;
  const CallCase& first = calls.front();
  generation.made.push_back({first, first});
  std::vector<CallCase> others = near_misses(generation.subject, first);
  others.insert(others.end(), calls.begin() + 1, calls.end());
  for (const CallCase& other : others) generation.made.push_back({first, other, first});

  // Races need rows that are wider than a warp.
  if (base.slots().empty()) return;
  for (const CallCase& wide : base.with(base.slots().back(), 300)->calls(2, "history"))
    generation.made.push_back({wide, wide, wide});
}

}  // namespace opconform
