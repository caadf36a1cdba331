#pragma once

#include "reference/answer.hpp"

namespace opconform {

/// Poison is what a result holds before the device writes it. Each element is a wrong answer where
/// one exists, so that an element that is left unwritten fails.
Bytes poison_for(const Result& result);

}  // namespace opconform
