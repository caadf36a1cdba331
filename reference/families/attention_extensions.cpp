#include "reference/families/attention_extensions.hpp"

#include "reference/families/other_dtypes.hpp"

namespace opconform {
namespace {

constexpr std::array<size_t, 2> kKeysAndValues{1, 2};

/// Makes an input with one element for each head follow the slice axis of the heads.
void slice_by_head(std::vector<SliceAxis>& axes, size_t input) {
  for (SliceAxis& axis : axes) {
    if (axis.of_output == 1) axis.of_inputs[input] = 0;
  }
}

Op with_input_per_head(Op op, size_t position) {
  const Op base = op;
  op.infer = [=](const Call& call) {
    OutputTypes types = base.infer(call);
    require(is_float(call.input(position).dtype), "slopes and sinks must be floats");
    require_shape(call.input(position), {call.input(0).shape[1]}, "the input for each head");
    return types;
  };
  op.parts = [=](const Call& call, size_t input) {
    if (input != position) return base.parts(call, input);
    const Shape output = base.infer(call)[0].shape;
    Shape heads(output.size(), 1);
    heads[1] = output[1];
    return IndependentParts{output[1], identity_positions(heads),
                            broadcast_positions(heads, output)};
  };
  op.slice_axes = [=](const Call& call) {
    std::vector<SliceAxis> axes = base.slice_axes(call);
    slice_by_head(axes, position);
    return axes;
  };
  return op;
}

Op with_lse_output(Op op) {
  const Op base = op;
  op.infer = [=](const Call& call) {
    OutputTypes types = base.infer(call);
    const TensorType output = types[0];
    types.push_back({compute_type(output.dtype), {output.shape.begin(), output.shape.end() - 1}});
    return types;
  };
  // A query's logsumexp goes with the first element of its output.
  op.parts = [=](const Call& call, size_t input) {
    IndependentParts parts = base.parts(call, input);
    const int64_t width = call.input(2).shape.back();
    for (int64_t i = 0, count = std::ssize(parts.of_output); i < count; i += width)
      parts.of_output.push_back(int64_t{parts.of_output[i]});
    return parts;
  };
  op.slice_axes = nullptr;
  return op;
}

/// The call as the base takes it. A kernel may apply a scale before or after it multiplies.
Call with_scales_applied(const Call& call, size_t position, size_t heads_axis) {
  Call plain = call;
  plain.inputs.resize(position);
  for (const size_t input : kKeysAndValues) {
    Tensor& tensor = *plain.inputs[input];
    const Tensor& scales = call.input(position + input - 1);
    Shape heads(tensor.rank(), 1);
    heads[heads_axis] = scales.count();
    const IndexMap scale_of = broadcast_positions(heads, tensor.shape);
    for (size_t i = 0; i < tensor.reals.size(); ++i)
      tensor.reals[i] = tensor.reals[i] * scales.reals[scale_of[i]];
    tensor.dtype = call.input(0).dtype;
  }
  return plain;
}

}  // namespace

std::string suffix_of(AttentionExtra extra) {
  return std::array{"", ".alibi", ".sinks", ".lse"}[static_cast<size_t>(extra)];
}

Op with_attention_extra(Op op, AttentionExtra extra, size_t position) {
  op.name += suffix_of(extra);
  if (is_input(extra)) return with_input_per_head(std::move(op), position);
  return extra == AttentionExtra::lse ? with_lse_output(std::move(op)) : op;
}

Op with_float8_keys(const Op& op, size_t position, size_t heads_axis) {
  Op scaled{.name = op.name + ".float8", .work = op.work, .intermediates = op.intermediates};
  scaled.infer = [=](const Call& call) {
    require_same_dtype(call.input(1), call.input(2));
    require(is_float(call.input(1).dtype) && bits_of(call.input(1).dtype) == 8,
            "the keys and values must be float8");
    Call plain = signature_of(call);
    for (const size_t input : kKeysAndValues) plain.inputs[input]->dtype = call.input(0).dtype;
    OutputTypes types = op.infer(plain);
    for (const size_t input : {position, position + 1}) {
      const Tensor& scales = call.input(input);
      require(is_float(scales.dtype), "a scale must be a float");
      if (scales.rank() > 0) require_shape(scales, {call.input(1).shape[heads_axis]}, "a scale");
    }
    return types;
  };
  scaled.forward = [=](const Call& call, Answer& answer) {
    op.forward(with_scales_applied(call, position, heads_axis), answer);
  };
  scaled.parts = [=](const Call& call, size_t input) {
    return input < position ? op.parts(call, input) : IndependentParts{};
  };
  scaled.slice_axes = [=](const Call& call) {
    std::vector<SliceAxis> axes = op.slice_axes(call);
    for (const size_t input : {position, position + 1}) {
      if (call.input(input).rank() > 0) slice_by_head(axes, input);
    }
    return axes;
  };
  return scaled;
}

}  // namespace opconform
