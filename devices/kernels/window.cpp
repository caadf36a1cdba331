#include "devices/kernels/window.hpp"

#include <algorithm>
#include <iterator>

#include "devices/kernels/extensions.hpp"
#include "devices/kernels/image_window.hpp"
#include "devices/kernels/require.hpp"

namespace opconform::kernels {
namespace {

Shape per_axis(const char* name, const Shape& values, size_t rank, int64_t lowest) {
  require(values.size() == rank, name, " ", values, " must have ", rank, " items");
  for (const int64_t value : values) {
    require(value >= lowest, name, " ", values, " must be at least ", lowest);
  }
  return values;
}

// `complete` sets an axis's input and output extents, given the one in `x` and the axis number.
template <class Complete>
Window read_window(const Shape& x, const Call& call, const Shape& kernel, Complete complete) {
  Window window;
  const size_t rank = kernel.size();
  require(rank <= std::size(window.axes) && x.size() == rank + 2, "kernel ", kernel,
          " does not suit an input of shape ", x);
  per_axis("kernel", kernel, rank, 1);
  const Attribute given_stride = call.attribute("stride");
  const Shape stride =
      per_axis("stride", given_stride.is_null() ? kernel : given_stride.integers(), rank, 1);
  const Shape padding = per_axis("padding", call.attribute("padding").integers(), rank, 0);
  const auto given_end = added_attribute(call, "padding_end");
  const Shape padding_end =
      given_end ? per_axis("padding_end", given_end->integers(), rank, 0) : padding;
  const Shape dilation = oc_find_attribute(&call.raw(), "dilation") == nullptr
                             ? Shape(rank, 1)
                             : per_axis("dilation", call.attribute("dilation").integers(), rank, 1);
  window.rank = static_cast<int>(rank);
  for (size_t i = 0; i < rank; ++i) {
    require(x[i + 2] > 0, "an input of shape ", x, " has empty planes");
    Window::Axis& axis = window.axes[i];
    axis = {{},
            {},
            Divisor(kernel[i]),
            Divisor(stride[i]),
            Divisor(dilation[i]),
            padding[i],
            padding_end[i]};
    complete(axis, x[i + 2], i);
    window.inputs = Divisor(window.inputs * axis.input);
    window.outputs = Divisor(window.outputs * axis.output);
    window.taps = Divisor(window.taps * axis.kernel);
  }
  return window;
}

void slide_over(int64_t extent, Window::Axis& axis, bool ceil_mode) {
  const int64_t slack =
      extent + axis.padding + axis.padding_end - axis.span() + (ceil_mode ? axis.stride - 1 : 0);
  require(slack >= 0, "a window that spans ", axis.span(), " does not fit an extent of ", extent,
          " with padding ", axis.padding);
  const int64_t last = slack / axis.stride;
  axis.input = Divisor(extent);
  axis.output = Divisor(ceil_mode && axis.start(last) >= extent ? last : last + 1);
}

}  // namespace

Window window_over(const Shape& images, const Call& call, const Shape& kernel) {
  return read_window(images, call, kernel, [](Window::Axis& axis, int64_t extent, size_t) {
    slide_over(extent, axis, false);
  });
}

Window Window::of_convolution(const Call& call, const Shape& kernel) {
  return window_over(call.input(0).shape(), call, kernel);
}

Window Window::of_pool(const Call& call, int spatial_rank) {
  const Shape kernel = per_axis("kernel", call.attribute("kernel").integers(), spatial_rank, 1);
  return read_window(call.input(0).shape(), call, kernel, [&](Axis& axis, int64_t extent, size_t) {
    const int64_t padding = std::max(axis.padding, axis.padding_end);
    require(2 * padding <= axis.kernel, "padding ", padding, " is more than half of kernel ",
            kernel);
    slide_over(extent, axis, call.attribute("ceil_mode").flag());
  });
}

Window Window::of_transposed_convolution(const Call& call, const Shape& kernel) {
  const Shape extra =
      per_axis("output_padding", call.attribute("output_padding").integers(), kernel.size(), 0);
  return read_window(
      call.input(0).shape(), call, kernel, [&](Axis& axis, int64_t extent, size_t i) {
        require(extra[i] < std::max(axis.stride, axis.dilation), "output_padding ", extra,
                " must be below the stride or the dilation");
        axis.output = Divisor(extent);
        axis.input = Divisor(axis.start(extent - 1) + axis.span() - axis.padding_end + extra[i]);
        require(axis.input > 0, "padding ", axis.padding, " leaves no result");
      });
}

Shape Window::input_shape(int64_t images, int64_t channels) const {
  Shape shape{images, channels};
  for (int i = 0; i < rank; ++i) shape.push_back(axes[i].input);
  return shape;
}

Shape Window::output_shape(int64_t images, int64_t channels) const {
  Shape shape{images, channels};
  for (int i = 0; i < rank; ++i) shape.push_back(axes[i].output);
  return shape;
}

}  // namespace opconform::kernels
