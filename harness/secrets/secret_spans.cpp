#include "harness/secrets/secret_spans.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <tuple>

#include "text/strings.hpp"

namespace opconform {
namespace {

constexpr size_t kLongestUrl = 8192;

bool is_in_name(char c) { return is_alphanumeric(c) || c == '_' || c == '-' || c == '.'; }

/// In lower case: "apiKey" and "API_KEY2" both give "api" and "key".
std::vector<std::string> words_in(std::string_view name) {
  std::string spaced;
  unsigned char previous = 0;
  for (const unsigned char c : name) {
    if (std::islower(previous) != 0 && std::isupper(c) != 0) spaced += ' ';
    spaced += std::isalpha(c) != 0 ? static_cast<char>(std::tolower(c)) : ' ';
    previous = c;
  }
  return split(spaced, ' ');
}

bool is_secret_word(std::string_view word, bool is_last, bool has_number) {
  constexpr std::array<std::string_view, 7> kWords{"pw",  "pwd",  "psk",  "jwt",
                                                   "otp", "cred", "creds"};
  // Not in pin_memory or pass_manager.
  constexpr std::array<std::string_view, 4> kLastWords{"pass", "pin", "pat", "sig"};
  constexpr std::array<std::string_view, 10> kStems{"token",      "secret",  "passw",  "passphrase",
                                                    "credential", "auth",    "cookie", "bearer",
                                                    "signature",  "passcode"};
  const bool is_count = has_number && (word.ends_with("keys") || word.ends_with("tokens"));
  if (is_count || word.starts_with("tokeni") || word == "author") return false;
  return std::ranges::count(kWords, word) != 0 ||
         (is_last && std::ranges::count(kLastWords, word) != 0) || word.starts_with("key") ||
         word.ends_with("key") || word.ends_with("keys") ||
         std::ranges::any_of(kStems, [&](auto stem) { return word.find(stem) != kNowhere; });
}

size_t next_of(std::string_view text, std::string_view characters, size_t from) {
  return std::min(text.find_first_of(characters, from), text.size());
}

std::string_view name_before(std::string_view text, size_t end) {
  size_t first = end;
  while (first > 0 && is_in_name(text[first - 1])) --first;
  return text.substr(first, end - first);
}

void add_if_secret(std::string_view text, SecretSpan span, SecretSpans& spans) {
  const std::string_view value = span.of(text);
  if (!value.empty() && !value.starts_with(kMaskStart) && looks_secret(span.name, value))
    spans.push_back(std::move(span));
}

/// The value, quoted or not, that follows the sign at `at`.
void add_value(std::string_view text, size_t at, SecretSpans& spans) {
  const std::string_view name = name_before(text, at);
  if (!looks_secret(name, "")) return;
  const std::string_view quote = text.substr(at + 1, 1);
  const bool is_quoted = quote == "'" || quote == "\"";
  const size_t first = at + (is_quoted ? 2 : 1);
  add_if_secret(text,
                {first, next_of(text, is_quoted ? quote : " \t\r\n&;,'\"", first),
                 std::string(name.substr(std::min(name.find_first_not_of('-'), name.size())))},
                spans);
}

/// The length of what comes before the "@" of a URL without its scheme, or 0.
size_t length_of_credentials(std::string_view url) {
  const std::string_view authority = url.substr(0, url.find_first_of("/?#"));
  if (const size_t at = authority.rfind('@'); at != kNowhere) return at;
  // What follows a colon and is no port is a password whose "/" was not escaped.
  const size_t colon = authority.find(':');
  const bool has_password = colon != kNowhere && !authority.starts_with('[') &&
                            !parse_number<uint16_t>(authority.substr(colon + 1));
  return has_password && url.rfind('@') != kNowhere ? url.rfind('@') : 0;
}

/// The home directory as it is written in HOME, and with its links followed.
std::vector<std::string> spellings_of_home() {
  const char* variable = std::getenv("HOME");
  const std::filesystem::path home = variable == nullptr ? "" : variable;
  std::error_code missing;
  std::vector<std::string> spellings{home.lexically_normal(), canonical(home, missing)};
  for (std::string& spelling : spellings) {
    while (spelling.ends_with('/')) spelling.pop_back();
  }
  std::erase_if(spellings, [](const std::string& spelling) { return !spelling.starts_with('/'); });
  spellings.erase(std::unique(spellings.begin(), spellings.end()), spellings.end());
  return spellings;
}

}  // namespace

bool looks_secret(std::string_view name, std::string_view value) {
  const bool has_number = parse_number<uint32_t>(value).has_value();
  const std::vector<std::string> words = words_in(name);
  return std::ranges::any_of(words, [&](const std::string& word) {
    return is_secret_word(word, word == words.back(), has_number);
  });
}

SecretSpans secrets_in_urls(std::string_view text) {
  SecretSpans spans;
  size_t searched = 0;
  for (size_t first = 0; (first = text.find("://", first)) != kNowhere;) {
    first += 3;
    const size_t end = first < searched ? searched : next_of(text, " \t\r\n\"", first);
    const std::string_view url = text.substr(first, std::min(end - first, kLongestUrl));
    const size_t length = length_of_credentials(url);
    if (length > 0 && !url.starts_with(kMaskStart))
      spans.push_back({first, first + length, "credentials"});
    for (size_t at = std::max(first, searched); at < end; ++at) {
      if (text[at] == '=') add_value(text, at, spans);
    }
    searched = end;
  }
  return spans;
}

SecretSpans secrets_in_command(std::string_view command) {
  SecretSpans spans = secrets_in_urls(command);
  for (size_t at = 0; (at = command.find_first_of("= ", at)) != kNowhere; ++at) {
    const std::string_view name = name_before(command, at);
    if (command[at] == '=' || name.starts_with('-') || name == "Bearer")
      add_value(command, at, spans);
  }
  return spans;
}

SecretSpans secrets_in_device(std::string_view device) {
  SecretSpans spans;
  for (size_t first = 0, end = 0; first < device.size(); first = end + 1) {
    end = next_of(device, ",", first);
    const std::string_view option = device.substr(first, end - first);
    // The first option follows the plugin's path, which may hold any sign.
    for (size_t key = 0, sign = 0; (sign = option.find('=', key)) != kNowhere;) {
      key = std::max(key, option.find_last_of(":/", sign) + 1);
      if (key == 0 || option[key - 1] == ':')
        add_if_secret(device, {first + sign + 1, end, std::string(option.substr(key, sign - key))},
                      spans);
      key = first == 0 ? next_of(option, ":", sign) : option.size();
    }
  }
  std::ranges::move(secrets_in_command(device), std::back_inserter(spans));
  return spans;
}

SecretSpans home_directories_in(std::string_view text) {
  static const std::vector<std::string> homes = spellings_of_home();
  SecretSpans spans;
  for (const std::string& home : homes) {
    for (size_t at = 0; (at = text.find(home, at)) != kNowhere; at += home.size()) {
      const size_t end = at + home.size();
      const size_t next = end + (text.substr(end).starts_with('.') ? 1 : 0);
      const bool is_another_name = next < text.size() && is_in_name(text[next]);
      // A home such as /root is also the end of many other paths.
      const bool is_another_path = home.rfind('/') == 0 && at > 0 && is_alphanumeric(text[at - 1]);
      if (!is_another_name && !is_another_path) spans.push_back({at, end});
    }
  }
  return spans;
}

SecretSpans disjoint(SecretSpans spans, std::string_view text) {
  std::ranges::sort(spans, [](const SecretSpan& x, const SecretSpan& y) {
    return std::tie(x.first, y.end, y.name) < std::tie(y.first, x.end, x.name);
  });
  SecretSpans kept;
  for (SecretSpan& span : spans) {
    constexpr size_t kLongestMask = 16;
    const size_t from = span.first - std::min(span.first, kLongestMask);
    const size_t mask = text.substr(from, span.first - from + kMaskStart.size()).rfind(kMaskStart);
    const size_t end = mask == kNowhere ? kNowhere : text.find('>', from + mask);
    if (end != kNowhere && end < from + mask + kLongestMask && span.end <= end + 1) continue;
    if (kept.empty() || span.first >= kept.back().end) {
      kept.push_back(std::move(span));
    } else if (span.end > kept.back().end) {
      kept.back().end = span.end;
      if (kept.back().name.empty()) kept.back().name = span.name;
    }
  }
  return kept;
}

}  // namespace opconform
