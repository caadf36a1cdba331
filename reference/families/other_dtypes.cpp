#include "reference/families/other_dtypes.hpp"

namespace opconform {

Call signature_of(const Call& call) {
  Call signature{.attributes = call.attributes, .result_dtype = call.result_dtype};
  for (const auto& input : call.inputs)
    signature.inputs.push_back(input ? std::optional(Tensor::placeholder(*input)) : std::nullopt);
  return signature;
}

Op into_wide_dtype(Op op) {
  op.infer = [infer = op.infer](const Call& call) {
    const bool is_real = is_float(call.input(0).dtype);
    Call wide = signature_of(call);
    for (auto& input : wide.inputs) {
      if (!input) continue;
      require(is_float(input->dtype) == is_real && input->dtype != DType::float64,
              "the operands must all be integers, or all be floats of at most 32 bits");
      input->dtype = is_real ? DType::float32 : DType::int64;
    }
    return infer(wide);
  };
  // With narrow steps, a kernel may first round the upstream gradient to the operands' dtype.
  op.backward = [backward = op.backward](const Call& call, const Upstream& upstream,
                                         Answer& gradients) {
    if (!current_arithmetic.precision.relaxations.has(Relaxation::narrow_intermediates))
      return backward(call, upstream, gradients);
    std::vector<Tensor> cotangents = upstream.cotangents;
    for (Ball& g : cotangents[0].reals)
      g = through_storage(g, current_arithmetic.precision.storage);
    backward(call, {upstream.outputs, cotangents}, gradients);
  };
  return op;
}

}  // namespace opconform
