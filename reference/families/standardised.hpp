// The rows of layer_norm and its relatives.
#pragma once

#include "reference/families/rows.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/functions.hpp"
#include "reference/numbers/running_mean.hpp"

namespace opconform {

/// Which elements of a call are normalised together, and how they are then scaled and shifted.
struct Norm {
  static constexpr size_t kX = 0;
  static constexpr size_t kMean = 1;
  static constexpr size_t kVariance = 2;

  enum class Statistics { mean_and_variance, mean_square, given };

  /// x, seen in this shape, has rows along the flagged axes.
  Shape view;
  std::vector<bool> along;
  /// The shape in which each parameter broadcasts against x.
  Shape parameter;
  bool per_channel = false;
  Statistics statistics = Statistics::mean_and_variance;
  /// The bias follows it.
  size_t weight = 1;
  /// The shape of a tensor with one element for each row.
  Shape per_row = {};

  [[nodiscard]] Rows rows() const { return {view, along}; }
};

inline Ball centred(Ball x, Ball mean) {
  Ball difference = x - mean;
  // Kernels fold the subtraction into x * scale + shift.
  if (difference.is_finite())
    difference.radius += 2 * current_arithmetic.step.relative * (x.reach() + mean.reach());
  return difference;
}

/// One row at a time before weight and bias, with its mean and the factor that scaled it.
class Standardised {
 public:
  Row values;
  Ball mean;
  Ball scale;

  Standardised(const Norm& norm, const Call& call, const Rows& rows)
      : statistics_(norm.statistics),
        call_(call),
        rows_(rows),
        epsilon_(constant(call.attributes.real("epsilon"))) {}

  void read(int64_t row) {
    rows_.read(call_.input(Norm::kX).reals, row, values);
    const bool given = statistics_ == Norm::Statistics::given;
    if (statistics_ != Norm::Statistics::mean_square) {
      mean = given ? call_.input(Norm::kMean).reals[row] : running_mean(values);
      for (Ball& value : values) value = centred(value, mean);
    }
    const Ball variance = given ? call_.input(Norm::kVariance).reals[row] : mean_square();
    scale = 1 / real::sqrt(variance + epsilon_);
    for (const Ball factor = scale; Ball & value : values) value = value * factor;
  }

 private:
  [[nodiscard]] Ball mean_square() const {
    Sum<> squares;
    for (const Ball& value : values) squares.add_product(value, value);
    return squares.mean(std::ssize(values));
  }

  Norm::Statistics statistics_;
  const Call& call_;
  const Rows& rows_;
  Ball epsilon_;
};

}  // namespace opconform
