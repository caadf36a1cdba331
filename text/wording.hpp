#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace opconform {

/// As in "1,480".
std::string grouped(int64_t number);

/// As in "1 case" and "1,480 cases".
std::string counted(int64_t number, std::string_view noun);

std::string upper(std::string text);

/// A paragraph whose later lines line up under the first. Empty if `value` is.
std::string labelled(std::string_view label, std::string_view value);

}  // namespace opconform
