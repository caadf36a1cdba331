#include "harness/secrets/secrets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "text/digest.hpp"
#include "text/glob.hpp"
#include "text/plain_text.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

constexpr size_t kShortestWord = 4;
constexpr size_t kShortestUnmistakable = 6;
constexpr size_t kShortestUnusualNumber = 10;
/// A plugin's text may have been cut at this length, or a greater one.
constexpr size_t kShortestCutText = 256;
/// Enough to tell devices apart, and far too few to work a token out from.
constexpr size_t kDigitsOfDigest = 6;

/// The contexts in which text that equals a secret is hidden, from the narrowest to the widest.
enum class Reach : uint8_t { after_its_name, word_of_a_plugin, any_word, anywhere };

/// The noted secrets, by spelling and name.
std::map<std::pair<std::string, std::string>, Reach>& noted() {
  static std::map<std::pair<std::string, std::string>, Reach> secrets;
  return secrets;
}

Reach reach_of(std::string_view value) {
  static const std::set<std::string_view> kSwitches{"true",  "false", "none", "True",
                                                    "False", "None",  "null", "auto"};
  if (value.size() < kShortestWord || kSwitches.contains(value)) return Reach::after_its_name;
  if (value.find_first_not_of("0123456789.-") == kNowhere)
    return value.size() < kShortestUnusualNumber ? Reach::word_of_a_plugin : Reach::any_word;
  return value.size() < kShortestUnmistakable ? Reach::any_word : Reach::anywhere;
}

/// As Python's repr would put it between these quotes.
std::string with_backslashes(std::string_view value, char quote) {
  std::string text;
  for (const char c : value) {
    if (c == '\\' || c == quote) text += '\\';
    text += c == '\n' ? "\\n" : c == '\t' ? "\\t" : std::string(1, c);
  }
  return text;
}

std::string as_ascii_json(std::string_view value) {
  const std::string quoted = nlohmann::json(valid_utf8(value)).dump(-1, ' ', /*ensure_ascii=*/true);
  return quoted.substr(1, quoted.size() - 2);
}

std::string percent_encoded(std::string_view value, std::string_view kept) {
  std::string text;
  for (const char c : value) {
    text += is_alphanumeric(c) || kept.find(c) != kNowhere
                ? std::string(1, c)
                : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return text;
}

std::string percent_decoded(std::string_view value) {
  std::string text;
  for (size_t at = 0; at < value.size(); ++at) {
    auto byte = static_cast<unsigned char>(value[at]);
    if (byte == '%' && at + 2 < value.size()) {
      const char* digits = value.data() + at + 1;
      at += std::from_chars(digits, digits + 2, byte, 16).ptr - digits;
    }
    text += static_cast<char>(byte);
  }
  return text;
}

/// A plugin may echo a value in any of these spellings.
void note(std::string_view name, std::string_view value, Reach reach) {
  if (value.empty()) return;
  for (const std::string& spelling :
       {std::string(value), valid_utf8(value), single_line(value), with_backslashes(value, '"'),
        with_backslashes(value, '\''), as_ascii_json(value), percent_encoded(value, "-._~"),
        percent_encoded(value, "-._~/"), percent_decoded(value)})
    noted().emplace(std::pair(spelling, name), reach);
}

void note(std::string_view text, const SecretSpans& spans) {
  for (const SecretSpan& span : spans) {
    const std::string_view value = span.of(text);
    note(span.name, value, reach_of(value));
    // A client takes user:password apart.
    const std::string password = span.name == "credentials" ? split_once(value, ':').second : "";
    note("password", password, reach_of(password));
  }
}

/// Not part of a longer word or number.
bool stands_alone(std::string_view text, size_t first, size_t end) {
  const auto is_digit = [&](size_t at) {
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
  };
  const bool is_joined_before =
      first > 0 && (is_alphanumeric(text[first - 1]) ||
                    (text[first - 1] == '.' && is_digit(first - 2) && is_digit(first)));
  const bool is_joined_after =
      end < text.size() &&
      (is_alphanumeric(text[end]) || (text[end] == '.' && is_digit(end - 1) && is_digit(end + 1)));
  return !is_joined_before && !is_joined_after;
}

/// As in key=1, 'key': '1' and key 1.
bool follows_name(std::string_view before, std::string_view name) {
  const size_t end = before.find_last_not_of(" =:'\"\\") + 1;
  return end < before.size() && before.substr(0, end).ends_with(name) &&
         stands_alone(before, end - name.size(), end);
}

SecretSpans spans_in(std::string_view text, Reach least) {
  SecretSpans spans = secrets_in_urls(text);
  std::ranges::move(home_directories_in(text), std::back_inserter(spans));
  for (const auto& [secret, reach] : noted()) {
    const auto& [value, name] = secret;
    for (size_t at = 0; (at = text.find(value, at)) != kNowhere; ++at) {
      const size_t end = at + value.size();
      if (reach == Reach::anywhere || (stands_alone(text, at, end) &&
                                       (reach >= least || follows_name(text.substr(0, at), name))))
        spans.push_back({at, end, name});
    }
  }
  return spans;
}

void add_cut_secrets(std::string_view text, SecretSpans& spans) {
  for (const auto& [secret, reach] : noted()) {
    const std::string_view value = secret.first;
    for (size_t size = kShortestWord; reach == Reach::anywhere && size < value.size(); ++size) {
      if (text.ends_with(value.substr(0, size)))
        spans.push_back({text.size() - size, text.size(), secret.second});
    }
  }
}

std::string masked(std::string_view text, SecretSpans spans, bool with_digests) {
  std::string result;
  size_t done = 0;
  for (const SecretSpan& span : disjoint(std::move(spans), text)) {
    result += text.substr(done, span.first - done);
    const std::string mark =
        with_digests ? "-" + digest(span.of(text)).substr(0, kDigitsOfDigest) : "";
    result += span.name.empty() ? "~" : fmt::format("{}{}>", kMaskStart, mark);
    done = span.end;
  }
  return result.append(text.substr(done));
}

}  // namespace

void note_secrets_of_device(std::string_view device) { note(device, secrets_in_device(device)); }

void note_secret_command(std::string_view name, std::string_view command) {
  // A command such as "reset" is also a word in our own messages.
  const bool is_word = std::ranges::all_of(command, is_alphanumeric);
  note(name, command,
       std::min(reach_of(command), is_word ? Reach::word_of_a_plugin : Reach::anywhere));
  note(command, secrets_in_command(command));
}

SecretSpans secrets_in(std::string_view text) { return spans_in(text, Reach::any_word); }

std::string redacted(std::string_view text) { return masked(text, secrets_in(text), false); }

std::string redacted_plugin_text(std::string_view text) {
  if (text.empty()) return "";
  SecretSpans spans = spans_in(text, Reach::word_of_a_plugin);
  if (text.size() >= kShortestCutText) add_cut_secrets(text, spans);
  return masked(text, std::move(spans), false);
}

std::string masked_name(std::string_view device) {
  const SecretSpans own = secrets_in_device(device);
  SecretSpans spans = home_directories_in(device);
  for (const SecretSpan& span : own) {
    spans.push_back(span);
    // Another option may repeat it.
    const std::string_view value = span.of(device);
    for (size_t at = device.find(':');
         reach_of(value) == Reach::anywhere && (at = device.find(value, at)) != kNowhere; ++at)
      spans.push_back({at, at + value.size(), span.name});
  }
  return masked(device, std::move(spans), true);
}

std::string masked_pattern(std::string_view pattern) {
  std::string result;
  for (size_t first = 0, end = 0; first < pattern.size(); first = end + 1) {
    // Up to the next wildcard, or the next sign of a group that has been opened.
    const bool is_in_group = result.ends_with('(') || result.ends_with('|');
    const std::string_view signs = is_in_group ? "*?[(|)" : "*?[(";
    std::string literal;
    for (end = first; end < pattern.size() && signs.find(pattern[end]) == kNowhere; ++end) {
      if (pattern[end] == '\\' && end + 1 < pattern.size()) ++end;
      literal += pattern[end];
    }
    const std::string name = masked_name(literal);
    result += name == literal ? std::string(pattern.substr(first, end - first)) : glob_for(name);
    result += pattern.substr(end, 1);
  }
  return result;
}

}  // namespace opconform
