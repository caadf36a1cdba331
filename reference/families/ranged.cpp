#include "reference/families/ranged.hpp"

namespace opconform {
namespace {

bool has_finite_inputs(const Call& call) {
  return std::ranges::all_of(call.inputs, [](const auto& input) {
    return !input || std::ranges::all_of(input->reals, &Ball::is_finite);
  });
}

/// Until the end of the scope, steps round as finely as the compute type and factors keep their
/// bits. What overflows or underflows in a narrow step still does.
class FineRounding {
 public:
  explicit FineRounding(const Call& call) {
    refine(current_arithmetic.step, step_format_);
    refine(current_arithmetic.sum, sum_format_);
    Relaxations& relaxations = current_arithmetic.precision.relaxations;
    relaxations = relaxations.without(Relaxation::matmul_tf32).without(Relaxation::matmul_bf16);
    // A tensor that holds an infinity has no scale to be quantised by.
    if (has_finite_inputs(call)) relaxations = relaxations.without(Relaxation::matmul_int16);
  }
  ~FineRounding() { current_arithmetic = outer_; }
  FineRounding(const FineRounding&) = delete;
  FineRounding& operator=(const FineRounding&) = delete;

 private:
  static void refine(StepLoss& loss, FloatFormat& format) {
    const FloatFormat& wide = format_of(compute_type(current_arithmetic.precision.storage));
    if (loss.format->bits >= wide.bits) return;
    format = *loss.format;
    format.precision = wide.precision;
    format.epsilon = wide.epsilon;
    // Rounding up at every step can double a narrow sum.
    format.largest /= 2;
    loss = {&format, wide.epsilon / 2, loss.underflow, format.largest};
  }

  Arithmetic outer_ = current_arithmetic;
  FloatFormat step_format_{};
  FloatFormat sum_format_{};
};

bool has_free_elements(const Answer& answer) {
  return std::ranges::any_of(answer.results, [](const Result& result) {
    return std::ranges::any_of(result.reals, &Ball::is_unconstrained);
  });
}

Answer zeros_like(const auto& tensors) {
  Answer zeros;
  for (const Tensor& tensor : tensors)
    zeros.results.push_back({tensor.reals.empty() ? tensor : Tensor::zeros(tensor)});
  return zeros;
}

/// `x`, or any finite number if only coarse rounding left it free.
Ball finite_if_safe(Ball x, Ball finely_rounded, DType dtype) {
  const double largest = format_of(dtype).largest;
  return x.is_unconstrained() && finely_rounded.reach() < largest / 2 ? Ball(0, largest) : x;
}

/// The same for each element of the results from `first` on.
void keep_finite_if_safe(Answer& answer, const Answer& finely_rounded, size_t first) {
  for (size_t index = first; index < answer.results.size(); ++index) {
    Result& result = answer.results[index];
    for (size_t i = 0; i < result.reals.size(); ++i) {
      result.reals[i] =
          finite_if_safe(result.reals[i], finely_rounded.results[index].reals[i], result.dtype);
    }
  }
}

void bound_outputs(const Op& op, const RangeFormula& formula, const Call& call, Answer& answer) {
  Result& y = answer.results[0];
  if (y.reals.empty()) return;
  Ranges ranges(y.reals.size(), Range{});
  if (formula) formula(call, ranges);
  if (has_free_elements(answer)) {
    const FineRounding scope(call);
    Answer fine = zeros_like(answer.results);
    op.forward(call, fine);
    for (size_t i = 0; i < ranges.size(); ++i) {
      if (ranges[i]) y.reals[i] = finite_if_safe(y.reals[i], fine.results[0].reals[i], y.dtype);
    }
    keep_finite_if_safe(answer, fine, 1);
  }
  for (size_t i = 0; i < ranges.size(); ++i)
    y.reals[i] = confined(y.reals[i], ranges[i].value_or(Range{}));
}

void bound_gradients(const Op& op, const Call& call, const Upstream& upstream, Answer& gradients) {
  const FineRounding scope(call);
  Answer forward = zeros_like(upstream.outputs);
  op.forward(call, forward);
  Upstream stored{.cotangents = upstream.cotangents};
  for (Tensor& y : forward.results) {
    for (Ball& element : y.reals) element = through_storage(element, y.dtype);
    stored.outputs.push_back(std::move(y));
  }
  Answer fine = zeros_like(gradients.results);
  op.backward(call, stored, fine);
  keep_finite_if_safe(gradients, fine, 0);
}

}  // namespace

Op ranged(Op op, const RangeFormula& formula) {
  const Op plain = op;
  op.forward = [plain, formula](const Call& call, Answer& answer) {
    plain.forward(call, answer);
    if (is_relaxed()) bound_outputs(plain, formula, call, answer);
  };
  op.backward = [plain](const Call& call, const Upstream& upstream, Answer& gradients) {
    plain.backward(call, upstream, gradients);
    if (is_relaxed() && has_free_elements(gradients))
      bound_gradients(plain, call, upstream, gradients);
  };
  return op;
}

void never_negative(const Call&, Ranges& ranges) { std::ranges::fill(ranges, Range{.low = 0}); }

}  // namespace opconform
