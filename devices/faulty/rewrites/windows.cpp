// Wrong folding of pads, crops, norms and scales into convolutions and pools.

#include <limits>

#include "devices/faulty/rewrites/matching.hpp"

namespace opconform::faulty::window_rewrites {
namespace {

using namespace matching;

// The step that pads the images of a pool with zeros, and has no other reader.
std::optional<GraphStep> zeros_around(const Graph& graph, const GraphStep& pool) {
  auto pad = produced_by(graph, pool.inputs[0], "pad");
  if (!pad || !is_float(pool.dtype) || graph.uses(pool.inputs[0]) != 1 ||
      pad->attribute("mode").text() != "constant" || pad->attribute("value").real() != 0)
    return std::nullopt;
  const Shape before = shape_of(graph, pad->inputs[0]);
  const Shape after = shape_of(graph, pool.inputs[0]);
  return before != after && before[0] == after[0] && before[1] == after[1] ? pad : std::nullopt;
}

// Zeros become the padding of an average pool that does not count its padding.
void fold_pad_into_average(Graph& graph, const GraphStep& step) {
  if (!is_one_of(graph, step, "avg_pool2d avg_pool3d") ||
      step.attribute("count_include_pad").flag())
    return;
  auto pad = zeros_around(graph, step);
  if (!pad) return;
  pad->inputs[0] = filled_like(graph, pad->inputs[0], 1);
  GraphStep coverage = step;
  coverage.inputs[0] = add_like(graph, step.inputs[0], *pad);
  const int result = step.outputs[0];
  const int covered = add_like(graph, result, coverage);
  replace_value(graph, result, elementwise(graph, "div", {result, covered}));
}

// Zeros become the padding of a max pool, and so no longer beat negative numbers.
void fold_pad_into_maximum(Graph& graph, const GraphStep& step) {
  auto pad =
      is_one_of(graph, step, "max_pool2d max_pool3d") ? zeros_around(graph, step) : std::nullopt;
  if (!pad) return;
  set_attribute(*pad, real_attribute("value", -std::numeric_limits<double>::infinity()));
  replace_step(graph, *pad);
}

// A crop is subtracted from a convolution's padding, so cropped elements stand in for zeros.
void fold_crop(Graph& graph, const GraphStep& step) {
  const auto crop = is_one_of(graph, step, "conv1d conv2d conv3d")
                        ? produced_by(graph, step.inputs[0], "slice")
                        : std::nullopt;
  if (!crop || !is_float(step.dtype)) return;
  const Shape whole = shape_of(graph, crop->inputs[0]);
  const Shape kept = shape_of(graph, step.inputs[0]);
  const Shape axes = crop->attribute("axes").integers();
  Shape padding = step.attribute("padding").integers();
  if (whole[0] != kept[0] || whole[1] != kept[1] || padding.size() + 2 != whole.size() ||
      crop->attribute("steps").integers() != Shape(axes.size(), 1))
    return;
  Shape first(whole.size(), 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = from_front(axes[i], std::ssize(whole));
    first[axis] = slice_start(crop->attribute("starts").integers()[i], whole[axis]);
  }
  GraphStep folded = step;
  set_attribute(folded, integers_attribute("padding", Shape(padding.size(), 0)));
  padding.insert(padding.begin(), 2, 0);
  int x = zero_padded(graph, crop->inputs[0], padding, padding);
  for (int64_t axis = 2; axis < std::ssize(whole); ++axis)
    x = sliced(graph, x, axis, first[axis], kept[axis] + 2 * padding[axis]);
  folded.inputs[0] = x;
  replace_step(graph, folded);
}

// A batch norm scales the first axis of a transposed convolution's weights, which is the inputs'.
void fold_norm_into_transposed(Graph& graph, const GraphStep& step) {
  auto convolution = step.op == "batch_norm" && !step.attribute("training").flag()
                         ? produced_by(graph, step.inputs[0], "conv_transpose2d")
                         : std::nullopt;
  if (!convolution || graph.uses(step.inputs[0]) != 1) return;
  const int weights = convolution->inputs[1];
  const int mean = step.inputs[1];
  const Shape shape = shape_of(graph, weights);
  const auto has_its_dtype = [&](int value) {
    return value == OC_ABSENT || graph.values[value].dtype == step.dtype;
  };
  if (!is_constant(graph, weights) || shape[0] != shape[1] ||
      convolution->attribute("groups").integer() != 1 ||
      !std::ranges::all_of(step.inputs, has_its_dtype))
    return;
  const auto input_or = [&](const GraphStep& of, size_t index, double absent) {
    return of.has_input(index) ? of.inputs[index] : filled_like(graph, mean, absent);
  };
  const int epsilon = add_number(graph, step.dtype, step.attribute("epsilon").real());
  const int variance = elementwise(graph, "add", {step.inputs[2], epsilon});
  const int gain =
      elementwise(graph, "div", {input_or(step, 3, 1), elementwise(graph, "sqrt", {variance})});
  const int centred = elementwise(graph, "sub", {input_or(*convolution, 2, 0), mean});
  const int bias =
      elementwise(graph, "add", {elementwise(graph, "mul", {centred, gain}), input_or(step, 4, 0)});
  const int gains = shaped(graph, "reshape", gain, {shape[0], 1, 1, 1});
  convolution->inputs = {convolution->inputs[0], elementwise(graph, "mul", {weights, gains}), bias};
  replace_value(graph, step.outputs[0], add_like(graph, step.outputs[0], *convolution));
}

// A constant over a convolution is folded as the convolution over the constant.
void fold_numerator(Graph& graph, const GraphStep& step) {
  const auto convolution =
      step.op == "div"
          ? produced_by(graph, step.inputs[1], "conv1d conv2d conv_transpose1d conv_transpose2d")
          : std::nullopt;
  if (!convolution || !is_constant(graph, step.inputs[0]) ||
      !is_constant(graph, convolution->inputs[1]) || graph.uses(step.inputs[1]) != 1)
    return;
  const Shape shape = shape_of(graph, step.inputs[1]);
  Shape scale = shape_of(graph, step.inputs[0]);
  if (shape != shape_of(graph, step.outputs[0])) return;
  scale.insert(scale.begin(), shape.size() - scale.size(), 1);
  if (kernels::element_count(scale) != scale[1]) return;
  GraphStep folded = step;
  std::swap(folded.inputs[0], folded.inputs[1]);
  replace_step(graph, folded);
}

const NamedCompilers kCompilers{
    {"pad_folded_into_average_uncounted", rewriting(fold_pad_into_average)},
    {"zero_pad_folded_into_max_pool", rewriting(fold_pad_into_maximum)},
    {"crop_folded_into_conv_padding", rewriting(fold_crop)},
    {"batch_norm_folded_on_input_channels", rewriting(fold_norm_into_transposed)},
    {"numerator_folded_as_divisor", rewriting(fold_numerator)},
};

}  // namespace
}  // namespace opconform::faulty::window_rewrites
