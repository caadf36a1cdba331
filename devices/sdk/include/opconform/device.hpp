// Header-only C++17 helpers for writing a device plugin. A complete one:
//
//   #include <cmath>
//   #include <opconform/device.hpp>
//
//   void set_up(opconform::Device& device) {
//     device.forward("atan", "float32", [](const opconform::Call& call) {
//       const auto x = call.input(0).view<const float>();
//       const auto y = call.result(0, OC_FLOAT32, x.shape()).view<float>();
//       for (int64_t i = 0; i < x.size(); ++i) y[i] = std::atan(x[i]);
//     });
//   }
//
//   OPCONFORM_PLUGIN("acme", set_up)
#pragma once

#include <opconform/attribute.hpp>
#include <opconform/call.hpp>
#include <opconform/dtype.hpp>
#include <opconform/entry_point.hpp>
#include <opconform/errors.hpp>
#include <opconform/memory.hpp>
#include <opconform/options.hpp>
#include <opconform/registration.hpp>
#include <opconform/tensor.hpp>
