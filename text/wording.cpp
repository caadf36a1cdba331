#include "text/wording.hpp"

#include <fmt/format.h>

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

std::string upper(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

}  // namespace opconform
