#pragma once

#include <string>
#include <string_view>

namespace opconform {

/// Sixteen hex digits that tell contents apart, on any machine. It guards against mix-ups, not
/// against forgery.
std::string digest(std::string_view contents);

}  // namespace opconform
