#pragma once

#include "reference/op.hpp"

namespace opconform {

/// The position of an operand that is zero padding.
inline constexpr int64_t kPadding = -1;

/// One product in a sum: the flat positions of its factors in inputs 0 and 1.
struct Term {
  int64_t x;
  int64_t y;
};

/// Receives the terms that add up to one output element.
using TermVisitor = std::function<void(int64_t output, const std::vector<Term>& terms)>;

/// An op whose outputs are sums of products of inputs 0 and 1, plus input 2, an optional bias.
struct Contraction {
  std::function<Shape(const Call&)> shape;
  /// Visits every element of an output of this shape.
  std::function<void(const Call&, const Shape&, const TermVisitor&)> terms;
  /// For each output element, the element of the bias that is added to it.
  std::function<IndexMap(const Shape&)> bias_positions;
  std::function<Lanes(const Call&, const Shape&, size_t input)> lanes;
};

/// Both gradients follow from transposing the terms.
Op contraction(std::string name, const Contraction& definition);

}  // namespace opconform
