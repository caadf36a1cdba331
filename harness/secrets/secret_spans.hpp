#pragma once

#include <cctype>
#include <string>
#include <string_view>
#include <vector>

/// Finds secrets by their form, without knowing them beforehand.
namespace opconform {

/// What stands in place of a secret starts with this, and ends with ">".
inline constexpr std::string_view kMaskStart = "<hidden";

inline constexpr size_t kNowhere = std::string_view::npos;

inline bool is_alphanumeric(unsigned char c) { return std::isalnum(c) != 0; }

/// A part of a text that no file may hold.
struct SecretSpan {
  size_t first = 0;
  size_t end = 0;
  /// What the secret is called, as "token". Empty for the home directory.
  std::string name;

  [[nodiscard]] std::string_view of(std::string_view text) const {
    return text.substr(first, end - first);
  }
};

using SecretSpans = std::vector<SecretSpan>;

/// True for api_key, authToken and the like. False for keys=131 or tokenizer=bpe.
bool looks_secret(std::string_view name, std::string_view value);

/// The user and password of each URL, and its parameters that look secret.
SecretSpans secrets_in_urls(std::string_view text);
/// The secrets in URLs, and the values in `TOKEN=value`, `--token value` and `Bearer value`.
SecretSpans secrets_in_command(std::string_view command);
/// The same as in a command, and also whole option values, in a device's name or a --device
/// argument.
SecretSpans secrets_in_device(std::string_view device);
SecretSpans home_directories_in(std::string_view text);

/// Sorts the spans, joins those that overlap, and drops those that are part of a mask.
SecretSpans disjoint(SecretSpans spans, std::string_view text);

}  // namespace opconform
