#include "reference/families/elementwise.hpp"

#include "reference/numbers/accumulators.hpp"

namespace opconform {
namespace {

Shape broadcast_shape(const Call& call) {
  Shape shape;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    shape = broadcast(shape, call.input(input).shape);
  }
  return shape;
}

}  // namespace

IndexMap operand_positions(const Call& call, size_t input) {
  return broadcast_positions(call.input(input).shape, broadcast_shape(call));
}

void scatter_add(const std::vector<Ball>& terms, const IndexMap& positions, Tensor& gradient) {
  std::vector<Sum<>> sums(gradient.reals.size());
  for (size_t i = 0; i < terms.size(); ++i) sums[positions[i]].add(terms[i]);
  std::ranges::transform(sums, gradient.reals.begin(), &Sum<>::total);
}

Op elementwise(std::string name) {
  return {
      .name = std::move(name),
      .infer =
          [](const Call& call) {
            return OutputTypes{{call.input(call.inputs.size() - 1).dtype, broadcast_shape(call)}};
          },
      .lanes =
          [](const Call& call, size_t input) {
            const Shape& shape = call.input(input).shape;
            return Lanes{element_count(shape), broadcast_positions(shape, shape),
                         operand_positions(call, input)};
          },
      .elementwise = true};
}

Op unary_with_attributes(std::string name,
                         const std::function<UnaryFormula(const Attributes&)>& formula) {
  Op op = elementwise(std::move(name));
  op.forward = [formula](const Call& call, Answer& answer) {
    const UnaryFormula f = formula(call.attributes);
    const Tensor& x = call.input(0);
    require(is_float(x.dtype) || f.integer, "the input must be a float");
    std::ranges::transform(x.reals, answer.results[0].reals.begin(), f.value);
    std::ranges::transform(x.integers, answer.results[0].integers.begin(), f.integer);
  };
  op.backward = [formula](const Call& call, const Upstream& upstream, Answer& gradients) {
    const UnaryFormula f = formula(call.attributes);
    const std::vector<Ball>& x = call.input(0).reals;
    for (size_t i = 0; i < x.size(); ++i) {
      gradients.results[0].reals[i] =
          upstream.cotangents[0].reals[i] * f.slope(x[i], upstream.outputs[0].reals[i]);
    }
  };
  return op;
}

Op unary(std::string name, const UnaryFormula& formula) {
  Op op = unary_with_attributes(std::move(name), [formula](const Attributes&) { return formula; });
  op.signed_zeros = formula.signed_zeros;
  return op;
}

Op binary(std::string name, const BinaryFormula& formula) {
  Op op = elementwise(std::move(name));
  op.single_step = formula.single_step;
  op.signed_zeros = formula.signed_zeros;
  op.infer = [infer = op.infer](const Call& call) {
    require_same_dtype(call.input(0), call.input(1));
    return infer(call);
  };
  op.forward = [formula](const Call& call, Answer& answer) {
    Tensor& z = answer.results[0];
    if (is_float(z.dtype)) {
      for_each_pair<Ball>(call,
                          [&](size_t i, Ball x, Ball y) { z.reals[i] = formula.value(x, y); });
    } else {
      require(formula.integer != nullptr, "the inputs must be floats");
      for_each_pair<Integer>(
          call, [&](size_t i, Integer x, Integer y) { z.integers[i] = formula.integer(x, y); });
    }
  };
  if (!formula.slopes) return op;
  op.backward = [formula](const Call& call, const Upstream& upstream, Answer& gradients) {
    const std::vector<Ball>& cotangent = upstream.cotangents[0].reals;
    std::array terms{cotangent, cotangent};
    for_each_pair<Ball>(call, [&](size_t i, Ball x, Ball y) {
      const auto slopes = formula.slopes(x, y, upstream.outputs[0].reals[i]);
      for (const size_t input : {0, 1}) terms[input][i] = cotangent[i] * slopes[input];
    });
    for (const size_t input : {0, 1}) {
      scatter_add(terms[input], operand_positions(call, input), gradients.results[input]);
    }
  };
  return op;
}

}  // namespace opconform
