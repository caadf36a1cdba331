#include "reports/plain_text.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "reports/wording.hpp"

namespace opconform {

std::string valid_utf8(std::string_view text) {
  using nlohmann::json;
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace))
      .get<std::string>();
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
