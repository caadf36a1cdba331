#include "harness/generate/stacks.hpp"

#include <algorithm>

#include "harness/case/case_id.hpp"
#include "harness/data/inputs.hpp"
#include "reference/evaluate.hpp"

namespace opconform {
namespace {

/// A prime, so that an index that wraps at a power of two lands in another column.
constexpr int64_t kRowLength = 4099;

void stack_thrice(Tensor& tensor) {
  const std::vector<Integer> once = tensor.integers;
  for (int copy = 1; copy < 3; ++copy)
    tensor.integers.insert(tensor.integers.end(), once.begin(), once.end());
  tensor.shape[0] *= 3;
}

}  // namespace

bool can_stack(const Subject& subject, const CallCase& call) {
  const Spec& spec = *subject.spec;
  const auto is_plain = [](const auto& input) {
    return !input || (!is_float(input->dtype) && input->layout == Layout{});
  };
  if (subject.direction == Direction::backward || call.inputs.empty() ||
      call.inputs[spec.cell_input]->shape.empty() || call.result_layout != Layout{} ||
      !std::ranges::all_of(call.inputs, is_plain))
    return false;
  Call data = make_call(subject, call, 0);
  Answer once = evaluate(*spec.op, data, spec.precision(subject.dtype));
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (is_stacked(spec, call, i)) stack_thrice(*data.inputs[i]);
  }
  try {
    const Answer thrice = evaluate(*spec.op, data, spec.precision(subject.dtype));
    return std::ranges::equal(once.results, thrice.results, [](Tensor small, const Tensor& large) {
      if (small.integers.empty() || small.shape.empty()) return false;
      stack_thrice(small);
      return small.shape == large.shape && encode(small) == encode(large);
    });
  } catch (const InvalidCall&) {
    return false;
  }
}

void generate_stacks(Generation& generation) {
  const Spec& spec = generation.spec();
  // Sorts and scatters take many times their input in scratch memory.
  const bool streams = spec.op->elementwise || spec.family == "reduction" || spec.family == "scan";
  const Instance base = generation.one_per_form(2).front();
  if (generation.tier != Tier::deep || generation.subject.dtype != DType::int8 || !streams ||
      base.slots().size() != 2)
    return;
  Instance rows = *base.with_all(1).with(base.slots().back(), kRowLength);
  for (size_t operand = 0; operand < base.form().operands.size() && base.broadcast_rank() > 0;
       ++operand) {
    if (base.form().operands[operand].input != spec.cell_input)
      rows = rows.broadcasting(operand, 0, 1);
  }
  // The shortest id has the fewest attributes that are not the default.
  std::vector<CallCase> calls = rows.calls(16);
  std::ranges::stable_sort(calls, {}, [&](const CallCase& call) {
    return case_id({.subject = generation.subject, .calls = {call}}).size();
  });
  const auto call = std::ranges::find_if(
      calls, [&](const CallCase& one) { return can_stack(generation.subject, one); });
  if (call == calls.end()) return;
  for (const int bits : {31, 32}) {
    call->copies = (int64_t{1} << bits) / kRowLength + 2;
    generation.add(*call);
  }
}

}  // namespace opconform
