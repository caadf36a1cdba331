// Faults of pooling and resampling.
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"
#include "devices/faulty/views.hpp"

namespace opconform::faulty::image_faults {
namespace {

// The channels-last kernel spans a dilated window, but also reads its gaps.
void max_pool_reads_gaps(const Call& call) {
  const Array result = run(call).at(0);
  const Array x = array_of(call.input(0));
  const Shape dilation = call.attribute("dilation").integers();
  if (!is_channels_last(x) || dilation == Shape{1, 1}) return;
  const Shape kernel = call.attribute("kernel").integers();
  const Shape stride =
      call.attribute("stride").is_null() ? kernel : call.attribute("stride").integers();
  const Shape padding = call.attribute("padding").integers();
  const auto span = [&](int axis, int64_t place) {
    const int64_t start = place * stride[axis] - padding[axis];
    const int64_t end = start + (kernel[axis] - 1) * dilation[axis] + 1;
    return std::pair(std::max<int64_t>(start, 0), std::min(end, x.shape[2 + axis]));
  };
  const Numbers pixels(x);
  Numbers(result).update([&](int64_t i, Number largest) {
    const int64_t plane = i / size_from(result.shape, 2);
    const auto [top, bottom] = span(0, i / result.shape[3] % result.shape[2]);
    const auto [left, right] = span(1, i % result.shape[3]);
    for (int64_t row = top; row < bottom; ++row) {
      for (int64_t column = left; column < right; ++column)
        largest = std::max(largest, pixels[(plane * x.shape[2] + row) * x.shape[3] + column]);
    }
    return largest;
  });
}

// An output extent of 1 gets a scale of 0, which is right only with aligned corners.
void interpolate_single_pixel(const Call& call) {
  const Shape size = call.attribute("size").integers();
  if (call.attribute("mode").text() != "bilinear" || size.size() != 2 ||
      call.attribute("align_corners").flag())
    return void(run(call));
  run_viewing(call, 0, [&](HookedEngine&, Array x) {
    for (int axis = 2; axis < 4 && x.rank() == 4; ++axis) {
      if (size[axis - 2] == 1) x.strides[axis] = 0;
    }
    return x;
  });
}

// When an axis shrinks, the gradient goes to the last pixel of each run, not the first.
void interpolate_gradient_corner(const Call& call) {
  if (call.attribute("mode").text() != "nearest") return void(run(call));
  const Shape from = call.input(0).shape();
  const Shape to = call.cotangent().shape();
  run(call, {.view = [&](HookedEngine&, const Operand& operand, Array array) {
        for (int axis = 2; axis < 4 && operand.role != Role::kInput; ++axis) {
          if (to[axis] < from[axis]) array = array.flipped(axis);
        }
        return array;
      }});
}

// A point exactly on the far border takes its slope from a zero beyond it.
void grid_sample_border_slope(const Call& call) {
  const std::map<size_t, Array> gradients = run(call);
  if (!gradients.contains(1) || call.attribute("mode").text() != "bilinear" ||
      call.attribute("padding_mode").text() != "border")
    return;
  const Shape image = call.input(0).shape();
  const bool is_aligned = call.attribute("align_corners").flag();
  const Numbers grid(call.input(1));
  const Numbers samples(array_of(call.output()).with_last({1}));
  const Numbers cotangent(array_of(call.cotangent()).with_last({1}));
  Numbers(gradients.at(1)).update([&](int64_t i, Number gradient) {
    const int64_t extent = image[3 - i % 2];
    const Number scale = static_cast<Number>(is_aligned ? extent - 1 : extent) / 2;
    if ((grid[i] + 1) * scale - (is_aligned ? 0 : 0.5) != extent - 1) return gradient;
    Number slope = 0;
    for (int64_t at = i / 2 * image[1]; at < (i / 2 + 1) * image[1]; ++at)
      slope -= samples[at] * cotangent[at];
    return slope * scale;
  });
}

const NamedFaults faults{
    {"max_pool_reads_gaps", "max_pool2d", OC_FLOAT64, max_pool_reads_gaps},
    {"interpolate_single_pixel", "interpolate", OC_FLOAT32, interpolate_single_pixel},
    {"interpolate_gradient_corner", "interpolate", OC_FLOAT32, interpolate_gradient_corner,
     OC_BACKWARD},
    {"grid_sample_border_slope", "grid_sample", OC_FLOAT32, grid_sample_border_slope, OC_BACKWARD},
};

}  // namespace
}  // namespace opconform::faulty::image_faults
