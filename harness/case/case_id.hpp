#pragma once

#include "harness/case/case.hpp"

namespace opconform {

/// The id that, with a seed, rebuilds the case. docs/cases.md gives the grammar.
std::string case_id(const Case& test);

/// As in "3x4" or "scalar".
std::string shape_text(const Shape& shape);

/// As in "range=0,1" or "wide:draw2".
std::string values_text(const Values& values);

/// Each of a tensor's traits that is not the default, after a colon.
std::string traits_text(const Values& values, const Layout& layout);

}  // namespace opconform
