#include "harness/generate/stacks.hpp"

#include <algorithm>

#include "harness/case/case_id.hpp"
#include "harness/data/inputs.hpp"
#include "reference/evaluate.hpp"

namespace opconform {
namespace {

/// A prime, so that an index that wraps at a power of two lands in another column.
constexpr int64_t kRowLength = 4099;
/// With only one row in a copy, such an index would read that row rotated, which has the same sum.
constexpr int64_t kRows = 3;

void stack_thrice(Tensor& tensor) {
  with_number_type(tensor.dtype, [&]<class Number>(Number) {
    std::vector<Number>& elements = tensor.elements<Number>();
    const std::vector<Number> once = elements;
    for (int copy = 1; copy < 3; ++copy) elements.insert(elements.end(), once.begin(), once.end());
  });
  tensor.shape[0] *= 3;
}

/// A sum over the copies, as in batch_norm, can keep its value. But its bound grows.
bool is_same_answer(Ball in_one_copy, Ball in_stack) {
  constexpr double kSlack = 1 + 0x1p-10;
  if (in_one_copy.is_unconstrained()) return true;
  if (!in_one_copy.is_finite() || !in_stack.is_finite())
    return !in_stack.is_unconstrained() &&
           (in_stack.value == in_one_copy.value ||
            (std::isnan(in_stack.value) && std::isnan(in_one_copy.value)));
  return std::abs(in_stack.value - in_one_copy.value) + in_stack.radius <=
         kSlack * in_one_copy.radius;
}

bool is_three_copies(Tensor small, const Tensor& large) {
  // The worker orders the copies of an element by their bits, which complex ones defeat.
  if (small.count() == 0 || small.shape.empty() || is_complex(small.dtype)) return false;
  stack_thrice(small);
  return small.shape == large.shape &&
         (is_float(small.dtype) ? std::ranges::equal(small.reals, large.reals, is_same_answer)
                                : encode(small) == encode(large));
}

}  // namespace

bool can_stack(const Subject& subject, const CallCase& call) {
  const Spec& spec = *subject.spec;
  const auto is_plain = [](const auto& input) {
    return !input || (input->layout == Layout{} && !is_packed(input->dtype));
  };
  if (subject.direction == Direction::backward || call.inputs.empty() || !spec.updates.empty() ||
      call.inputs[spec.cell_input]->shape.empty() || call.result_layout != Layout{} ||
      !std::ranges::all_of(call.inputs, is_plain))
    return false;
  Call data = make_call(subject, call, 0);
  const Answer once = evaluate(*spec.op, data, spec.precision(subject.dtype));
  // Each copy may break a tie in its own way.
  if (once.ties_elements_together() || std::ranges::any_of(once.results, is_packed, &Result::dtype))
    return false;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (is_stacked(spec, call, i)) stack_thrice(*data.inputs[i]);
  }
  try {
    const Answer thrice = evaluate(*spec.op, data, spec.precision(subject.dtype));
    return std::ranges::equal(once.results, thrice.results, is_three_copies);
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
  Instance rows = *base.with_all(kRows).with(base.slots().back(), kRowLength);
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
    call->copies = (int64_t{1} << bits) / (kRows * kRowLength) + 2;
    generation.add(*call);
  }
}

}  // namespace opconform
