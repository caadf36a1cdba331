// Complex calls that come down to real ones on the planes of real and imaginary components.
#include "reference/complex_rules.hpp"
#include "reference/complex_tensor.hpp"
#include "reference/evaluate.hpp"

namespace opconform::complex_plane_ops {
namespace {

Call on_plane(const Call& call, int component) {
  Call real = call;
  for (std::optional<Tensor>& input : real.inputs) {
    if (input) input = plane_of(*input, component);
  }
  return real;
}

void join_planes(const Answer& real, const Answer& imaginary, Answer& answer) {
  for (size_t i = 0; i < answer.results.size(); ++i) {
    if (is_complex(answer.results[i].dtype))
      answer.results[i] = {from_planes(real.results[i], imaginary.results[i])};
  }
}

/// For an op that is linear with real factors and has one right answer, and so treats each plane as
/// it does a real tensor.
ComplexRule plane_by_plane(std::string name) {
  const auto forward = [](const Op& real, const Call& call, Answer& answer) {
    const Precision precision = current_arithmetic.precision;
    join_planes(evaluate(real, on_plane(call, 0), precision),
                evaluate(real, on_plane(call, 1), precision), answer);
  };
  const auto backward = [](const Op& real, const Call& call, const Upstream& upstream,
                           Answer& gradients) {
    const auto of_plane = [&](int component) {
      Answer outputs;
      for (const Tensor& output : upstream.outputs)
        outputs.results.push_back({plane_of(output, component)});
      std::vector<Tensor> cotangents = upstream.cotangents;
      for (Tensor& cotangent : cotangents) cotangent = plane_of(cotangent, component);
      return differentiate(real, on_plane(call, component), std::move(outputs), cotangents,
                           current_arithmetic.precision);
    };
    join_planes(of_plane(0), of_plane(1), gradients);
  };
  return {std::move(name), forward, backward};
}

// The magnitude of a complex number is the hypot of its components.
Call of_components(const Call& call) {
  return {.inputs = {plane_of(call.input(0), 0), plane_of(call.input(0), 1)}};
}

void magnitude(const Op& /*real*/, const Call& call, Answer& answer) {
  answer = evaluate(*find_op("hypot"), of_components(call), current_arithmetic.precision);
}

void magnitude_gradient(const Op& /*real*/, const Call& call, const Upstream& upstream,
                        Answer& gradients) {
  const Answer planes = differentiate(*find_op("hypot"), of_components(call), upstream.cotangents,
                                      current_arithmetic.precision);
  gradients.results[0] = {from_planes(planes.results[0], planes.results[1])};
}

const ComplexRules rules{
    {"abs", magnitude, magnitude_gradient, true},
    plane_by_plane("add"),
    plane_by_plane("sub"),
    plane_by_plane("neg"),
    plane_by_plane("sum"),
    plane_by_plane("reshape"),
    plane_by_plane("flatten"),
    plane_by_plane("squeeze"),
    plane_by_plane("unsqueeze"),
    plane_by_plane("transpose"),
    plane_by_plane("slice"),
    plane_by_plane("flip"),
    plane_by_plane("roll"),
    plane_by_plane("broadcast_to"),
    plane_by_plane("concat"),
    plane_by_plane("stack"),
    plane_by_plane("split"),
    plane_by_plane("where"),
    plane_by_plane("gather"),
};

}  // namespace
}  // namespace opconform::complex_plane_ops
