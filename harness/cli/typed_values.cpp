#include "harness/cli/typed_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace opconform {

std::vector<std::string> listed_items(std::string_view option, std::string_view list) {
  std::string spaced;
  bool is_in_brackets = false;
  for (const char c : list) {
    is_in_brackets = c == '[' || (is_in_brackets && c != ']');
    spaced += c == ',' && !is_in_brackets ? ' ' : c;
  }
  std::vector<std::string> items = split(spaced, ' ');
  if (items.empty())
    throw InputError(fmt::format(R"({}: expected a name, found "{}")", option, list));
  return items;
}

std::vector<std::string> listed_devices(const std::string& argument) {
  std::error_code ignored;
  const std::vector<std::string> devices = split(argument, ',');
  const bool is_one = devices.size() < 2 || argument.find(':') != std::string::npos ||
                      std::filesystem::exists(argument, ignored);
  return is_one ? std::vector{argument} : devices;
}

size_t parse_choice(std::string_view what, const std::string& text,
                    const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) throw InputError(unknown_name(what, text, names));
  return found - names.begin();
}

std::optional<double> parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> kUnits{
      {"ms", 0.001},   {"s", 1},    {"sec", 1},   {"secs", 1},    {"second", 1},
      {"seconds", 1},  {"m", 60},   {"min", 60},  {"mins", 60},   {"minute", 60},
      {"minutes", 60}, {"h", 3600}, {"hr", 3600}, {"hour", 3600}, {"hours", 3600}};
  if (const auto seconds = parse_number<double>(text)) return seconds;
  std::string packed(text);
  std::erase(packed, ' ');
  constexpr std::string_view kDigits = "0123456789.";
  double seconds = 0;
  for (std::string_view rest = packed; !rest.empty();) {
    const size_t start = std::min(rest.find_first_not_of(kDigits), rest.size());
    const size_t end = std::min(rest.find_first_of(kDigits, start), rest.size());
    const auto amount = parse_number<double>(rest.substr(0, start));
    const auto unit = kUnits.find(rest.substr(start, end - start));
    if (!amount || unit == kUnits.end()) return std::nullopt;
    seconds += *amount * unit->second;
    rest.remove_prefix(end);
  }
  return seconds;
}

}  // namespace opconform
