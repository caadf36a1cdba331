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

/// Receives the terms that add up to one output element. They count from `origin`, so that many
/// outputs can share one list.
using TermVisitor =
    std::function<void(int64_t output, Term origin, const std::vector<Term>& terms)>;

/// An op whose outputs are sums of products of two inputs, plus an optional bias.
struct Contraction {
  std::function<Shape(const Call&)> shape;
  /// The number of terms in each sum.
  std::function<int64_t(const Call&)> depth;
  /// Visits every element of an output of this shape, in any order.
  std::function<void(const Call&, const Shape&, const TermVisitor&)> terms;
  /// For each output element, the element of the bias that is added to it.
  std::function<IndexMap(const Call&, const Shape&)> bias_positions;
  std::function<Lanes(const Call&, const Shape&, size_t input)> lanes;
  /// Which input is which.
  size_t x = 0;
  size_t y = 1;
  size_t bias = 2;
  /// The attributes `alpha` and `beta` scale the sum and the bias.
  bool scaled = false;
};

/// The gradients follow from transposing the terms.
Op contraction(std::string name, const Contraction& definition);

/// A factor's elements as a matrix unit reads them, under the current relaxations.
std::vector<Ball> as_factor(std::vector<Ball> operand);

}  // namespace opconform
