#pragma once

#include "reference/op.hpp"

namespace opconform {

/// The position of an operand that is zero padding.
inline constexpr int64_t kPadding = -1;

/// One product in a sum: the flat positions of its two factors.
struct Term {
  int64_t x;
  int64_t y;
};

/// Sums that multiply the same elements of x: a row of a matrix product, or all filters at one
/// place of a convolution. Sum j goes to output + j * output_step, and its terms count from
/// {origin.x, origin.y + j * y_step}. Their y is the same in all rows of a call.
struct SumRow {
  int64_t output;
  int64_t output_step;
  Term origin;
  int64_t y_step;
  int64_t sums;
  const std::vector<Term>& terms;
  /// The terms whose x is not kPadding.
  std::span<const Term> unpadded;
};

using TermVisitor = std::function<void(const SumRow&)>;

/// An op whose outputs are sums of products of two inputs, plus an optional bias.
struct Contraction {
  std::function<Shape(const Call&)> shape;
  /// The number of terms in each sum.
  std::function<int64_t(const Call&)> depth;
  /// Visits every element of an output of this shape, in any order.
  std::function<void(const Call&, const Shape&, const TermVisitor&)> terms;
  /// For each output element, the element of the bias that is added to it.
  std::function<IndexMap(const Call&, const Shape&)> bias_positions;
  std::function<IndependentParts(const Call&, const Shape&, size_t input)> parts;
  /// For an output of this shape.
  std::function<std::vector<SliceAxis>(const Call&, const Shape&)> slice_axes;
  /// The indices of the two factors and the bias among the call's inputs.
  size_t x = 0;
  size_t y = 1;
  size_t bias = 2;
  /// The attributes `alpha` and `beta` scale the sum and the bias.
  bool scaled = false;
};

/// Makes the op. Its gradients follow from transposing the terms.
Op contraction(std::string name, const Contraction& definition);

}  // namespace opconform
