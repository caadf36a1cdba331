#include "reports/wording.hpp"

#include <fmt/format.h>

#include "reports/plain_text.hpp"

namespace opconform {
namespace {

/// The length of the character that valid UTF-8 starts with, if it is a control, breaks or turns
/// the line, or is one that XML forbids. Otherwise 0.
size_t bytes_of_control(std::string_view text) {
  const auto byte = [&](size_t i) { return static_cast<unsigned char>(text[i]); };
  if ((byte(0) < ' ' && byte(0) != '\n' && byte(0) != '\t') || byte(0) == 0x7f) return 1;
  if (byte(0) == 0xc2) return byte(1) < 0xa0 ? 2 : 0;
  if ((byte(0) & 0xf0) != 0xe0) return 0;
  const int code = (byte(0) & 0xf) << 12 | (byte(1) & 0x3f) << 6 | (byte(2) & 0x3f);
  return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) || code >= 0xfffe
             ? 3
             : 0;
}

}  // namespace

std::string grouped(int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string labelled(std::string_view label, std::string_view value) {
  if (value.empty()) return "";
  while (value.ends_with('\n')) value.remove_suffix(1);
  std::string text = fmt::format("  {:<15} ", label);
  for (const char c : value) text += c == '\n' ? fmt::format("\n{:18}", "") : std::string(1, c);
  return text + "\n";
}

std::string printable(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string result;
  for (size_t i = 0; i < valid.size(); ++i) {
    const size_t hidden = bytes_of_control(std::string_view(valid).substr(i));
    if (hidden == 0) result += valid[i];
    for (size_t byte = 0; byte < hidden; ++byte)
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(valid[i + byte]));
    i += hidden == 0 ? 0 : hidden - 1;
  }
  return result;
}

std::string upper(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

}  // namespace opconform
