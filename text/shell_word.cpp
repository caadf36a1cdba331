#include "text/shell_word.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "text/plain_text.hpp"

namespace opconform {
namespace {

bool is_plain(unsigned char c) {
  return std::isalnum(c) != 0 || (c != 0 && std::strchr("_-./:,=+@%", c) != nullptr);
}

/// A shell word in printable ASCII, since reports and terminals would alter any other bytes.
std::string spelt_out(std::string_view text) {
  // Command substitution drops final line breaks. IFS starts as space, tab and line break.
  std::string line_breaks;
  for (; text.ends_with('\n'); text.remove_suffix(1)) line_breaks += "${IFS#??}";
  std::string format;
  for (const unsigned char c : text) {
    const bool stays = is_plain(c) && c != '%' && (c != '-' || !format.empty());
    format += stays ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return fmt::format(R"sh("$(printf '{}'){}")sh", format, line_breaks);
}

}  // namespace

std::string shell_word(std::string_view text) {
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  if (single_line(text) != text) return spelt_out(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

}  // namespace opconform
