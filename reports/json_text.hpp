#pragma once

#include <nlohmann/json.hpp>

#include "reports/conclusion.hpp"

namespace opconform {

/// The layout that all JSON reports share: a line per member, and in long arrays a line per item.
/// That keeps a file small, and lets diff and grep work on it.

using Json = nlohmann::ordered_json;

std::string one_line(const Json& json);

template <class Items, class JsonOf>
std::string json_lines(const Items& items, const JsonOf& json_of) {
  std::string text;
  for (const auto& item : items)
    text += (text.empty() ? "\n    " : ",\n    ") + one_line(json_of(item));
  return "[" + text + (text.empty() ? "]" : "\n  ]");
}

/// Each member is a key and its value's text.
std::string json_document(std::string_view format,
                          const std::vector<std::pair<std::string, std::string>>& members);

/// The fields that name a cell, and then `more`.
Json json_of_key(const CellKey& key, const Json& more = Json::object());

Json json_of(const Counts& counts);
Json json_of(const std::optional<Shards>& shards);
Json json_of(const RunReport& run, const Conclusion& conclusion);

/// Three decimals, and finite, since JSON has no infinity.
double figure(double value);

}  // namespace opconform
