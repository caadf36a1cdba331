// Elementary functions that oneDNN lacks, from the C library's vectorised versions.
#pragma once

#include <span>
#include <string_view>

namespace opconform::cpu {

bool has_vectorised(std::string_view op);

// Sets each y to the op of its x. False, with nothing written, if the machine has no such version.
bool apply_vectorised(std::string_view op, std::span<const float> x, float* y);

}  // namespace opconform::cpu
