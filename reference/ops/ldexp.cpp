// Scaling by a power of two.

#include "reference/families/elementwise.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform::ldexp_ops {
namespace {

constexpr size_t kX = 0;
constexpr size_t kExponent = 1;

/// The exponent of each output element.
std::vector<int> exponents_of(const Call& call) {
  std::vector<int> exponents;
  for (const int64_t position : operand_positions(call, kExponent))
    exponents.push_back(static_cast<int>(call.input(kExponent).integers[position].value));
  return exponents;
}

// IEEE 754 makes this one correctly rounded step, so it adds no error.
void scale(const Call& call, Answer& answer) {
  const IndexMap from_x = operand_positions(call, kX);
  const std::vector<int> exponents = exponents_of(call);
  for (size_t i = 0; i < from_x.size(); ++i) {
    const Ball x = call.input(kX).reals[from_x[i]];
    const Ball y(std::ldexp(x.value, exponents[i]), std::ldexp(x.radius, exponents[i]));
    answer.results[0].reals[i] = y.is_finite() || x.is_exact() ? y : unconstrained(y.value);
  }
}

// Automatic differentiation forms the power of two on its own, and then multiplies.
void scale_gradient(const Call& call, const Upstream& upstream, Answer& gradients) {
  const std::vector<int> exponents = exponents_of(call);
  std::vector<Ball> terms = upstream.cotangents[0].reals;
  for (size_t i = 0; i < terms.size(); ++i) terms[i] = terms[i] * real::exp2(exponents[i]);
  scatter_add(terms, operand_positions(call, kX), gradients.results[kX]);
}

Op scaling() {
  Op op = elementwise("ldexp");
  op.infer = [broadcasting = op.infer](const Call& call) {
    require(is_float(call.input(kX).dtype), "x must be a float");
    require(call.input(kExponent).dtype == DType::int32, "the exponent must be int32");
    return OutputTypes{{call.input(kX).dtype, broadcasting(call)[0].shape}};
  };
  op.forward = scale;
  op.backward = scale_gradient;
  op.signed_zeros = true;
  return op;
}

const Definitions definitions{scaling()};

}  // namespace
}  // namespace opconform::ldexp_ops
