// The geometry of a window that slides over the spatial axes, for convolution and pooling.
#pragma once

#include <cstdint>
#include <opconform/call.hpp>

#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

// The numbers from `first` up to, but not including, `end`.
struct Span {
  int64_t first, end;
};

// Input positions, output positions and the kernel's taps are each numbered in row-major order
// within one plane, that is, for one image and channel.
struct Window {
  // Those beyond the rank keep these values.
  struct Axis {
    int64_t input = 1, output = 1, kernel = 1, stride = 1, padding = 0, dilation = 1;

    OC_HOST_DEVICE int64_t span() const { return (kernel - 1) * dilation + 1; }
    OC_HOST_DEVICE int64_t start(int64_t place) const { return place * stride - padding; }

    // The outputs whose windows span this input.
    OC_HOST_DEVICE Span outputs_over(int64_t at) const {
      const int64_t beyond_first = at + padding - span();
      const int64_t end = (at + padding) / stride + 1;
      return {beyond_first < 0 ? 0 : beyond_first / stride + 1, end < output ? end : output};
    }
  };

  // Over the first input, with the attributes stride, padding and, if there is one, dilation. A
  // null stride is the kernel. These throw Invalid.
  static Window of_convolution(const Call& call, const Shape& kernel);
  static Window of_pool(const Call& call, int spatial_rank);
  // Over the result of a transposed convolution, whose first input is therefore the output.
  static Window of_transposed_convolution(const Call& call, const Shape& kernel);

  // [images, channels, extents...]
  Shape input_shape(int64_t images, int64_t channels) const;
  Shape output_shape(int64_t images, int64_t channels) const;

  // The input position under a tap of this output's window; -1 in the padding.
  OC_HOST_DEVICE int64_t source(int64_t output, int64_t tap) const {
    int64_t position = 0;
    int64_t scale = 1;
    for (int i = rank - 1; i >= 0; --i) {
      const Axis& axis = axes[i];
      const int64_t at = axis.start(output % axis.output) + tap % axis.kernel * axis.dilation;
      if (at < 0 || at >= axis.input) return -1;
      position += at * scale;
      scale *= axis.input;
      output /= axis.output;
      tap /= axis.kernel;
    }
    return position;
  }

  // Calls visit(output, tap) for each window that has a tap on this input position.
  template <int kAxis = 2, class Visit>
  OC_HOST_DEVICE void for_each_target(int64_t input, const Visit& visit, int64_t output = 0,
                                      int64_t tap = 0, int64_t output_scale = 1,
                                      int64_t tap_scale = 1) const {
    if constexpr (kAxis < 0) {
      visit(output, tap);
    } else {
      const Axis& axis = axes[kAxis];
      const int64_t at = input % axis.input;
      const Span places = axis.outputs_over(at);
      for (int64_t place = places.first; place < places.end; ++place) {
        const int64_t offset = at - axis.start(place);
        if (offset % axis.dilation != 0) continue;
        for_each_target<kAxis - 1>(input / axis.input, visit, output + place * output_scale,
                                   tap + offset / axis.dilation * tap_scale,
                                   output_scale * axis.output, tap_scale * axis.kernel);
      }
    }
  }

  int rank = 0;
  Axis axes[3];
  int64_t inputs = 1;
  int64_t outputs = 1;
  int64_t taps = 1;
};

}  // namespace opconform::kernels
