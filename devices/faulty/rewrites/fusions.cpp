// Wrong fusions of products, attention and norms with the steps around them.

#include "devices/faulty/rewrites/matching.hpp"

namespace opconform::faulty::fusion_rewrites {
namespace {

using namespace matching;

// An addmm whose readers are all pointwise is taken apart, and alpha and beta are lost.
void unfuse_addmm(Graph& graph, const GraphStep& step) {
  if (step.op != "addmm") return;
  const auto readers = readers_of(graph, step.outputs[0]);
  const auto is_pointwise = [&](const GraphStep& reader) {
    return is_one_of(graph, reader,
                     "add sub mul div pow maximum minimum neg abs exp log sqrt rsqrt square "
                     "reciprocal sin cos erf tanh sigmoid relu leaky_relu elu gelu silu mish "
                     "softplus hardswish hardsigmoid clip where");
  };
  if (graph.uses(step.outputs[0]) != std::ssize(readers) ||
      !std::ranges::all_of(readers, is_pointwise))
    return;
  GraphStep plain = step;
  set_attribute(plain, real_attribute("alpha", 1));
  set_attribute(plain, real_attribute("beta", 1));
  replace_step(graph, plain);
}

// An addend moves into the unused input of an addmm, whose beta stays 0.
void add_into_addmm(Graph& graph, const GraphStep& step) {
  auto product = step.op == "add" ? produced_by(graph, step.inputs[0], "addmm") : std::nullopt;
  if (!product || product->attribute("beta").real() != 0 || graph.uses(step.inputs[0]) != 1 ||
      shape_of(graph, step.inputs[0]) != shape_of(graph, step.outputs[0]))
    return;
  product->inputs[0] = step.inputs[1];
  replace_value(graph, step.outputs[0], add_like(graph, step.outputs[0], *product));
}

// After a square product, a bias with one number for each row is added along the columns.
void fuse_bias_by_length(Graph& graph, const GraphStep& step) {
  if (step.op != "add" || !is_float(step.dtype)) return;
  for (const int side : {0, 1}) {
    const int product = step.inputs[side];
    const auto spread = produced_by(graph, step.inputs[1 - side], "broadcast_to");
    const int bias = spread ? spread->inputs[0] : step.inputs[1 - side];
    const Shape shape = shape_of(graph, product);
    if (!produced_by(graph, product, "matmul") || graph.uses(product) != 1 || shape.size() != 2 ||
        shape[0] != shape[1] || shape_of(graph, bias) != Shape{shape[0], 1} ||
        shape_of(graph, step.outputs[0]) != shape)
      continue;
    GraphStep fused = step;
    fused.inputs = {product, shaped(graph, "reshape", bias, {shape[0]})};
    return replace_step(graph, fused);
  }
}

// With constant weights and bias, b - x @ w becomes x @ w - b.
void fuse_subtraction(Graph& graph, const GraphStep& step) {
  const auto product =
      step.op == "sub" ? produced_by(graph, step.inputs[1], "matmul") : std::nullopt;
  if (!product || !is_constant(graph, step.inputs[0]) || rank_of(graph, step.inputs[0]) != 1 ||
      graph.uses(step.inputs[1]) != 1 || std::ranges::none_of(product->inputs, [&](int value) {
        return is_constant(graph, value) && rank_of(graph, value) == 2;
      }))
    return;
  GraphStep swapped = step;
  std::swap(swapped.inputs[0], swapped.inputs[1]);
  replace_step(graph, swapped);
}

// The operand of a step that only multiplies or divides it by a constant number.
std::optional<int> scaled_operand(const Graph& graph, int value) {
  const auto scaling = produced_by(graph, value, "mul div");
  if (!scaling) return std::nullopt;
  for (const int side : {0, 1}) {
    if ((side == 0 || scaling->op == "mul") && number_in(graph, scaling->inputs[1 - side]) &&
        shape_of(graph, scaling->inputs[side]) == shape_of(graph, value))
      return scaling->inputs[side];
  }
  return std::nullopt;
}

// A scale moves into the product that follows it, and its other readers get the unscaled value.
void fuse_shared_scale(Graph& graph, const GraphStep& step) {
  if (step.op != "matmul" || !is_float(step.dtype)) return;
  const int scaled = step.inputs[0];
  const auto operand = scaled_operand(graph, scaled);
  if (!operand || readers_of(graph, scaled).size() < 2) return;
  const int own = add_like(graph, scaled, GraphStep(*graph.producer(scaled)));
  for (GraphStep& reader : graph.steps)
    std::ranges::replace(reader.inputs, scaled, reader.outputs == step.outputs ? own : *operand);
}

// A product that has absorbed a scale forgets it when it absorbs a transpose too.
void fuse_transpose_after_scale(Graph& graph, const GraphStep& step) {
  const auto operand = scaled_operand(graph, step.outputs[0]);
  const auto product = operand ? produced_by(graph, *operand, "matmul") : std::nullopt;
  if (!operand || !product || !is_float(step.dtype) || graph.uses(*operand) != 1) return;
  for (const int input : product->inputs) {
    const auto transpose = produced_by(graph, input, "transpose");
    if (transpose && swaps_matrices(*transpose))
      return replace_value(graph, step.outputs[0], *operand);
  }
}

// Before a product with a bias, a transpose of a square matrix that moves nothing is taken to swap.
void fuse_any_transpose(Graph& graph, const GraphStep& step) {
  if (step.op != "matmul" && step.op != "addmm") return;
  const size_t first = step.op == "addmm" ? 1 : 0;
  const auto readers = readers_of(graph, step.outputs[0]);
  const bool has_bias = first == 1 || (readers.size() == 1 && readers[0].op == "add");
  if (!has_bias || !is_float(step.dtype) || rank_of(graph, step.outputs[0]) != 2) return;
  for (size_t i = first; i < step.inputs.size(); ++i) {
    auto transpose = produced_by(graph, step.inputs[i], "transpose");
    const Shape shape = shape_of(graph, step.inputs[i]);
    if (!transpose || shape.size() != 2 || shape[0] != shape[1] || swaps_matrices(*transpose))
      continue;
    set_attribute(*transpose, integers_attribute("perm", {1, 0}));
    GraphStep fused = step;
    fused.inputs[i] = add_like(graph, step.inputs[i], *transpose);
    return replace_step(graph, fused);
  }
}

struct Attention {
  GraphStep scores;
  GraphStep softmax;
  bool is_scaled;
};

// Matches softmax(q @ k) @ v of four axes, where the scores may be scaled, by its last step.
std::optional<Attention> attention_ending_in(const Graph& graph, const GraphStep& step) {
  const auto softmax =
      step.op == "matmul" ? produced_by(graph, step.inputs[0], "softmax") : std::nullopt;
  if (!softmax || rank_of(graph, step.inputs[0]) != 4 || graph.uses(step.inputs[0]) != 1 ||
      step.attribute("transpose_x").flag())
    return std::nullopt;
  const auto unscaled = scaled_operand(graph, softmax->inputs[0]);
  const auto scores = produced_by(graph, unscaled.value_or(softmax->inputs[0]), "matmul");
  if (!scores || graph.uses(scores->outputs[0]) != 1) return std::nullopt;
  return Attention{*scores, *softmax, unscaled.has_value()};
}

// Scaled attention is fused whatever the axis of its softmax, which becomes the last.
void fuse_attention_on_any_axis(Graph& graph, const GraphStep& step) {
  auto attention = attention_ending_in(graph, step);
  if (!attention || !attention->is_scaled) return;
  if (!attention->scores.attribute("transpose_y").flag() &&
      !produced_by(graph, attention->scores.inputs[1], "transpose"))
    return;
  set_attribute(attention->softmax, integer_attribute("axis", -1));
  replace_step(graph, attention->softmax);
}

// Any permutation of the keys is taken for a swap of their last two axes, if the shapes agree.
void fuse_attention_with_any_keys(Graph& graph, const GraphStep& step) {
  auto attention = attention_ending_in(graph, step);
  if (!attention || attention->scores.attribute("transpose_y").flag()) return;
  const int keys = attention->scores.inputs[1];
  auto transpose = produced_by(graph, keys, "transpose");
  if (!transpose || rank_of(graph, keys) != 4) return;
  Shape swapped = shape_of(graph, transpose->inputs[0]);
  std::swap(swapped[2], swapped[3]);
  if (swapped != shape_of(graph, keys)) return;
  set_attribute(*transpose, integers_attribute("perm", {0, 1, 3, 2}));
  attention->scores.inputs[1] = add_like(graph, keys, *transpose);
  replace_step(graph, attention->scores);
}

// x / sqrt(mean(x^2)) becomes an RMS norm though the mean drops its axis, and so spans the columns.
void fuse_rms_norm(Graph& graph, const GraphStep& step) {
  const auto root = step.op == "div" ? produced_by(graph, step.inputs[1], "sqrt") : std::nullopt;
  if (!root) return;
  const auto epsilon = produced_by(graph, root->inputs[0], "add");
  const auto mean = produced_by(graph, epsilon ? epsilon->inputs[0] : root->inputs[0], "mean");
  const auto square = mean ? produced_by(graph, mean->inputs[0], "square pow") : std::nullopt;
  const int x = step.inputs[0];
  if (!mean || !square || square->inputs[0] != x || mean->attribute("keepdims").flag() ||
      (square->op == "pow" && number_in(graph, square->inputs[1]) != 2.0) ||
      reduced_axes(graph, *mean) != Shape{rank_of(graph, x) - 1})
    return;
  Shape rows = shape_of(graph, step.inputs[1]);
  if (shape_of(graph, step.outputs[0]) != shape_of(graph, x) || rank_of(graph, x) == 0 ||
      rows != Shape(graph.values[x].shape.begin(), graph.values[x].shape.end() - 1))
    return;
  rows.push_back(1);
  GraphStep fused = step;
  fused.inputs[1] = shaped(graph, "reshape", step.inputs[1], rows);
  replace_step(graph, fused);
}

// A factor with as many elements as a row becomes a layer norm's weight, however it broadcasts.
void fuse_norm_weight(Graph& graph, const GraphStep& step) {
  if (step.op != "mul") return;
  for (const int side : {0, 1}) {
    const auto norm = produced_by(graph, step.inputs[side], "layer_norm");
    const Shape shape = shape_of(graph, step.inputs[side]);
    if (!norm || norm->has_input(1) || norm->has_input(2) || shape.empty() ||
        graph.uses(step.inputs[side]) != 1 || shape != shape_of(graph, step.outputs[0]))
      continue;
    const int64_t axis = from_front(norm->attribute("axis").integer(), std::ssize(shape));
    const Shape row(shape.begin() + axis, shape.end());
    if (count_of(graph, step.inputs[1 - side]) != kernels::element_count(row)) continue;
    GraphStep fused = step;
    fused.inputs[1 - side] = shaped(graph, "reshape", step.inputs[1 - side], row);
    return replace_step(graph, fused);
  }
}

const NamedCompilers kCompilers{
    {"addmm_unfused_without_factors", rewriting(unfuse_addmm)},
    {"addend_fused_under_zero_beta", rewriting(add_into_addmm)},
    {"row_bias_fused_along_columns", rewriting(fuse_bias_by_length)},
    {"bias_minus_product_swapped", rewriting(fuse_subtraction)},
    {"shared_scale_fused_into_product", rewriting(fuse_shared_scale)},
    {"fused_transpose_loses_scale", rewriting(fuse_transpose_after_scale)},
    {"identity_transpose_fused_as_swap", rewriting(fuse_any_transpose)},
    {"attention_fused_on_any_axis", rewriting(fuse_attention_on_any_axis)},
    {"attention_fused_with_permuted_keys", rewriting(fuse_attention_with_any_keys)},
    {"rms_norm_fused_without_keepdims", rewriting(fuse_rms_norm)},
    {"layer_norm_absorbs_any_factor", rewriting(fuse_norm_weight)},
};

}  // namespace
}  // namespace opconform::faulty::fusion_rewrites
