#include "text/glob.hpp"

#include <fnmatch.h>

namespace opconform {

bool matches_glob(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), FNM_EXTMATCH) == 0;
}

std::string glob_for(const std::string& text) {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view("*?[(\\").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace opconform
