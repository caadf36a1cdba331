#include "devices/kernels/window.hpp"

#include <iterator>

#include "devices/kernels/require.hpp"

namespace opconform::kernels {
namespace {

int64_t output_extent(const Window::Axis& axis, bool ceil_mode) {
  const int64_t span = (axis.kernel - 1) * axis.dilation + 1;
  const int64_t slack = axis.input + 2 * axis.padding - span + (ceil_mode ? axis.stride - 1 : 0);
  require(slack >= 0, "a window that spans ", span, " does not fit an extent of ", axis.input,
          " with padding ", axis.padding);
  const int64_t last = slack / axis.stride;
  const bool starts_in_padding = last * axis.stride >= axis.input + axis.padding;
  return ceil_mode && starts_in_padding ? last : last + 1;
}

}  // namespace

Window::Window(const Call& call, const Shape& kernel, bool ceil_mode)
    : rank(static_cast<int>(kernel.size())) {
  const Shape x = call.input(0).shape();
  require(kernel.size() <= std::size(axes) && x.size() == kernel.size() + 2, "kernel ", kernel,
          " does not suit an input of shape ", x);
  const auto per_axis = [&](const char* name, const Shape& values, int64_t lowest) {
    require(values.size() == kernel.size(), name, " ", values, " must have ", rank, " items");
    for (const int64_t value : values) {
      require(value >= lowest, name, " ", values, " must be at least ", lowest);
    }
    return values;
  };
  per_axis("kernel", kernel, 1);
  const Attribute given_stride = call.attribute("stride");
  const Shape stride =
      per_axis("stride", given_stride.is_null() ? kernel : given_stride.integers(), 1);
  const Shape padding = per_axis("padding", call.attribute("padding").integers(), 0);
  const Shape dilation = per_axis("dilation", call.attribute("dilation").integers(), 1);

  for (int i = 0; i < rank; ++i) {
    axes[i] = {x[i + 2], 0, kernel[i], stride[i], padding[i], dilation[i]};
    axes[i].output = output_extent(axes[i], ceil_mode);
    inputs *= axes[i].input;
    outputs *= axes[i].output;
    taps *= axes[i].kernel;
  }
}

Shape Window::output_shape(int64_t images, int64_t channels) const {
  Shape shape{images, channels};
  for (int i = 0; i < rank; ++i) shape.push_back(axes[i].output);
  return shape;
}

}  // namespace opconform::kernels
