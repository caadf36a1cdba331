// Convolutions, pools and resizing. Attributes list the height first, and ggml the width.
#include <algorithm>

#include "claims.hpp"

namespace ggml_device {
namespace {

// An attribute with a number for each spatial axis, innermost first. Axes that the op lacks get
// `missing`.
std::vector<int> by_dimension(Graph& g, const char* name, int missing = 1) {
  const Shape given = g.attribute(name).integers();
  std::vector<int> numbers(given.rbegin(), given.rend());
  numbers.resize(3, missing);
  return numbers;
}

// An input of [n, c, length] as an image of one row.
Node as_image(Graph& g, size_t input) {
  Shape shape = g.shape(input);
  if (shape.size() == 3) shape.insert(shape.begin() + 2, 1);
  return g.reshaped(g.dense(input), shape);
}

Outputs with_bias(Graph& g, Node result, const Shape& shape) {
  if (!g.call.has_input(2)) return {{result, shape}};
  Node bias = g.reshaped(g.dense(2), {shape[1], 1});
  return {{ggml_add(g, g.reshaped(result, {shape[0], shape[1], product(shape, 2)}), bias), shape}};
}

// ggml has one group, or one for each channel.
Outputs convolution(Graph& g) {
  const int64_t groups = g.attribute("groups").integer();
  if (groups > 1 && (groups != g.shape(0)[1] || groups != g.shape(1)[0]))
    throw opconform::Unsupported("ggml has no grouped convolution");
  const auto s = by_dimension(g, "stride");
  const auto p = by_dimension(g, "padding", 0);
  const auto d = by_dimension(g, "dilation");
  const auto convolve = groups > 1 ? ggml_conv_2d_dw_direct : ggml_conv_2d_direct;
  Node weight = as_image(g, 1);
  Node result = convolve(g, weight, as_image(g, 0), s[0], s[1], p[0], p[1], d[0], d[1]);
  Shape shape = shape_of(result, 4);
  if (g.shape(0).size() == 3) shape.erase(shape.begin() + 2);
  return with_bias(g, result, shape);
}

// ggml takes one sample at a time.
Outputs conv_transpose1d(Graph& g) {
  const Shape shape = g.shape(0);
  if (shape[0] > 32) throw opconform::Unsupported("the graph would be too large");
  Node x = g.dense(0);
  Node weight = g.dense(1);
  Node result = nullptr;
  for (int64_t i = 0; i < shape[0]; ++i) {
    Node sample = g.part(x, i * product(shape, 1), {shape[1], shape[2]});
    Node one = ggml_conv_transpose_1d(g, weight, sample, by_dimension(g, "stride")[0], 0, 1);
    result = i == 0 ? one : ggml_concat(g, result, one, 2);
  }
  return with_bias(g, result, shape_of(result, 3));
}

Outputs conv_transpose2d(Graph& g) {
  const auto s = by_dimension(g, "stride");
  if (s[0] != s[1]) throw opconform::Unsupported("ggml has one stride for both axes");
  Node weight = g.dense(1);
  Node result = ggml_conv_transpose_2d_p0(g, weight, g.dense(0), s[0]);
  return with_bias(g, result, shape_of(result, 4));
}

Outputs unfold(Graph& g) {
  const Shape x = g.shape(0);
  const auto k = by_dimension(g, "kernel");
  const auto s = by_dimension(g, "stride");
  const auto p = by_dimension(g, "padding");
  const auto d = by_dimension(g, "dilation");
  Node window = g.empty(GGML_TYPE_F32, {1, x[1], k[1], k[0]});
  Node rows =
      ggml_im2col(g, window, g.dense(0), s[0], s[1], p[0], p[1], d[0], d[1], true, GGML_TYPE_F32);
  Node columns =
      ggml_transpose(g, g.reshaped(rows, {x[0], rows->ne[1] * rows->ne[2], rows->ne[0]}));
  return {{columns, shape_of(columns, 3)}};
}

Builder pool(ggml_op_pool kind) {
  return [=](Graph& g) {
    const auto k = by_dimension(g, "kernel");
    const auto s = by_dimension(g, "stride");
    const auto p = by_dimension(g, "padding");
    Node result = ggml_pool_2d(g, g.dense(0), kind, k[0], k[1], s[0], s[1],
                               static_cast<float>(p[0]), static_cast<float>(p[1]));
    return Outputs{{result, shape_of(result, 4)}};
  };
}

Outputs interpolate(Graph& g) {
  const std::string_view name = g.attribute("mode").text();
  uint32_t mode = name == "nearest"    ? GGML_SCALE_MODE_NEAREST
                  : name == "bilinear" ? GGML_SCALE_MODE_BILINEAR
                                       : GGML_SCALE_MODE_BICUBIC;
  if (g.attribute("align_corners").flag()) mode |= GGML_SCALE_FLAG_ALIGN_CORNERS;
  Node x = g.view(0);
  const auto size = by_dimension(g, "size");
  Node result = ggml_interpolate(g, x, size[0], size[1], x->ne[2], x->ne[3], mode);
  return {{result, shape_of(result, 4)}};
}

}  // namespace

void claim_images(const Claims& claims) {
  for (const char* op : {"conv1d", "conv2d"}) claims.forward(op, kFloat32, convolution);
  const char* plain = "padding=0 dilation=1 groups=1 output_padding=0";
  claims.forward("conv_transpose1d", kFloat32, conv_transpose1d).attribute_values = plain;
  claims.forward("conv_transpose2d", kFloat32, conv_transpose2d).attribute_values = plain;
  claims.both("unfold", kFloat32, unfold);
  claims.both("max_pool2d", kFloat32And16, pool(GGML_OP_POOL_MAX), "dilation=1 ceil_mode=false");
  claims.both("avg_pool2d", kFloat32And16, pool(GGML_OP_POOL_AVG),
              "ceil_mode=false count_include_pad=true");
  claims.forward("interpolate", kFloat32, interpolate);
}

}  // namespace ggml_device
