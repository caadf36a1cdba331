#pragma once

#include <string>

namespace opconform {

/// As in Bash: *, ?, [...] and !(...).
bool matches_glob(const std::string& pattern, const std::string& text);
/// The pattern that matches `text` alone.
std::string glob_for(const std::string& text);

}  // namespace opconform
