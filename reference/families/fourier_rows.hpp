#pragma once

#include "reference/tensor.hpp"

namespace opconform {

/// What a row holds of the n complex points on one side of a transform. Points that it lacks are
/// zero, and so are the imaginary components of a real row.
enum class Points {
  all,
  /// The first n / 2 + 1.
  half,
  /// The same, but each also stands for its mirror image, and so counts twice if it has one.
  mirrored_half
};

constexpr int64_t count_of(Points points, int64_t n) {
  return points == Points::all ? n : n / 2 + 1;
}

/// to[k] = scale * the sum over j of from[j] * exp(-2 pi i j k / n), or of +2 pi i if it is
/// inverse.
struct FourierTransform {
  int64_t n = 1;
  bool is_inverse = false;
  double scale = 1;
  Points from = Points::all;
  Points to = Points::all;

  /// The transform that takes a cotangent to the gradient.
  [[nodiscard]] FourierTransform adjoint() const { return {n, !is_inverse, scale, to, from}; }

  /// Transforms each row along the axis, with the error that a sound algorithm may make. `output`
  /// starts as zeros. Either tensor may be real, and its rows may be longer or shorter than its
  /// points.
  void apply(const Tensor& input, int64_t axis, Tensor& output) const;
};

}  // namespace opconform
