// The geometry of a window that slides over the spatial axes, for convolution and pooling.
#pragma once

#include <cstdint>
#include <opconform/call.hpp>

#include "devices/kernels/divisor.hpp"
#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

// The numbers from `first` up to, but not including, `end`.
struct Span {
  int64_t first, end;
};

// Input positions, output positions and the kernel's taps are each numbered in row-major order
// within one plane, that is, for one image and channel.
struct Window {
  // Axes beyond the rank keep their default values. A `place` is an output index along the axis.
  struct Axis {
    Divisor input, output, kernel, stride, dilation;
    int64_t padding = 0;  // Before the input.
    int64_t padding_end = 0;

    OC_HOST_DEVICE int64_t span() const { return (kernel - 1) * dilation + 1; }
    OC_HOST_DEVICE int64_t start(int64_t place) const { return place * stride - padding; }

    // The inputs under this output's window: every `dilation`-th, from the first on.
    OC_HOST_DEVICE Span inputs_under(int64_t place) const {
      const int64_t first = start(place);
      const int64_t end = first + span();
      return {first < 0 ? dilation - 1 - (-1 - first) % dilation : first,
              end < input ? end : input};
    }

    // The outputs whose windows span this input.
    OC_HOST_DEVICE Span outputs_over(int64_t at) const {
      const int64_t beyond_first = at + padding - span();
      const int64_t end = (at + padding) / stride + 1;
      return {beyond_first < 0 ? 0 : beyond_first / stride + 1, end < output ? end : output};
    }
  };

  // Over the first input, with the attributes stride, padding and any dilation or padding_end. A
  // null stride is the kernel. These throw Invalid.
  static Window of_convolution(const Call& call, const Shape& kernel);
  static Window of_pool(const Call& call, int spatial_rank);
  // Over the result of a transposed convolution, whose first input is therefore the output.
  static Window of_transposed_convolution(const Call& call, const Shape& kernel);

  // [images, channels, extents...]
  Shape input_shape(int64_t images, int64_t channels) const;
  Shape output_shape(int64_t images, int64_t channels) const;

  // The input row under a tap of the windows of a row of outputs; -1 in the padding. Rows run
  // along the last axis, and the kernel's are numbered like those of a plane.
  OC_HOST_DEVICE int64_t source_row(int64_t output_row, int64_t tap_row) const {
    int64_t row = 0;
    int64_t scale = 1;
    for (int i = rank - 2; i >= 0; --i) {
      const Axis& axis = axes[i];
      const int64_t at =
          axis.start(output_row % axis.output) + tap_row % axis.kernel * axis.dilation;
      if (at < 0 || at >= axis.input) return -1;
      row += at * scale;
      scale *= axis.input;
      output_row = output_row / axis.output;
      tap_row = tap_row / axis.kernel;
    }
    return row;
  }

  // An input's index along each axis, and the range of outputs whose windows cover that index.
  template <int kRank>
  struct CoveringWindows {
    int64_t plane;
    int64_t row;  // Numbered across all planes.
    int64_t at[kRank];
    Span places[kRank];
  };

  // Fills in all axes but the last.
  template <int kRank>
  OC_HOST_DEVICE CoveringWindows<kRank> windows_over_row(int64_t row) const {
    CoveringWindows<kRank> covering{row, row, {}, {}};
    for (int i = kRank - 2; i >= 0; --i) {
      covering.at[i] = covering.plane % axes[i].input;
      covering.plane = covering.plane / axes[i].input;
      covering.places[i] = axes[i].outputs_over(covering.at[i]);
    }
    return covering;
  }

  // Calls visit(output, tap) for each window that has a tap on this column of the row.
  template <int kRank, class Visit>
  OC_HOST_DEVICE void for_each_target(CoveringWindows<kRank> covering, int64_t column,
                                      const Visit& visit) const {
    covering.at[kRank - 1] = column;
    covering.places[kRank - 1] = axes[kRank - 1].outputs_over(column);
    visit_targets<kRank - 1>(covering.at, covering.places, visit, 0, 0, 1, 1);
  }

  int rank = 0;
  Axis axes[3];
  Divisor inputs, outputs, taps;

 private:
  template <int kAxis, class Visit>
  OC_HOST_DEVICE void visit_targets(const int64_t* at, const Span* places, const Visit& visit,
                                    int64_t output, int64_t tap, int64_t output_scale,
                                    int64_t tap_scale) const {
    if constexpr (kAxis < 0) {
      visit(output, tap);
    } else {
      const Axis& axis = axes[kAxis];
      for (int64_t place = places[kAxis].first; place < places[kAxis].end; ++place) {
        const int64_t offset = at[kAxis] - axis.start(place);
        if (offset % axis.dilation != 0) continue;
        visit_targets<kAxis - 1>(at, places, visit, output + place * output_scale,
                                 tap + offset / axis.dilation * tap_scale,
                                 output_scale * axis.output, tap_scale * axis.kernel);
      }
    }
  }
};

}  // namespace opconform::kernels
