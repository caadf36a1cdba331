#include "harness/judge/region.hpp"

namespace opconform {
namespace {

bool lies_in(const Interval& interval, const Tensor& tensor, int64_t position) {
  const auto [low, high] = interval;
  if (!is_float(tensor.dtype)) {
    const Literal x = integer_value(tensor.integers[position].value, tensor.dtype);
    return x >= low && x <= high;
  }
  const double x = tensor.reals[position].value;
  if (std::isnan(low)) return std::isnan(x);
  // A single value is meant as the dtype stores it.
  return low == high ? x == as_stored(static_cast<double>(low), tensor.dtype)
                     : x >= low && x <= high;
}

}  // namespace

Region::Region(const InputValues& values, const Subject& subject, const PreparedCall& call)
    : everywhere_(values.empty()) {
  if (everywhere_) return;
  const bool forward = subject.direction == Direction::forward;
  const bool is_valid = !call.answer.results.empty();
  int64_t output_count = forward ? total_count(call.answer.results) : 0;
  for (const auto& output : call.stored_outputs) output_count += number_count(*output);
  const Influence influence(*subject.spec->op, call.call, output_count);

  // An output is covered if each named input reaches it with a value in one of the intervals.
  Marks outputs(output_count, 1);
  for (const auto& named : values) {
    const auto inside = [&](const Tensor& tensor, int64_t i) {
      return std::ranges::any_of(
          named.second, [&](const Interval& interval) { return lies_in(interval, tensor, i); });
    };
    Marks reached(output_count);
    bool occurs = false;
    for (size_t input = 0; input < call.call.inputs.size(); ++input) {
      if (!call.call.has(input) || subject.spec->input_at(input).name != named.first) continue;
      for (int64_t i = 0, count = number_count(call.call.input(input)); i < count && !occurs; ++i)
        occurs = inside(call.call.input(input), i);
      if (is_valid)
        std::ranges::transform(reached, influence.outputs_reached_by(input, inside),
                               reached.begin(), std::bit_or());
    }
    std::ranges::transform(outputs, reached, outputs.begin(), std::bit_and());
    anywhere_ &= occurs;
  }
  for (size_t result = 0; result < call.poison.size(); ++result) {
    if (forward) {
      const auto first = outputs.begin() + flat_position(call.answer.results, {result, 0});
      by_result_.emplace_back(first, first + number_count(call.answer.results[result]));
    } else {
      by_result_.push_back(call.poison[result] ? influence.elements_reaching(result, outputs)
                                               : Marks());
    }
  }
}

bool Region::contains(const Discrepancy& discrepancy) const {
  if (everywhere_ || !discrepancy.place) return anywhere_;
  const Marks& marks = by_result_[discrepancy.place->result];
  return discrepancy.place->position < std::ssize(marks) && marks[discrepancy.place->position] != 0;
}

}  // namespace opconform
