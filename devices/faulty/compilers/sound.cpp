// Compilers whose every rewrite is sound, so that none may fail.

#include "devices/faulty/compilers/compilers.hpp"
#include "devices/kernels/catalogue.hpp"

namespace opconform::faulty::sound_compilers {
namespace {

bool is_float(oc_dtype dtype) { return kernels::kFloats.contains(dtype); }
Shape shape_of(const Graph& graph, int value) { return graph.values[value].shape; }
int64_t count_of(const Graph& graph, int value) {
  return kernels::element_count(shape_of(graph, value));
}

int cast_to(Graph& graph, int value, oc_dtype dtype) {
  const oc_dtype from = graph.values[value].dtype;
  const int result = add_step(graph, shape_of(graph, value),
                              {"cast", from, {value}, {}, {dtype_attribute("to", dtype)}});
  graph.values[result].dtype = dtype;
  return result;
}

int reshape_to(Graph& graph, int value, const Shape& shape) {
  return add_step(
      graph, shape,
      {"reshape", graph.values[value].dtype, {value}, {}, {integers_attribute("shape", shape)}});
}

// The result has the shape of `like`.
int binary(Graph& graph, const char* op, int x, int y, int like) {
  return add_step(graph, shape_of(graph, like), {op, graph.values[x].dtype, {x, y}, {}});
}

// The value in a wider dtype, without a rounding that was only just applied.
int widened(Graph& graph, int value, oc_dtype wide) {
  const auto narrowing = produced_by(graph, value, "cast");
  const bool is_ours = narrowing && graph.values[value].name.empty() && narrowing->dtype == wide;
  return is_ours ? narrowing->inputs[0] : cast_to(graph, value, wide);
}

void compute_wider(Graph& graph, const GraphStep& step, oc_dtype wide) {
  GraphStep wider = step;
  wider.dtype = wide;
  for (int& input : wider.inputs) {
    if (input != OC_ABSENT && graph.values[input].dtype == step.dtype)
      input = widened(graph, input, wide);
  }
  const int result = add_step(graph, shape_of(graph, step.outputs[0]), wider);
  replace_value(graph, step.outputs[0], cast_to(graph, result, step.dtype));
}

// As a fused kernel does, keeps the values between steps in the next wider dtype.
void keep_wide(Graph& graph, const GraphStep& step) {
  const auto is_plain = [&](int value) {
    return value == OC_ABSENT || graph.values[value].dtype == step.dtype;
  };
  if (is_float(step.dtype) && step.dtype != OC_FLOAT64 && step.outputs.size() == 1 &&
      step.op != "cast" && step.op != "full" && is_plain(step.outputs[0]) &&
      std::ranges::all_of(step.inputs, is_plain) &&
      kernels::op_named(step.op).dtypes.contains(OC_FLOAT64))
    compute_wider(graph, step, step.dtype == OC_FLOAT32 ? OC_FLOAT64 : OC_FLOAT32);
}

// A product of floats is exact in double, so this is a fused multiply-add.
void contract(Graph& graph, const GraphStep& step) {
  if ((step.op != "add" && step.op != "sub") || !is_float(step.dtype) || step.dtype == OC_FLOAT64)
    return;
  for (const int input : step.inputs) {
    const auto product = produced_by(graph, input, "mul");
    if (!product) continue;
    const int sum = step.outputs[0];
    compute_wider(graph, *product, OC_FLOAT64);
    return compute_wider(graph, GraphStep(*graph.producer(sum)), OC_FLOAT64);
  }
}

std::optional<GraphStep> plain_product(const Graph& graph, int value) {
  auto product = produced_by(graph, value, "matmul");
  const bool is_plain =
      product && is_float(product->dtype) && !product->attribute("transpose_x").flag() &&
      !product->attribute("transpose_y").flag() &&
      shape_of(graph, product->inputs[0]).size() == 2 &&
      shape_of(graph, product->inputs[1]).size() == 2 && count_of(graph, value) > 0;
  return is_plain ? product : std::nullopt;
}

// x @ w + b becomes [1, x] @ [b; w], so that the accumulator starts from the bias.
void fold_bias(Graph& graph, const GraphStep& step) {
  auto product = step.op == "add" ? plain_product(graph, step.inputs[0]) : std::nullopt;
  if (!product) return;
  const Shape x = shape_of(graph, product->inputs[0]);
  const Shape w = shape_of(graph, product->inputs[1]);
  if (shape_of(graph, step.inputs[1]) != Shape{w[1]} ||
      shape_of(graph, step.outputs[0]) != Shape{x[0], w[1]})
    return;
  const auto joined = [&](int first, int second, int64_t axis, const Shape& shape) {
    return add_step(
        graph, shape,
        {"concat", step.dtype, {first, second}, {}, {integer_attribute("axis", axis)}, 2});
  };
  const int one = add_number(graph, step.dtype, 1);
  const int ones =
      add_step(graph, {x[0], 1},
               {"broadcast_to", step.dtype, {one}, {}, {integers_attribute("shape", {x[0], 1})}});
  product->inputs = {joined(ones, product->inputs[0], 1, {x[0], x[1] + 1}),
                     joined(reshape_to(graph, step.inputs[1], {1, w[1]}), product->inputs[1], 0,
                            {w[0] + 1, w[1]})};
  replace_value(graph, step.outputs[0], add_step(graph, {x[0], w[1]}, *product));
}

// A scale before or after a product moves into its weights, and a divisor becomes a reciprocal.
void fold_scale(Graph& graph, const GraphStep& step) {
  if (!is_float(step.dtype)) return;
  const int result = step.outputs[0];
  const auto is_number = [&](int value) { return shape_of(graph, value).empty(); };
  const auto with_scaled_weights = [&](GraphStep product, int x, const char* op, int scale) {
    product.inputs = {x, binary(graph, op, product.inputs[1], scale, product.inputs[1])};
    replace_value(graph, result, add_step(graph, shape_of(graph, result), product));
  };
  if (const auto scaling =
          plain_product(graph, result) ? produced_by(graph, step.inputs[0], "mul") : std::nullopt;
      scaling && is_number(scaling->inputs[1]))
    return with_scaled_weights(step, scaling->inputs[0], "mul", scaling->inputs[1]);
  if (step.op != "mul" && step.op != "div") return;
  const int scale = step.inputs[1];
  const auto product = plain_product(graph, step.inputs[0]);
  const Shape shape = shape_of(graph, step.inputs[0]);
  if (product && (is_number(scale) || (shape[0] > 1 && shape_of(graph, scale) == Shape{shape[1]})))
    return with_scaled_weights(*product, product->inputs[0], step.op.c_str(), scale);
  if (step.op == "div" && number_in(graph, scale).value_or(0) != 0) {
    const int reciprocal =
        add_step(graph, shape_of(graph, scale), {"reciprocal", step.dtype, {scale}, {}});
    replace_value(graph, result, binary(graph, "mul", step.inputs[0], reciprocal, result));
  }
}

// The new weights and bias are computed in double, and rounded once.
void fold_batch_norm(Graph& graph, const GraphStep& step) {
  if (step.op != "batch_norm" || step.attribute("training").flag()) return;
  auto convolution = produced_by(graph, step.inputs[0], "conv1d conv2d");
  if (!convolution) return;
  const auto wide = [&](const GraphStep& of, size_t input, double absent) {
    return of.has_input(input) ? cast_to(graph, of.inputs[input], OC_FLOAT64)
                               : add_number(graph, OC_FLOAT64, absent);
  };
  const int channels = step.inputs[1];
  const int epsilon = add_number(graph, OC_FLOAT64, step.attribute("epsilon").real());
  const int variance = binary(graph, "add", wide(step, 2, 1), epsilon, channels);
  const int deviation =
      add_step(graph, shape_of(graph, channels), {"sqrt", OC_FLOAT64, {variance}, {}});
  const int gain = binary(graph, "div", wide(step, 3, 1), deviation, channels);
  const int mean = wide(step, 1, 0);
  const int centred = binary(graph, "sub", wide(*convolution, 2, 0), mean, channels);
  const int scaled = binary(graph, "mul", centred, gain, channels);
  const int bias = binary(graph, "add", scaled, wide(step, 4, 0), channels);
  Shape per_filter(shape_of(graph, convolution->inputs[1]).size(), 1);
  per_filter[0] = count_of(graph, channels);
  const int gains = reshape_to(graph, gain, per_filter);
  const int weights = binary(graph, "mul", wide(*convolution, 1, 0), gains, convolution->inputs[1]);
  convolution->inputs = {convolution->inputs[0], cast_to(graph, weights, step.dtype),
                         cast_to(graph, bias, step.dtype)};
  replace_value(graph, step.outputs[0],
                add_step(graph, shape_of(graph, step.outputs[0]), *convolution));
}

// softmax(q @ k') @ v becomes one kernel, which stores neither scores nor weights.
void fuse_attention(Graph& graph, const GraphStep& step) {
  const auto softmax =
      step.op == "matmul" ? produced_by(graph, step.inputs[0], "softmax") : std::nullopt;
  const auto scores = softmax ? produced_by(graph, softmax->inputs[0], "matmul") : std::nullopt;
  if (!scores || softmax->attribute("axis").integer() != -1 ||
      !scores->attribute("transpose_y").flag() || scores->attribute("transpose_x").flag() ||
      step.attribute("transpose_x").flag() || step.attribute("transpose_y").flag())
    return;
  const std::vector<int> inputs{scores->inputs[0], scores->inputs[1], step.inputs[1], OC_ABSENT};
  const Shape shape = shape_of(graph, step.outputs[0]);
  const auto has_its_heads = [&](int value) {
    const Shape own = shape_of(graph, value);
    return own.size() == 4 && own[0] == shape[0] && own[1] == shape[1];
  };
  if (shape.size() != 4 || !std::all_of(inputs.begin(), inputs.end() - 1, has_its_heads)) return;
  replace_value(graph, step.outputs[0],
                add_step(graph, shape,
                         {"attention",
                          step.dtype,
                          inputs,
                          {},
                          {flag_attribute("causal", false), real_attribute("scale", 1)}}));
}

// (a + b) + c becomes a + (b + c), and likewise for products.
void regroup(Graph& graph, const GraphStep& step) {
  const auto inner = step.op == "add" || step.op == "mul"
                         ? produced_by(graph, step.inputs[0], step.op)
                         : std::nullopt;
  if (!inner) return;
  const int result = step.outputs[0];
  const int spread = add_step(graph, shape_of(graph, result),
                              {"broadcast_to",
                               step.dtype,
                               {inner->inputs[1]},
                               {},
                               {integers_attribute("shape", shape_of(graph, result))}});
  const int right = binary(graph, step.op.c_str(), spread, step.inputs[1], result);
  replace_value(graph, result, binary(graph, step.op.c_str(), inner->inputs[0], right, result));
}

void leave_alone(Graph& /*graph*/, const GraphStep& /*step*/) {}

const NamedCompilers kCompilers{
    {"op_by_op", rewriting(leave_alone)},
    {"wide_intermediates", rewriting(keep_wide)},
    {"fused_multiply_add", rewriting(contract)},
    {"folded_bias", rewriting(fold_bias)},
    {"folded_scale", rewriting(fold_scale)},
    {"folded_batch_norm", rewriting(fold_batch_norm)},
    {"fused_attention", rewriting(fuse_attention)},
    {"regrouped", rewriting(regroup), "reassociate"},
};

}  // namespace
}  // namespace opconform::faulty::sound_compilers
