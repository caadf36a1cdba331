#pragma once

#include <array>

#include "reference/op.hpp"

namespace opconform {

struct UnaryFormula {
  std::function<Ball(Ball x)> value;
  /// dy/dx, given x and the stored output y.
  std::function<Ball(Ball x, Ball y)> slope;
  std::function<Integer(Integer x)> integer;
  bool signed_zeros = false;
};

struct BinaryFormula {
  std::function<Ball(Ball x, Ball y)> value;
  /// dz/dx and dz/dy, given x, y and the stored output z.
  std::function<std::array<Ball, 2>(Ball x, Ball y, Ball z)> slopes;
  std::function<Integer(Integer x, Integer y)> integer;
  bool single_step = false;
  bool signed_zeros = false;
};

/// The frame of an op whose inputs broadcast: everything but forward and backward.
/// The output has the dtype of the last input.
Op elementwise(std::string name);

Op unary(std::string name, const UnaryFormula& formula);
Op unary_with_attributes(std::string name,
                         const std::function<UnaryFormula(const Attributes&)>& formula);
Op binary(std::string name, const BinaryFormula& formula);

/// For each element of the output, the element of one input that it reads.
IndexMap operand_positions(const Call& call, size_t input);

/// Calls body(output position, x, y) for each pair of broadcast elements.
template <class Number, class Body>
void for_each_pair(const Call& call, Body&& body) {
  const IndexMap from_x = operand_positions(call, 0);
  const IndexMap from_y = operand_positions(call, 1);
  const std::vector<Number>& x = call.input(0).elements<Number>();
  const std::vector<Number>& y = call.input(1).elements<Number>();
  for (size_t i = 0; i < from_x.size(); ++i) body(i, x[from_x[i]], y[from_y[i]]);
}

/// Adds each term to the element of `gradient` that its position names.
void scatter_add(const std::vector<Ball>& terms, const IndexMap& positions, Tensor& gradient);

/// A binary op with a bool output. `holds` takes two doubles or two int64s.
template <class Holds>
Op predicate(std::string name, Holds holds) {
  Op op = binary(std::move(name), {});
  op.infer = [infer = op.infer](const Call& call) {
    return OutputTypes{{DType::boolean, infer(call)[0].shape}};
  };
  op.forward = [holds](const Call& call, Answer& answer) {
    with_number_type(call.input(0).dtype, [&]<class Number>(Number) {
      for_each_pair<Number>(call, [&](size_t i, Number x, Number y) {
        answer.results[0].integers[i] = holds(x.value, y.value) ? 1 : 0;
      });
    });
  };
  return op;
}

}  // namespace opconform
