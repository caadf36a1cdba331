#include <cmath>
#include <opconform/device.hpp>

static void set_up(opconform::Device& device) {
  // Views follow any strides, so the device can take every layout.
  device.layouts = OC_LAYOUT_ANY;

  device.forward("atan", "float32", [](const opconform::Call& call) {
    const auto x = call.input(0).view<const float>();
    const auto y = call.result(0, OC_FLOAT32, x.shape()).view<float>();
    for (int64_t i = 0; i < x.size(); ++i) y[i] = std::atan(x[i]);
  });
}

OPCONFORM_PLUGIN("@NAME@", set_up)
