#include "reference/composition/probes.hpp"

namespace opconform {
namespace {

/// The bounds of one input that is not certain.
struct Interval {
  size_t input;
  std::array<Tensor, 2> ends;
};

/// Makes zero each float element of `x` that may be, and returns whether there is one.
bool move_to_zero(const Interval& interval, Tensor& x) {
  bool moved = false;
  for (size_t i = 0; i < x.reals.size(); ++i) {
    if (interval.ends[0].reals[i].value < 0 && interval.ends[1].reals[i].value > 0) {
      x.reals[i] = 0;
      moved = true;
    }
  }
  return moved;
}

}  // namespace

bool InexactCall::is_certain() const {
  return std::ranges::all_of(
      values, [](const Value* value) { return value == nullptr || value->is_certain(); });
}

Tensor broadcast_to(Tensor tensor, const Shape& shape) {
  if (tensor.shape == shape) return tensor;
  Tensor wide = Tensor::zeros({tensor.dtype, shape});
  with_number_type(tensor.dtype, [&]<class Number>(Number) {
    std::ranges::transform(broadcast_positions(tensor.shape, shape),
                           wide.elements<Number>().begin(),
                           [&](int64_t position) { return tensor.elements<Number>()[position]; });
  });
  return wide;
}

void for_each_probe(const InexactCall& call, const std::optional<Shape>& shape,
                    const std::function<void(const Call&)>& visit) {
  const auto shaped = [&](Tensor& tensor) {
    if (shape) tensor = broadcast_to(std::move(tensor), *shape);
  };
  Call probe = call;
  std::vector<Interval> intervals;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    if (!call.has(input)) continue;
    shaped(*probe.inputs[input]);
    if (call.values[input]->is_certain()) continue;
    intervals.push_back({input, call.values[input]->ends()});
    std::ranges::for_each(intervals.back().ends, shaped);
  }
  for (size_t corner = 0; corner < size_t{1} << intervals.size(); ++corner) {
    for (size_t i = 0; i < intervals.size(); ++i)
      probe.inputs[intervals[i].input] = intervals[i].ends[corner >> i & 1];
    visit(probe);
  }
  bool any_zero = false;
  for (const Interval& interval : intervals)
    any_zero |= move_to_zero(interval, *probe.inputs[interval.input]);
  if (any_zero) visit(probe);
}

}  // namespace opconform
