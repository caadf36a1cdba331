#include "harness/generate/graphs/moves.hpp"

namespace opconform::moves {
namespace {

constexpr Span kGains{0.5, 1.5};

std::optional<Node> maybe_parameter(GraphBuilder& b, const TensorType& type, Span span) {
  return b.chance(0.7) ? std::optional(b.parameter(type, span)) : std::nullopt;
}

/// The same for each spatial axis more often than not.
Shape per_axis(GraphBuilder& b, int64_t axes, std::initializer_list<int> choices) {
  Shape values(axes, b.one_of(choices));
  if (b.chance(0.2)) values.back() = b.one_of(choices);
  return values;
}

}  // namespace

Node weights(GraphBuilder& b, const TensorType& type, int64_t terms) {
  return b.parameter(type, within(terms < 4 ? 1 : terms < 16 ? 0.5 : terms < 64 ? 0.25 : 0.1));
}

Node reduce(GraphBuilder& b, const Node& x) {
  const std::string op = b.op_among({"sum", "sum", "sum", "mean", "mean", "mean", "max", "max",
                                     "min", "var", "logsumexp", "argmax", "argmin"});
  Application step{op, {x}, {{"keepdims", b.chance(0.4)}}};
  if (x.rank() == 0 || b.chance(0.15)) return b.apply(step);
  if (op.starts_with("arg")) {
    step.attributes.emplace_back("axis", any_axis(b, x));
    return b.apply(step);
  }
  Shape axes{b.chance(0.4) ? -1 : any_axis(b, x)};
  if (x.rank() > 2 && b.chance(0.3)) axes = b.chance(0.5) ? Shape{-2, -1} : Shape{0, x.rank() - 1};
  step.attributes.emplace_back("axes", axes);
  return b.apply(step);
}

Node along_axis(GraphBuilder& b, const Node& x) {
  if (x.span.reach() > 16) throw Unsuitable();
  return b.apply({b.op_among({"softmax", "softmax", "log_softmax", "cumsum"}),
                  {x},
                  {{"axis", b.chance(0.5) ? -1 : any_axis(b, x)}}});
}

Node normalise(GraphBuilder& b, const Node& x) {
  // A short row may have nearly no variance, and then has no tight bound.
  if (x.rank() == 0 || x.shape.back() < 4) throw Unsuitable();
  const int64_t axis = x.rank() > 2 && b.chance(0.2) ? -2 : -1;
  const TensorType row{x.dtype, {x.shape.end() + axis, x.shape.end()}};
  Application step{b.op_among({"layer_norm", "rms_norm"}),
                   {x},
                   {{"axis", axis}, {"epsilon", b.one_of({1e-5, 1e-3, 0.25})}}};
  if (b.chance(0.35)) return b.apply(step);
  step.inputs.push_back(maybe_parameter(b, row, kGains));
  if (step.op == "layer_norm") step.inputs.push_back(maybe_parameter(b, row, within(1)));
  return b.apply(step);
}

Node batch_norm(GraphBuilder& b, const Node& x) {
  if (x.rank() < 2) throw Unsuitable();
  const TensorType channels{x.dtype, {x.shape[1]}};
  const bool is_training = element_count(x.shape) >= 8 * x.shape[1] && b.chance(0.15);
  return b.apply({"batch_norm",
                  {x, b.parameter(channels), b.parameter(channels, {0.25, 2}),
                   maybe_parameter(b, channels, b.chance(0.5) ? kGains : within(1.5)),
                   maybe_parameter(b, channels, within(1))},
                  {{"epsilon", b.one_of({1e-5, 1e-3, 0.25})}, {"training", is_training}}});
}

Node product(GraphBuilder& b, const Node& x) {
  if (x.rank() == 0) throw Unsuitable();
  if (x.rank() > 1 && b.chance(0.1)) return b.apply({"matmul", {x, x}, {{"transpose_y", true}}});
  const bool transposes_x = x.rank() > 1 && b.chance(0.12);
  const int64_t depth = x.shape[x.rank() - (transposes_x ? 2 : 1)];
  const int64_t width = b.chance(0.3) ? depth : b.extent();
  if (x.rank() == 2 && !transposes_x && b.has("addmm") && b.chance(0.15)) {
    return b.apply(
        {"addmm",
         {b.parameter({x.dtype, b.broadcasting_to({x.shape[0], width})}), x,
          weights(b, {x.dtype, {depth, width}}, depth)},
         {{"alpha", b.one_of({1.0, 1.0, 0.5, -2.0})}, {"beta", b.one_of({1.0, 1.0, 0.5, 0.0})}},
         within(3 * x.span.reach() + 1)});
  }
  const bool transposes_y = b.chance(0.2);
  const bool by_a_step = !transposes_y && b.has("transpose") && b.chance(0.2);
  Shape shape = transposes_y || by_a_step ? Shape{width, depth} : Shape{depth, width};
  if (x.rank() > 2 && b.chance(0.3))
    shape.insert(shape.begin(), x.shape.begin(), x.shape.end() - 2);
  if (!transposes_y && !by_a_step && b.chance(0.05)) shape = {depth};
  Node y = weights(b, {x.dtype, shape}, depth);
  if (by_a_step) y = transpose(b, y);
  return b.apply(
      {"matmul", {x, y}, {{"transpose_x", transposes_x}, {"transpose_y", transposes_y}}});
}

Node convolve(GraphBuilder& b, const Node& x) {
  if (x.rank() != 3 && x.rank() != 4) throw Unsuitable();
  const int64_t axes = x.rank() - 2;
  const int64_t channels = x.shape[1];
  const int64_t groups =
      channels > 0 && b.chance(0.25) ? (channels % 2 == 0 && b.chance(0.5) ? 2 : channels) : 1;
  Shape shape = per_axis(b, axes, {1, 2, 3, 3});
  const int64_t terms = element_count(shape) * channels / groups;
  const int64_t outputs = groups > 1 ? groups * b.between(1, 2)
                                     : b.one_of<int64_t>({channels, channels, 1, 2, 3, 4, 8, 16});
  const std::string transposed = axes == 1 ? "conv_transpose1d" : "conv_transpose2d";
  const bool is_transposed = b.has(transposed) && b.chance(0.2);
  shape.insert(shape.begin(),
               {is_transposed ? channels : outputs, (is_transposed ? outputs : channels) / groups});
  const std::string plain = axes == 1 ? "conv1d" : "conv2d";
  return b.apply({is_transposed ? transposed : plain,
                  {x, weights(b, {x.dtype, shape}, terms),
                   b.chance(0.5) ? std::optional(b.parameter({x.dtype, {outputs}})) : std::nullopt},
                  {{"stride", per_axis(b, axes, {1, 1, 1, 2})},
                   {"padding", per_axis(b, axes, {0, 0, 1, 1})},
                   {"dilation", per_axis(b, axes, {1, 1, 1, 1, 1, 2})},
                   {"groups", groups}}});
}

Node layer_of_same_shape(GraphBuilder& b, const Node& x) {
  if (x.rank() == 0) throw Unsuitable();
  const int64_t width = x.rank() == 4 ? x.shape[1] : x.shape.back();
  if (x.rank() != 4) return b.apply({"matmul", {x, weights(b, {x.dtype, {width, width}}, width)}});
  const int64_t kernel = b.one_of({1, 3});
  return b.apply(
      {"conv2d",
       {x, weights(b, {x.dtype, {width, width, kernel, kernel}}, width * kernel * kernel),
        maybe_parameter(b, {x.dtype, {width}}, within(1))},
       {{"padding", Shape(2, kernel / 2)}}});
}

Node pool(GraphBuilder& b, const Node& x) {
  if (x.rank() != 4) throw Unsuitable();
  const std::string op =
      b.op_among({"avg_pool2d", "avg_pool2d", "max_pool2d", "max_pool2d", "adaptive_avg_pool2d"});
  if (op == "adaptive_avg_pool2d")
    return b.apply({op, {x}, {{"size", per_axis(b, 2, {1, 1, 2, 3})}}});
  const Shape kernel = b.chance(0.1) ? Shape{x.shape[2], x.shape[3]} : per_axis(b, 2, {2, 2, 3});
  Application step{op,
                   {x},
                   {{"kernel", kernel},
                    {"stride", b.chance(0.5) ? kernel : per_axis(b, 2, {1, 2})},
                    {"padding", per_axis(b, 2, {0, 0, 1})},
                    {"ceil_mode", b.chance(0.2)}}};
  if (op == "avg_pool2d") step.attributes.emplace_back("count_include_pad", b.chance(0.6));
  return b.apply(step);
}

}  // namespace opconform::moves
