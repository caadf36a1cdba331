#pragma once

#include "reference/op.hpp"

namespace opconform {

/// Widens the bounds of a convolution under the relaxation fast_convolution.
///
/// Winograd's algorithm and the FFT mix the pixels of a tile or a plane, so the error of a result
/// follows the largest pixel and weight of each plane that feeds it, and not its own terms.
Op allowing_fast_convolution(Op convolution);

}  // namespace opconform
