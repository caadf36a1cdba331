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

/// Valid UTF-8 without control characters other than newline and tab, so that a plugin's text
/// cannot drive a terminal or break an XML file.
std::string printable(std::string_view text);

}  // namespace opconform
