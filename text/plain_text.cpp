#include "text/plain_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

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

std::string valid_utf8(std::string_view text) {
  using nlohmann::json;
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace))
      .get<std::string>();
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

std::string single_line(std::string_view text) {
  std::string line;
  for (const char c : printable(text))
    line += c == '\n' ? "\\x0a" : c == '\t' ? "\\x09" : std::string(1, c);
  return line;
}

std::string excerpt(std::string_view text) {
  constexpr size_t kLongest = 300;
  return single_line(text.substr(0, kLongest)) + (text.size() > kLongest ? "..." : "");
}

std::string hanging(std::string_view text) {
  while (text.ends_with('\n')) text.remove_suffix(1);
  std::string lines;
  for (const char c : text) lines += c == '\n' ? "\n    " : std::string(1, c);
  return lines;
}

}  // namespace opconform
