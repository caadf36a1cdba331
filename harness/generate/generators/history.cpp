#include <algorithm>

#include "harness/generate/generators.hpp"
#include "harness/generate/validity.hpp"

namespace opconform {
namespace {

constexpr double kNudge = 1e-7;

bool is_allowed(const Subject& subject, const CallCase& call) {
  return is_testable(subject, call) && fits_a_form(*subject.spec, call);
}

/// Calls that a cache would mistake for `call` if its key left something out.
std::vector<CallCase> near_misses(const Subject& subject, const CallCase& call) {
  CallCase new_data = call;
  CallCase new_factoring = call;
  std::vector<CallCase> calls;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!call.inputs[i]) continue;
    new_data.inputs[i]->values.draw = 1;
    std::ranges::reverse(new_factoring.inputs[i]->shape);
    // As when weights are taken for constants, or one operand's strides are left out of the key.
    calls.emplace_back(call).inputs[i]->values.draw = 1;
    calls.emplace_back(call).inputs[i]->layout = {Layout::stepped};
  }
  calls.emplace_back(call).result_layout = {Layout::stepped};
  if (subject.direction == Direction::backward) {
    new_data.cotangent_values.draw = 1;
    calls.emplace_back(call).cotangent_layout = {Layout::stepped};
  }
  calls.insert(calls.end(), {new_data, new_factoring});
  return calls;
}

/// Changes each real attribute by so little that a cache key made of its printed digits stays the
/// same. Starting from zero, that changes even a float32.
void add_nudged_scalars(const CallCase& call, Generation& generation) {
  for (const AttributeSpec& attribute : generation.spec().attributes) {
    if (attribute.type != AttributeType::real) continue;
    const auto* own = std::get_if<double>(call.attributes.find(attribute.name));
    for (const double base : {own == nullptr ? 0 : *own, 0.0}) {
      std::vector<CallCase> calls(3, call);
      for (size_t i = 0; i < calls.size(); ++i)
        calls[i].attributes.set(attribute.name, base + (i == 1 ? kNudge : 0));
      const auto is_valid = [&](const CallCase& one) {
        return is_allowed(generation.subject, one);
      };
      if (std::ranges::all_of(calls, is_valid)) generation.made.push_back(std::move(calls));
    }
  }
}

/// For each attribute, two calls that differ in nothing else.
void add_changed_attributes(const std::vector<CallCase>& calls, Generation& generation) {
  for (const AttributeSpec& attribute :
       calls.empty() ? std::vector<AttributeSpec>{} : generation.spec().attributes) {
    const CallCase& first = calls.front();
    std::vector<AttributeValue> values;
    // One of these is another axis, and not just another spelling.
    if (attribute.type == AttributeType::axis) values = {int64_t{0}, int64_t{-1}};
    const size_t wanted = std::max<size_t>(values.size(), 1) + generation.made.size();
    for (const CallCase& other : calls) values.push_back(*other.attributes.find(attribute.name));
    for (size_t i = 0; i < values.size() && generation.made.size() < wanted; ++i) {
      CallCase changed = first;
      changed.attributes.set(attribute.name, values[i]);
      if (changed != first && is_allowed(generation.subject, changed))
        generation.made.push_back({first, changed, first});
    }
  }
}

/// An attribute such as ceil_mode changes nothing in most calls, so each flag is also flipped in a
/// call whose result has another shape for it.
void add_flags_that_reshape(Generation& generation) {
  const Spec& spec = generation.spec();
  for (const AttributeSpec& attribute : spec.attributes) {
    if (attribute.type != AttributeType::boolean) continue;
    for (const CallCase& call :
         generation.one_per_form(2).front().with_all(5).calls(24, "history")) {
      CallCase flipped = call;
      flipped.attributes.set(attribute.name,
                             *call.attributes.find(attribute.name) != AttributeValue(true));
      if (!is_allowed(generation.subject, flipped) ||
          spec.op->infer(call.signature()) == spec.op->infer(flipped.signature()))
        continue;
      generation.made.push_back({call, flipped, call});
      generation.made.push_back({flipped, call, flipped});
      break;
    }
  }
}

/// Calls that broadcast an operand along one axis and then along another, so that all sizes agree.
void add_changed_broadcasts(const Instance& base, Generation& generation) {
  if (base.broadcast_rank() < 2) return;
  const Instance square = base.with_all(4);
  for (size_t operand = 0; operand < base.form().operands.size(); ++operand) {
    for (const CallCase& first : square.broadcasting(operand, 1, 0).calls(1, "history")) {
      for (const CallCase& other : square.broadcasting(operand, 2, 0).calls(1, "history"))
        generation.made.push_back({first, other, first});
    }
  }
}

/// Races need rows that are wider than a warp, and indices that collide.
void add_races(const Instance& base, Generation& generation) {
  const size_t repeats = generation.tier == Tier::deep ? 20 : 3;
  for (const Instance::Slot& slot : {base.slots().back(), base.slots()[base.slots().size() / 2]}) {
    for (CallCase& wide : base.with_all(2).with(slot, 300)->calls(2, "history")) {
      if (cost_of(generation.spec(), wide) > 20'000) continue;
      for (size_t i = 0; i < wide.inputs.size(); ++i) {
        if (wide.inputs[i] && generation.spec().input_at(i).role == Role::index)
          wide.inputs[i]->values = {"few"};
      }
      generation.made.emplace_back(3, wide);
      generation.made.emplace_back(repeats, wide);
    }
  }
}

}  // namespace

void generate_history(Generation& generation) {
  const Instance base = generation.one_per_form(2).front();
  const std::vector<CallCase> calls = base.calls(12, "history");
  if (calls.empty()) return;
  const CallCase& first = calls.front();
  generation.made.push_back({first, first});
  for (const CallCase& other : near_misses(generation.subject, first)) {
    if (other != first && is_allowed(generation.subject, other))
      generation.made.push_back({first, other, first});
  }
  add_nudged_scalars(first, generation);
  add_changed_attributes(calls, generation);
  // Equal extents suit any axis.
  add_changed_attributes(base.with_all(3).calls(12, "history"), generation);
  if (!base.slots().empty()) add_races(base, generation);
  if (generation.tier == Tier::smoke) return;
  add_flags_that_reshape(generation);
  add_changed_broadcasts(base, generation);
}

}  // namespace opconform
