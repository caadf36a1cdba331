#pragma once

#include "harness/case/case.hpp"

namespace opconform {

/// Reads one trait of a tensor as a case id spells it: a pattern of values, a draw or a layout.
/// Throws InputError.
void parse_trait(const std::string& trait, Values& values, Layout& layout);

}  // namespace opconform
