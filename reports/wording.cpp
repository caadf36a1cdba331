#include "reports/wording.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace opconform {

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
  using nlohmann::json;
  const auto valid = json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace))
                         .get<std::string>();
  std::string result;
  for (const unsigned char c : valid) {
    const bool is_control = (c < ' ' && c != '\n' && c != '\t') || c == 0x7f;
    result += is_control ? fmt::format("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
  }
  return result;
}

}  // namespace opconform
