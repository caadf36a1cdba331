#pragma once

#include "reference/answer.hpp"

namespace opconform {

/// What a result holds before the device writes it: in every element, a wrong answer if there is
/// one.
Bytes poison_for(const Result& result);

}  // namespace opconform
