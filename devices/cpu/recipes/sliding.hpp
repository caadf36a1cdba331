// A call's window, as oneDNN's convolution and pooling describe it.
#pragma once

#include <opconform/call.hpp>

#include "devices/cpu/onednn_api.hpp"

namespace opconform::cpu {

// From the attributes stride and padding.
inline api::Sliding sliding_of(const Call& call, const Shape& kernel, Shape dilation) {
  for (int64_t& step : dilation) --step;
  const Attribute stride = call.attribute("stride");
  const Shape padding = call.attribute("padding").integers();
  return {kernel, stride.is_null() ? kernel : stride.integers(), dilation, padding, padding};
}

}  // namespace opconform::cpu
