// The geometry of a window that slides over the spatial axes, for convolution and pooling.
#pragma once

#include <cstdint>
#include <opconform/call.hpp>

#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

// Input positions, output positions and the kernel's taps are each numbered in row-major order
// within one plane, that is, for one image and channel.
struct Window {
  struct Axis {
    int64_t input, output, kernel, stride, padding, dilation;
  };

  // From the first input's shape and the stride, padding and dilation attributes. A null stride is
  // the kernel. Throws Invalid.
  Window(const Call& call, const Shape& kernel, bool ceil_mode);

  // [images, channels, output extents...]
  Shape output_shape(int64_t images, int64_t channels) const;

  // The input position under a tap of this output's window; -1 in the padding.
  OC_HOST_DEVICE int64_t source(int64_t output, int64_t tap) const {
    int64_t position = 0;
    int64_t scale = 1;
    for (int i = rank - 1; i >= 0; --i) {
      const Axis& axis = axes[i];
      const int64_t at =
          output % axis.output * axis.stride - axis.padding + tap % axis.kernel * axis.dilation;
      if (at < 0 || at >= axis.input) return -1;
      position += at * scale;
      scale *= axis.input;
      output /= axis.output;
      tap /= axis.kernel;
    }
    return position;
  }

  // The output position whose window has this tap on this input; -1 if there is none.
  OC_HOST_DEVICE int64_t target(int64_t input, int64_t tap) const {
    int64_t position = 0;
    int64_t scale = 1;
    for (int i = rank - 1; i >= 0; --i) {
      const Axis& axis = axes[i];
      const int64_t start = input % axis.input + axis.padding - tap % axis.kernel * axis.dilation;
      if (start < 0 || start % axis.stride != 0 || start / axis.stride >= axis.output) return -1;
      position += start / axis.stride * scale;
      scale *= axis.output;
      input /= axis.input;
      tap /= axis.kernel;
    }
    return position;
  }

  int rank;
  Axis axes[3] = {};
  int64_t inputs = 1;
  int64_t outputs = 1;
  int64_t taps = 1;
};

}  // namespace opconform::kernels
