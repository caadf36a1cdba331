#pragma once

#include <array>

#include "reference/numbers/random_signs.hpp"
#include "reference/op.hpp"

namespace opconform {

struct UnaryFormula {
  std::function<Ball(Ball x)> value;
  /// In place of `value`, gives a whole tensor at once.
  std::function<void(std::span<const Ball> x, std::span<Ball> y)> values;
  /// dy/dx, given x and the stored output y.
  std::function<Ball(Ball x, Ball y)> slope;
  std::function<Integer(Integer x)> integer;
  bool single_step = false;
  bool signed_zeros = false;
};

using Slopes = std::array<Ball, 2>;

template <int kOfX, int kOfY>
Slopes constant_slopes(Ball, Ball, Ball) {
  return {kOfX, kOfY};
}

struct BinaryFormula {
  std::function<Ball(Ball x, Ball y)> value;
  /// In place of `value`, sets an element of z that can have several right answers.
  std::function<void(Ball x, Ball y, int64_t position, Result& z)> values;
  /// dz/dx and dz/dy, given x, y and the stored output z.
  std::function<Slopes(Ball x, Ball y, Ball z)> slopes;
  std::function<Integer(Integer x, Integer y)> integer;
  bool single_step = false;
  bool signed_zeros = false;
};

struct TernaryFormula {
  std::function<Ball(Ball x, Ball y, Ball z)> value;
  std::function<std::array<Ball, 3>(Ball x, Ball y, Ball z)> slopes;
};

/// An op whose inputs broadcast, with everything filled in but forward and backward. The output has
/// the dtype of the last input.
Op elementwise(std::string name);

Op unary(std::string name, const UnaryFormula& formula);
Op unary_with_attributes(std::string name,
                         const std::function<UnaryFormula(const Attributes&)>& formula);
Op binary(std::string name, const BinaryFormula& formula);
Op ternary(std::string name, const TernaryFormula& formula);

/// `op`, whose inputs after the first hold one value, or one for each index along an axis of the
/// first. `axis_of` gives that axis, or nothing for one value, and throws InvalidCall.
Op per_channel(Op op, const std::function<std::optional<size_t>(const Call&)>& axis_of);

/// For each element of the output, the element of one input that it reads.
IndexMap operand_positions(const Call& call, size_t input);

/// Calls body(output position, x, y) for each pair of broadcast elements.
template <class Number, class Body>
void for_each_pair(const Call& call, Body&& body) {
  const std::vector<Number>& x = call.input(0).elements<Number>();
  const std::vector<Number>& y = call.input(1).elements<Number>();
  if (std::ranges::all_of(call.inputs, [&](const auto& input) {
        return input && input->shape == call.input(0).shape;
      })) {
    for (size_t i = 0; i < x.size(); ++i) body(i, x[i], y[i]);
    return;
  }
  const IndexMap from_x = operand_positions(call, 0);
  const IndexMap from_y = operand_positions(call, 1);
  for (size_t i = 0; i < from_x.size(); ++i) body(i, x[from_x[i]], y[from_y[i]]);
}

/// Adds each term to the element of `gradient` that its position names.
void scatter_add(const std::vector<Ball>& terms, const IndexMap& positions, Tensor& gradient,
                 Deviations deviations = kAnySigns);

}  // namespace opconform
