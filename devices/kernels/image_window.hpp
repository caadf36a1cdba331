// A window over images that are not the call's first input.
#pragma once

#include "devices/kernels/window.hpp"

namespace opconform::kernels {

// Like Window::of_convolution, over a tensor of the shape `images`.
Window window_over(const Shape& images, const Call& call, const Shape& kernel);

}  // namespace opconform::kernels
