#pragma once

#include "reference/families/contraction.hpp"

namespace opconform {

/// A window that slides over the spatial axes of an [N, C, spatial...] tensor.
struct Window {
  Shape input;  ///< Spatial extents.
  Shape kernel;
  Shape stride;
  Shape padding;
  Shape dilation;
  bool ceil_mode = false;

  /// Reads stride, padding and dilation from the attributes. Throws InvalidCall.
  Window(const Call& call, Shape kernel_extents, size_t spatial_rank);

  /// The spatial extents of the output.
  [[nodiscard]] Shape output() const;

  /// For each place of the window, its taps in row-major order: positions in a plane, or kPadding.
  [[nodiscard]] std::vector<IndexMap> taps() const;
};

}  // namespace opconform
