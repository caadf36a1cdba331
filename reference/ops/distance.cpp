// The p-norm distances between rows.

#include "reference/families/ranged.hpp"
#include "reference/families/rows.hpp"
#include "reference/families/slice_axes.hpp"
#include "reference/families/ties.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform::distance_ops {
namespace {

/// For each output element, the rows that it compares: one of the first input, and one of the last.
using RowPairs = std::array<IndexMap, 2>;

/// A difference that the format holds is exact, which keeps sums of whole numbers exact.
Ball difference(Ball x, Ball y) {
  if (!x.is_exact() || !y.is_exact() || !std::isfinite(x.value - y.value)) return x - y;
  return x.value == y.value ? 0 : constant(x.value - y.value);
}

/// A rising function that is zero at zero, of what cannot be negative although its ball may be.
template <class Rising>
Ball of_magnitude(Ball x, Rising function) {
  if (x.is_exactly(0)) return 0;
  if (!x.is_finite() || x.low() >= 0) return function(x);
  const Ball highest = function(x.high());
  const double value = function(x.value).value;
  return highest.is_finite() ? Ball(value, std::max(value, highest.high() - value))
                             : unconstrained(value);
}

Ball power(Ball magnitude, Ball exponent) {
  return of_magnitude(magnitude, [&](Ball x) { return real::pow(x, exponent); });
}

Ball signed_like(Ball gap, Ball slope) {
  if (gap.reaches_zero()) return between(-slope, slope);
  return gap.value < 0 ? -slope : slope;
}

/// The share of the terms' magnitudes that a matrix product of this depth, and a few steps around
/// it, can lose.
double loss_of_product(int64_t depth) {
  return 2 * static_cast<double>(depth + 2) * current_arithmetic.sum.relative +
         4 * current_arithmetic.step.relative;
}

/// The distance between two rows, and its slopes.
class Metric {
 public:
  explicit Metric(const Call& call)
      : p_(call.attributes.real("p")),
        expands_(p_ == 2 && call.attributes.find("allow_matmul") != nullptr &&
                 call.attributes.flag("allow_matmul")),
        gaps_(call.input(0).shape.back()) {}

  /// Whether a kernel may compute |x|^2 + |y|^2 - 2 x.y, whose terms cancel.
  [[nodiscard]] bool expands() const { return expands_; }

  Ball distance(const Ball* x, const Ball* y) {
    compare(x, y);
    if (gaps_.empty()) return 0;
    if (p_ == kInfinity) return largest_gap();
    if (p_ == 2) return euclidean(x, y);
    Sum<> sum;
    for (const Ball gap : gaps_)
      sum.add(p_ == 0 ? count_of(gap) : p_ == 1 ? abs(gap) : power(abs(gap), constant(p_)));
    return p_ == 0 || p_ == 1 ? sum.total() : power(sum.total(), constant(1 / p_));
  }

  /// The cotangent times the derivative of the stored distance by each element of x.
  const Row& slopes(const Ball* x, const Ball* y, Ball distance, Ball cotangent) {
    compare(x, y);
    if (p_ == 0 || gaps_.empty()) {
      std::ranges::fill(gaps_, 0);
    } else if (p_ == 1 || (p_ > 1 && distance.value == 0)) {
      for (Ball& gap : gaps_) gap = signed_like(gap, cotangent);
    } else if (p_ == kInfinity) {
      share_among_largest(cotangent);
    } else if (p_ == 2) {
      const Ball scale = cotangent / distance;
      for (Ball& gap : gaps_) gap = rounded(scale * gap);
    } else {
      const Ball lower = constant(p_ - 1);
      const Ball scale = cotangent / real::pow(distance, lower);
      for (Ball& gap : gaps_) {
        // Below 1 the slope at zero is infinite.
        gap = p_ < 1 && gap.reaches_zero()
                  ? unconstrained(0)
                  : signed_like(gap, rounded(scale * power(abs(gap), lower)));
      }
    }
    return gaps_;
  }

 private:
  void compare(const Ball* x, const Ball* y) {
    for (size_t i = 0; i < gaps_.size(); ++i) gaps_[i] = difference(x[i], y[i]);
  }

  /// Kernels disagree on whether NaN counts, or spreads.
  static Ball count_of(Ball gap) {
    if (std::isnan(gap.value)) return unconstrained(1);
    if (gap.is_exactly(0)) return 0;
    return gap.reaches_zero() ? between(0, 1) : 1;
  }

  [[nodiscard]] Ball largest_gap() const {
    Ball largest = 0;
    for (const Ball gap : gaps_) largest = max(largest, abs(gap));
    return largest;
  }

  [[nodiscard]] Ball euclidean(const Ball* x, const Ball* y) const {
    Sum<> sum;
    for (const Ball gap : gaps_) sum.add_product(gap, gap);
    Ball square = sum.total();
    if (expands_) {
      double terms = 0;
      for (size_t i = 0; i < gaps_.size(); ++i)
        terms += (x[i].reach() + y[i].reach()) * (x[i].reach() + y[i].reach());
      // Infinite terms cancel to NaN.
      if (!(terms < current_arithmetic.step.overflow_at))
        return is_exact_nan(square) ? square : unconstrained(std::sqrt(square.value));
      if (terms > 0) {
        square.radius += loss_of_product(std::ssize(gaps_)) * terms +
                         3 * static_cast<double>(gaps_.size()) * current_arithmetic.step.underflow;
      }
    }
    const Ball root = of_magnitude(square, std::cref(real::sqrt));
    // A norm that scales its terms, as BLAS does, also pays for a division and a product.
    return root.is_finite() && root.value != 0 ? rounded(root / Ball(1)) : root;
  }

  void share_among_largest(Ball cotangent) {
    const Ball largest = largest_gap();
    const auto is_largest = [&](Ball gap) { return ties_with(abs(gap), largest); };
    const Ball share = share_of(cotangent, std::ranges::count_if(gaps_, is_largest));
    for (Ball& gap : gaps_) gap = is_largest(gap) ? signed_like(gap, share) : 0;
  }

  double p_;
  bool expands_;
  Row gaps_;
};

/// The gradient of one input, as sums over the pairs that hold each row.
class RowGradients {
 public:
  explicit RowGradients(const Tensor& input)
      : sums_(input.reals.size()), cancelled_(sums_.size()), pairs_(sums_.size()) {}

  void add(int64_t position, Ball slope, double cancelled) {
    sums_[position].add(slope);
    cancelled_[position] += cancelled;
    pairs_[position] += cancelled > 0 ? 1 : 0;
  }

  void write(Tensor& gradient) const {
    write_totals(sums_, gradient.reals.data());
    for (size_t i = 0; i < sums_.size(); ++i) {
      if (pairs_[i] > 0) gradient.reals[i].radius += loss_of_product(pairs_[i]) * cancelled_[i];
    }
  }

 private:
  std::vector<Sum<>> sums_;
  /// The magnitudes of terms that cancel in x * sum(g / distance) - (g / distance) @ y.
  std::vector<double> cancelled_;
  IndexMap pairs_;
};

void measure(const Call& call, const RowPairs& pairs, Tensor& distances) {
  const int64_t width = call.input(0).shape.back();
  const Ball* x = call.input(0).reals.data();
  const Ball* y = call.input(call.inputs.size() - 1).reals.data();
  Metric metric(call);
  for (size_t i = 0; i < pairs[0].size(); ++i)
    distances.reals[i] = metric.distance(x + pairs[0][i] * width, y + pairs[1][i] * width);
}

void measure_gradients(const Call& call, const RowPairs& pairs, const Upstream& upstream,
                       Answer& gradients) {
  const int64_t width = call.input(0).shape.back();
  std::vector<RowGradients> sums;
  for (size_t input = 0; input < call.inputs.size(); ++input) sums.emplace_back(call.input(input));
  Metric metric(call);
  for (size_t i = 0; i < pairs[0].size(); ++i) {
    const Ball* x = call.input(0).reals.data() + pairs[0][i] * width;
    const Ball* y = call.input(call.inputs.size() - 1).reals.data() + pairs[1][i] * width;
    const Ball distance = upstream.outputs[0].reals[i];
    const Ball cotangent = upstream.cotangents[0].reals[i];
    const Row& slopes = metric.slopes(x, y, distance, cotangent);
    const bool cancels = metric.expands() && distance.is_finite() && distance.low() > 0;
    const double scale = cancels ? cotangent.reach() / distance.low() : 0;
    for (int64_t k = 0; k < width; ++k) {
      const double cancelled = cancels ? scale * (x[k].reach() + y[k].reach()) : 0;
      sums.front().add(pairs[0][i] * width + k, slopes[k], cancelled);
      sums.back().add(pairs[1][i] * width + k, -slopes[k], cancelled);
    }
  }
  for (size_t input = 0; input < sums.size(); ++input) sums[input].write(gradients.results[input]);
}

Op distances(std::string name, Shape (*shape)(const Call&), RowPairs (*pairs)(const Call&)) {
  Op op{.name = std::move(name)};
  op.infer = [=](const Call& call) {
    require(is_float(call.input(0).dtype), "the input must be a float");
    require(call.attributes.real("p") >= 0, "p must not be negative");
    return OutputTypes{{call.input(0).dtype, shape(call)}};
  };
  op.forward = [=](const Call& call, Answer& answer) {
    measure(call, pairs(call), answer.results[0]);
  };
  op.backward = [=](const Call& call, const Upstream& upstream, Answer& gradients) {
    measure_gradients(call, pairs(call), upstream, gradients);
  };
  op.work = [=](const Call& call) {
    return saturating_product(element_count(shape(call)), call.input(0).shape.back());
  };
  // A difference, its power and its slope each cost as much as a gathered element.
  op.intermediates = [work = op.work](const Call& call) {
    return saturating_product(work(call), 3);
  };
  return op;
}

/// The shape of x's rows with an axis of 1 after it, or of y's with that axis before the last.
Shape row_grid(const Call& call, size_t input) {
  Shape shape = call.input(input).shape;
  shape.back() = 1;
  if (input == 1) std::swap(shape.back(), shape[shape.size() - 2]);
  return shape;
}

Shape cdist_shape(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& y = call.input(1);
  require_same_dtype(x, y);
  require(x.rank() >= 2 && y.rank() >= 2, "x and y must have at least two axes");
  require(x.shape.back() == y.shape.back(), "the rows of x and y differ in length");
  return broadcast(row_grid(call, 0), row_grid(call, 1));
}

RowPairs cdist_pairs(const Call& call) {
  const Shape shape = cdist_shape(call);
  return {broadcast_positions(row_grid(call, 0), shape),
          broadcast_positions(row_grid(call, 1), shape)};
}

Op cdist() {
  Op op = distances("cdist", cdist_shape, cdist_pairs);
  op.parts = [](const Call& call, size_t input) {
    const Rows rows = Rows::along_axis(call.input(input).shape, -1);
    return IndependentParts{rows.count(), rows.membership(), cdist_pairs(call)[input]};
  };
  op.slice_axes = [](const Call& call) {
    const Shape shape = cdist_shape(call);
    std::vector<SliceAxis> axes = broadcast_axes(call, shape);
    axes[shape.size() - 2].of_inputs = {call.input(0).rank() - 2, std::nullopt};
    axes[shape.size() - 1].of_inputs = {std::nullopt, call.input(1).rank() - 2};
    return axes;
  };
  return op;
}

Shape pdist_shape(const Call& call) {
  require(call.input(0).rank() == 2, "x must be a matrix");
  const int64_t rows = call.input(0).shape[0];
  return {rows == 0 ? 0 : element_count(Shape{rows, rows - 1}) / 2};
}

RowPairs pdist_pairs(const Call& call) {
  RowPairs pairs;
  for (int64_t i = 0, rows = call.input(0).shape[0]; i < rows; ++i) {
    for (int64_t j = i + 1; j < rows; ++j) {
      pairs[0].push_back(i);
      pairs[1].push_back(j);
    }
  }
  return pairs;
}

const Definitions definitions{
    ranged(cdist(), never_negative),
    ranged(distances("pdist", pdist_shape, pdist_pairs), never_negative),
};

}  // namespace
}  // namespace opconform::distance_ops
