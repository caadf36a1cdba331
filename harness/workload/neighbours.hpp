#pragma once

#include "harness/case/case.hpp"

namespace opconform {

/// Two calls that differ in a size, such as the length of a cache, show how the extents go
/// together. This gives valid calls at sizes next to theirs. If the later call `is_last` of its
/// series, that includes the next power of two, where kernels tend to change their path.
std::vector<Case> neighbouring_sizes(const Case& earlier, const Case& later, bool is_last);

}  // namespace opconform
