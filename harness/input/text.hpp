#pragma once

#include <charconv>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/numbers/dtype.hpp"

namespace opconform {

/// The non-empty pieces of `text`.
std::vector<std::string> split(std::string_view text, char separator);

/// What comes before and after the first `separator`.
std::pair<std::string, std::string> split_once(std::string_view text, char separator);

/// Quoted for a POSIX shell, if it has to be.
std::string shell_word(std::string_view text);

/// Empty unless the whole of `text` is a number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

/// Also understands common spellings such as fp16, half and torch.float. Throws InputError.
DType parse_dtype(std::string_view text);

/// Throws InputError, also for a file or stream that is longer than the limit.
std::string read_file(const std::filesystem::path& path, size_t most_mebibytes);

}  // namespace opconform
