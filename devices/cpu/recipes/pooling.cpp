// The pooling and resampling primitives.
#include <algorithm>
#include <utility>

#include "devices/cpu/recipes/recipes.hpp"
#include "devices/cpu/recipes/sliding.hpp"

namespace opconform::cpu::pooling_recipes {
namespace {

using dnnl::algorithm;
using dnnl::prop_kind;

// The spatial extents before and after the op, in either direction.
struct Extents {
  explicit Extents(const Planner& planner)
      : input(spatial(planner.input(0))),
        output(spatial(planner.call.is_backward() ? planner.cotangent() : planner.result())) {}

  static Shape spatial(const Value& value) {
    if (value.array.size() == 0) throw NoPrimitive();
    return {value.array.shape.begin() + 2, value.array.shape.end()};
  }

  Shape input, output;
};

// large / small along each axis. Each ratio must be an integer.
Shape ratios(Shape large, const Shape& small) {
  for (size_t i = 0; i < large.size(); ++i) {
    if (large[i] % small[i] != 0) throw NoPrimitive();
    large[i] /= small[i];
  }
  return large;
}

// Ceil mode becomes extra padding at the end.
api::Sliding window(const Planner& planner, const Shape& dilation) {
  const Extents extents(planner);
  api::Sliding s = sliding_of(planner.call, planner.call.attribute("kernel").integers(), dilation);
  for (size_t i = 0; i < s.kernel.size(); ++i) {
    const int64_t covering =
        (extents.output[i] - 1) * s.strides[i] + (s.kernel[i] - 1) * dilation[i] + 1;
    s.after[i] = std::max(s.before[i], covering - extents.input[i] - s.before[i]);
  }
  return s;
}

// What a primitive reads and writes in the call's direction, in one format. The guide asks for that
// in resampling, and in the gradients of pooling.
std::pair<Buffer, Buffer> in_one_format(Planner& planner) {
  const Value source = planner.source();
  const Value result = planner.result();
  return {planner.read(source, dense_layout_like(source, source)),
          planner.write(result, dense_layout_like(result, source))};
}

void pool_backward(Planner& planner, algorithm chosen, const api::Sliding& sliding) {
  const auto [g, dx] = in_one_format(planner);
  const api::Pooling operands{chosen, dx.layout, g.layout, sliding};
  Arguments arguments{{DNNL_ARG_DIFF_DST, g}, {DNNL_ARG_DIFF_SRC, dx}};
  if (chosen == algorithm::pooling_max) {
    // A forward pass leaves the positions of the maxima in its workspace.
    const api::Primitive forward = planner.describe.pooling(prop_kind::forward_training, operands);
    const Buffer workspace = planner.temporary(forward.workspace_desc());
    planner.add(forward, {{DNNL_ARG_SRC, planner.read(planner.input(0), operands.source)},
                          {DNNL_ARG_DST, planner.temporary(g.layout)},
                          {DNNL_ARG_WORKSPACE, workspace}});
    arguments.emplace_back(DNNL_ARG_WORKSPACE, workspace);
  }
  planner.add(planner.describe.pooling(prop_kind::backward_data, operands), arguments);
}

void pool(Planner& planner, algorithm chosen, const api::Sliding& sliding) {
  if (planner.call.is_backward()) return pool_backward(planner, chosen, sliding);
  const Buffer x = planner.read(planner.input(0));
  // Only the reference kernel takes a result in another format than the source's.
  const api::Primitive primitive = planner.describe.pooling(
      prop_kind::forward_inference, {chosen, x.layout, any_layout(planner.result()), sliding});
  planner.add(primitive, {{DNNL_ARG_SRC, x},
                          {DNNL_ARG_DST, planner.write(planner.result(), primitive.dst_desc(0))}});
}

void max_pool(Planner& planner) {
  pool(planner, algorithm::pooling_max,
       window(planner, planner.call.attribute("dilation").integers()));
}

// oneDNN counts all padding or none, while the extra padding of ceil mode must never count.
void avg_pool(Planner& planner) {
  const api::Sliding s = window(planner, Shape(planner.input(0).array.rank() - 2, 1));
  const bool counts_padding = planner.call.attribute("count_include_pad").flag();
  if (counts_padding && s.after == s.before) {
    return pool(planner, algorithm::pooling_avg_include_padding, s);
  }
  if (counts_padding && std::ranges::max(s.before) > 0) throw NoPrimitive();
  pool(planner, algorithm::pooling_avg_exclude_padding, s);
}

// The windows are all alike only if they tile the input.
void adaptive_avg_pool(Planner& planner) {
  const Extents extents(planner);
  const Shape kernel = ratios(extents.input, extents.output);
  const Shape none(kernel.size(), 0);
  pool(planner, algorithm::pooling_avg_exclude_padding, {kernel, kernel, none, none, none});
}

// oneDNN samples at the centres of pixels. Our nearest takes their corners, which picks the same
// pixels when it enlarges by whole factors.
algorithm resampling_for(const Planner& planner) {
  const std::string_view mode = planner.call.attribute("mode").text();
  if (mode == "bicubic" || planner.call.attribute("align_corners").flag()) throw NoPrimitive();
  if (mode == "bilinear") return algorithm::resampling_linear;
  const Extents extents(planner);
  ratios(extents.output, extents.input);
  return algorithm::resampling_nearest;
}

void interpolate(Planner& planner) {
  const algorithm chosen = resampling_for(planner);
  const auto [x, y] = in_one_format(planner);
  planner.add(planner.describe.resampling(prop_kind::forward_inference, chosen, x.layout, y.layout),
              {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
}

void interpolate_backward(Planner& planner) {
  const algorithm chosen = resampling_for(planner);
  const auto [g, dx] = in_one_format(planner);
  planner.add(planner.describe.resampling(prop_kind::backward_data, chosen, dx.layout, g.layout),
              {{DNNL_ARG_DIFF_DST, g}, {DNNL_ARG_DIFF_SRC, dx}});
}

const Recipes kRecipes{
    {"max_pool2d", kOneDnnNumbers, max_pool, max_pool},
    {"max_pool3d", kOneDnnNumbers, max_pool, max_pool},
    {"avg_pool2d", kOneDnnFloats, avg_pool, avg_pool},
    {"avg_pool3d", kOneDnnFloats, avg_pool, avg_pool},
    {"adaptive_avg_pool2d", kOneDnnFloats, adaptive_avg_pool, adaptive_avg_pool},
    {"adaptive_avg_pool3d", kOneDnnFloats, adaptive_avg_pool, adaptive_avg_pool},
    {"interpolate", kOneDnnFloats, interpolate, interpolate_backward},
};

}  // namespace
}  // namespace opconform::cpu::pooling_recipes
