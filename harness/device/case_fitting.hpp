#pragma once

#include "harness/device/claims.hpp"

namespace opconform {

/// Changes each case in `outside` as little as possible, to make it a valid case within the limits
/// of one of the claims. Cases that cannot be fitted, cost too much or repeat another are dropped.
std::vector<Case> fit_to_limits(const std::vector<const Case*>& outside,
                                const std::vector<const Claim*>& claims);

}  // namespace opconform
