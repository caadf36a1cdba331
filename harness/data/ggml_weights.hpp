#pragma once

#include "harness/case/case.hpp"
#include "harness/case/random.hpp"
#include "reference/families/ggml_blocks.hpp"

namespace opconform {

/// Blocks with finite scales, each of its own, and any codes. The pattern chooses among a few kinds
/// of each.
Tensor make_ggml_weights(const Operand& operand, const GgmlFormat& format, RandomKey key);

}  // namespace opconform
