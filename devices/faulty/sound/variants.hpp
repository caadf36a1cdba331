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
};

using Variants = std::map<std::string, Variant>;

// Other orders of summation, for every sum, matrix product and convolution.
Variants summation_orders();

// Other formulas for softmax, variance and the mean.
Variants other_formulas();

// Widens every float to double, and rounds each result once.
Variant in_double();

}  // namespace opconform::faulty
