// Ops that make complex numbers from their components, and take them apart.
#include "reference/complex_tensor.hpp"
#include "reference/families/elementwise.hpp"

namespace opconform::complex_component_ops {
namespace {

/// An exact elementwise op, whose output has the dtype that `dtype_of` gives.
Op exact(std::string name, DType (*dtype_of)(const Call&)) {
  Op op = elementwise(std::move(name));
  op.infer = [broadcast = op.infer, dtype_of](const Call& call) {
    return OutputTypes{{dtype_of(call), broadcast(call)[0].shape}};
  };
  op.signed_zeros = true;
  op.takes_complex = true;
  return op;
}

DType of_complex_input(const Call& call) {
  require(is_complex(call.input(0).dtype), "the input must be complex");
  return call.input(0).dtype;
}

Op from_components() {
  Op op = exact("complex", [](const Call& call) {
    const DType dtype = call.input(0).dtype;
    require_same_dtype(call.input(0), call.input(1));
    require(dtype == DType::float32 || dtype == DType::float64,
            "the inputs must be float32 or float64");
    return complex_type(dtype);
  });
  op.makes_complex = true;
  op.forward = [](const Call& call, Answer& answer) {
    std::vector<Ball>& z = answer.results[0].reals;
    for_each_pair<Ball>(call, [&](size_t i, Ball real, Ball imaginary) {
      z[2 * i] = real;
      z[2 * i + 1] = imaginary;
    });
  };
  op.backward = [](const Call& call, const Upstream& upstream, Answer& gradients) {
    for (const int input : {0, 1}) {
      scatter_add(plane_of(upstream.cotangents[0], input).reals, operand_positions(call, input),
                  gradients.results[input]);
    }
  };
  return op;
}

Op one_component(std::string name, int component) {
  Op op = exact(std::move(name),
                [](const Call& call) { return component_type(of_complex_input(call)); });
  op.forward = [component](const Call& call, Answer& answer) {
    answer.results[0].reals = plane_of(call.input(0), component).reals;
  };
  op.backward = [component](const Call&, const Upstream& upstream, Answer& gradients) {
    const std::vector<Ball>& cotangent = upstream.cotangents[0].reals;
    for (size_t i = 0; i < cotangent.size(); ++i)
      gradients.results[0].reals[2 * i + component] = cotangent[i];
  };
  return op;
}

void conjugate(const Tensor& x, Tensor& y) {
  for (size_t i = 0; i < x.reals.size(); ++i) y.reals[i] = i % 2 == 0 ? x.reals[i] : -x.reals[i];
}

Op conjugation() {
  Op op = exact("conj", of_complex_input);
  op.forward = [](const Call& call, Answer& answer) {
    conjugate(call.input(0), answer.results[0]);
  };
  op.backward = [](const Call&, const Upstream& upstream, Answer& gradients) {
    conjugate(upstream.cotangents[0], gradients.results[0]);
  };
  return op;
}

const Definitions definitions{
    from_components(),
    one_component("real", 0),
    one_component("imag", 1),
    conjugation(),
};

}  // namespace
}  // namespace opconform::complex_component_ops
