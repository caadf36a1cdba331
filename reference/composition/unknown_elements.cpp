#include "reference/composition/unknown_elements.hpp"

namespace opconform {
namespace {

/// The elements that overlap a neighbour in their part. Equal exact ones count if `ties_count`.
Marks overlapping(const Tensor& x, const IndexMap& parts, bool ties_count) {
  const auto ball = [&](int64_t i) {
    const Ball number = is_float(x.dtype) ? x.reals[i] : Ball(x.number(i));
    return std::isnan(number.value) || number.is_unconstrained() ? Ball(kInfinity) : number;
  };
  IndexMap order = identity_positions(x.shape);
  std::ranges::sort(order, {}, [&](int64_t i) { return std::pair(parts[i], ball(i).low()); });
  Marks marks(order.size());
  for (size_t i = 1; i < order.size(); ++i) {
    const Ball below = ball(order[i - 1]);
    const Ball above = ball(order[i]);
    const bool counts = ties_count || !below.is_exact() || !above.is_exact();
    if (counts && parts[order[i - 1]] == parts[order[i]] && above.low() <= below.high())
      marks[order[i]] = 1;
  }
  return marks;
}

void add_marks(Marks& marks, const Marks& more) {
  std::ranges::transform(marks, more, marks.begin(), std::bit_or());
}

}  // namespace

UnknownElements::UnknownElements(const Step& step, const InexactCall& call,
                                 const OutputTypes& outputs, bool ties_are_free)
    : call_(call),
      influence_(step.op, call, total_count(outputs)),
      unknown_(total_count(outputs)),
      unranked_(unknown_.size()),
      gradient_allows_for_ties_(step.op.name.ends_with(".indices")) {
  const bool may_rank = !step.op.elementwise && !step.composed &&
                        std::ranges::count(outputs, DType::int64, &TensorType::dtype) != 0;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    if (!call.has(input)) continue;
    mark_unknown(input, step.op.elementwise && !step.composed);
    if (may_rank) mark_unranked(input, ties_are_free);
  }
}

// Only for an elementwise op do probes try every choice between neighbouring integers.
void UnknownElements::mark_unknown(size_t input, bool probed) {
  const Value& value = *call_.values[input];
  const auto is_unknown = [&](const Tensor&, int64_t i) {
    return value.is_free(i) || (!probed && value.other_integers.contains(i));
  };
  add_marks(unknown_, influence_.outputs_reached_by(input, is_unknown));
  unknown_selection_ |= !probed && !(value.free_integers.empty() && value.other_integers.empty());
}

void UnknownElements::mark_unranked(size_t input, bool ties_are_free) {
  const Value& value = *call_.values[input];
  if (!ties_are_free && value.is_certain()) return;
  const Marks close = overlapping(value, influence_.parts(input).of_input, ties_are_free);
  add_marks(unranked_, influence_.outputs_reached_by(
                           input, [&](const Tensor&, int64_t i) { return close[i] != 0; }));
}

void UnknownElements::free_results(std::vector<Value>& results) const {
  size_t place = 0;
  for (Value& result : results) {
    for (int64_t i = 0, count = result.count(); i < count; ++i, ++place) {
      if (unknown_[place] != 0 || (unranked_[place] != 0 && !is_float(result.dtype)))
        result.set_free(i);
    }
  }
}

void UnknownElements::free_gradients(std::vector<Value>& gradients) const {
  Marks outputs = unknown_;
  if (!gradient_allows_for_ties_) add_marks(outputs, unranked_);
  for (size_t input = 0; input < gradients.size(); ++input) {
    if (gradients[input].reals.empty()) continue;
    const Marks reaching = influence_.elements_reaching(input, outputs);
    for (size_t i = 0; i < reaching.size(); ++i) {
      if (reaching[i] != 0 || unknown_selection_) gradients[input].set_free(i);
    }
  }
}

}  // namespace opconform
