#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opconform {

/// The non-empty pieces of `text`.
std::vector<std::string> split(std::string_view text, char separator);

/// What comes before and after the first `separator`.
std::pair<std::string, std::string> split_once(std::string_view text, char separator);

/// Empty unless the whole of `text` is a number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

}  // namespace opconform
