// Sound variants: other right ways to compute the ops, none of which may fail.
#pragma once

#include <map>
#include <opconform/registration.hpp>
#include <string>

#include "devices/kernels/claims.hpp"

namespace opconform::faulty {

struct Variant {
  // The cells in which it differs from the portable kernels.
  std::function<bool(const kernels::Cell&)> alters;
  Kernel kernel;
  // What it declares, and in which dtypes.
  std::string relaxation = {};
  kernels::DTypes relaxed_dtypes = {};

  std::string relaxation_in(oc_dtype dtype) const {
    return relaxed_dtypes.contains(dtype) ? relaxation : "";
  }
};

using Variants = std::map<std::string, Variant>;

// All of those below, by name.
const Variants& sound_variants();

// Other orders of summation, for every sum, matrix product and convolution.
Variants summation_orders();

// Other formulas for softmax, variance and the mean.
Variants other_formulas();

// Products of 16-bit floats, as three generations of truncating matrix units compute them.
Variants on_matrix_units();

// FlashAttention-2 and flash decoding.
Variants flash_kernels();

// 3x3 convolutions by Winograd's F(4x4, 3x3).
Variant winograd();

// Widens every float to double, and rounds each result once.
Variant in_double();

}  // namespace opconform::faulty
