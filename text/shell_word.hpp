#pragma once

#include <string>
#include <string_view>

namespace opconform {

/// Quoted for a POSIX shell, if it has to be.
std::string shell_word(std::string_view text);

}  // namespace opconform
