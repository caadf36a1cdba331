// The key=value options of `--device NAME:key=value,...`.
#pragma once

#include <opconform/plugin.h>

#include <charconv>
#include <cstdint>
#include <opconform/errors.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace opconform {

// Owns a copy of the options. Reading a key makes it known; a bad value throws Invalid.
class Options {
 public:
  Options(const oc_option* const* options, size_t count) {
    for (size_t i = 0; i < count; ++i) given_.emplace_back(options[i]->key, options[i]->value);
  }

  // The last value given for the key.
  std::optional<std::string> text(const std::string& key) {
    if (!contains(known_, key)) known_.push_back(key);
    std::optional<std::string> found;
    for (const auto& [name, value] : given_) {
      if (name == key) found = value;
    }
    return found;
  }

  // One of `choices`, of which the first is the default.
  std::string choice(const std::string& key, const std::vector<std::string>& choices) {
    std::string value = text(key).value_or(choices.at(0));
    if (!contains(choices, value)) refuse(key, value, "one of " + join(choices));
    return value;
  }

  // "on" or "off".
  bool flag(const std::string& key, bool fallback) {
    return choice(key, {fallback ? "on" : "off", fallback ? "off" : "on"}) == "on";
  }

  int64_t integer(const std::string& key, int64_t fallback, int64_t lowest, int64_t highest) {
    const std::optional<std::string> value = text(key);
    if (!value) return fallback;
    int64_t number = 0;
    const char* end = value->data() + value->size();
    const auto parsed = std::from_chars(value->data(), end, number);
    if (parsed.ec != std::errc() || parsed.ptr != end || number < lowest || number > highest) {
      refuse(key, *value,
             "an integer from " + std::to_string(lowest) + " to " + std::to_string(highest));
    }
    return number;
  }

  // Throws Invalid if an option was given but never read. This is done after set-up in any case.
  void reject_unknown() const {
    for (const auto& option : given_) {
      if (contains(known_, option.first)) continue;
      throw Invalid("unknown option \"" + option.first + "\"; this device takes " +
                    (known_.empty() ? "none" : join(known_)));
    }
  }

 private:
  static bool contains(const std::vector<std::string>& words, const std::string& wanted) {
    for (const std::string& word : words) {
      if (word == wanted) return true;
    }
    return false;
  }

  static std::string join(const std::vector<std::string>& words) {
    std::string list;
    for (const std::string& word : words) list += (list.empty() ? "" : ", ") + word;
    return list;
  }

  [[noreturn]] static void refuse(const std::string& key, const std::string& value,
                                  const std::string& expected) {
    throw Invalid("option " + key + "=" + value + ": expected " + expected);
  }

  std::vector<std::pair<std::string, std::string>> given_;
  std::vector<std::string> known_;
};

}  // namespace opconform
