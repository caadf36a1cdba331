#pragma once

#include "harness/case/case.hpp"

namespace opconform {

/// Reads one trait of a tensor as a case id spells it: a pattern of values, a draw or a layout.
/// Throws InputError.
void parse_trait(const std::string& trait, Values& values, Layout& layout);

/// The same for all of an input's traits, which may also be its dtype and "unwanted".
void parse_operand_traits(const std::vector<std::string>& traits, Operand& operand);

/// Reads a shape such as "3x4" or "scalar". Throws InputError.
Shape parse_shape(const std::string& text);

}  // namespace opconform
