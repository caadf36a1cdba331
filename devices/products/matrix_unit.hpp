// The arithmetic of NVIDIA's matrix units, for narrow factors and a float32 accumulator.
#pragma once

#include <opconform/plugin.h>

#include "devices/products/matrices.hpp"

namespace opconform::products {

// In one step, a unit aligns some exact products and the accumulator to the largest of their
// exponents, truncates each, adds them exactly, and truncates the sum to float32.
struct MatrixUnit {
  int fraction_bits;  // What alignment keeps.
  int products;       // In one step.

  // total += left * right. The factors hold values of `dtype`: float16, bfloat16, or float32 for
  // TF32.
  void add_product(oc_dtype dtype, const Matrix<float>& total, const Matrix<float>& left,
                   const Matrix<float>& right) const;
};

// The figures are those of Microsoft's MMA-Sim.
inline constexpr MatrixUnit kVolta{.fraction_bits = 23, .products = 4};
inline constexpr MatrixUnit kAmpere{.fraction_bits = 24, .products = 8};
inline constexpr MatrixUnit kHopper{.fraction_bits = 25, .products = 16};
inline constexpr MatrixUnit kHopperTf32{.fraction_bits = 25, .products = 8};

}  // namespace opconform::products
