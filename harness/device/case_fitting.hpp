#pragma once

#include "harness/device/claims.hpp"

namespace opconform {

/// Valid cases within the limits of one of the claims, each as like one of `outside` as it can be.
/// There may be fewer, since several can become the same one, and some none.
std::vector<Case> fit_to_limits(const std::vector<const Case*>& outside,
                                const std::vector<const Claim*>& claims);

}  // namespace opconform
