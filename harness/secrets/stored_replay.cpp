#include "harness/secrets/stored_replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "harness/secrets/secrets.hpp"
#include "text/shell_word.hpp"
#include "text/strings.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

struct Word {
  std::string_view written;
  /// Empty if it takes a part from a variable.
  std::optional<std::string> value;
};

/// Removes the text up to `closing`, and that too.
std::string_view take_until(char closing, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(closing));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

/// What shell_word put between double quotes.
std::optional<std::string> spelt_out_value(std::string_view text) {
  if (take_until('\'', text) != "$(printf ") return std::nullopt;
  const std::string_view format = take_until('\'', text);
  std::string value;
  for (size_t at = 0; at < format.size(); ++at) {
    auto byte = static_cast<unsigned char>(format[at]);
    if (byte == '\\' && at + 3 < format.size()) {
      std::from_chars(format.data() + at + 1, format.data() + at + 4, byte, 8);
      at += 3;
    }
    value += static_cast<char>(byte);
  }
  return value.append(std::ranges::count(text, '$'), '\n');
}

/// Undoes shell_word.
Word take_word(std::string_view& command) {
  const std::string_view start = command;
  std::string value;
  bool is_literal = true;
  while (!command.empty() && command.front() != ' ') {
    const char c = command.front();
    command.remove_prefix(1);
    if (c == '\'') {
      value += take_until(c, command);
    } else if (c == '"') {
      const auto spelt = spelt_out_value(take_until(c, command));
      is_literal &= spelt.has_value();
      value += spelt.value_or("");
    } else if (c == '\\' && !command.empty()) {
      value += command.front();
      command.remove_prefix(1);
    } else {
      value += c;
    }
  }
  return {start.substr(0, start.size() - command.size()),
          is_literal ? std::optional(value) : std::nullopt};
}

std::vector<Word> words_of(std::string_view command) {
  std::vector<Word> words;
  while (!command.empty()) {
    words.push_back(take_word(command));
    take_until(' ', command);
  }
  return words;
}

std::string variable_for(const SecretSpan& span) {
  if (span.name.empty()) return R"("$HOME")";
  std::string name = upper(span.name);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return fmt::format(R"("${{OPCONFORM_{}?}}")", name);
}

/// `option` is the word before.
SecretSpans secrets_of(std::string_view option, const std::string& value) {
  if (option == "--launcher") return {{0, value.size(), "launcher"}};
  if (option == "explain" || option == "--mode" || option == "--seed") return {};
  SecretSpans spans = secrets_in(value);
  if (option == "--device") std::ranges::move(secrets_in_device(value), std::back_inserter(spans));
  return disjoint(std::move(spans), value);
}

std::string with_variables(std::string_view value, const SecretSpans& spans) {
  std::string word;
  size_t done = 0;
  for (const SecretSpan& span : spans) {
    if (span.first > done) word += shell_word(value.substr(done, span.first - done));
    word += variable_for(span);
    done = span.end;
  }
  return done < value.size() ? word + shell_word(value.substr(done)) : word;
}

}  // namespace

std::string stored_replay(std::string_view command) {
  std::vector<std::string> words;
  std::string_view option;
  for (const auto& [written, value] : words_of(command)) {
    const SecretSpans spans = value ? secrets_of(option, *value) : SecretSpans{};
    words.push_back(value && !spans.empty() ? with_variables(*value, spans) : std::string(written));
    option = written;
  }
  return fmt::format("{}", fmt::join(words, " "));
}

void note_secrets_of_replay(std::string_view command) {
  std::string_view option;
  for (const auto& [written, value] : words_of(command)) {
    if (value && option == "--device") note_secrets_of_device(*value);
    if (value && option == "--launcher") note_secret_command("launcher", *value);
    option = written;
  }
}

}  // namespace opconform
