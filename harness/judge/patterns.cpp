#include "harness/judge/patterns.hpp"

#include <algorithm>

#include "harness/secrets/secrets.hpp"
#include "harness/spec/dtype_names.hpp"
#include "harness/spec/names.hpp"
#include "text/glob.hpp"

namespace opconform {
namespace {

/// Where the possible names are known, a pattern that fits none of them is a slip.
std::string read_pattern(const std::string& key, const JsonNode& node, const Catalogue& catalogue) {
  std::string pattern = node.text();
  if (key == "device") return masked_pattern(pattern);
  std::vector<std::string> names;
  if (key == "op") names = catalogue.testable_names();
  if (key == "direction") names = {"forward", "backward"};
  if (key == "mode") names = {"eager", "graph"};
  if (key == "dtype") names = dtype_names();
  if (names.empty() || std::ranges::any_of(names, [&](const std::string& name) {
        return matches_glob(pattern, name);
      }))
    return pattern;
  if (key == "dtype") return std::string(name_of(read_dtype(node)));
  node.fail(unknown_name(key, pattern, names));
}

}  // namespace

Patterns read_patterns(const JsonNode& entry, const std::vector<std::string>& keys,
                       const Catalogue& catalogue) {
  Patterns patterns;
  for (const std::string& key : keys) {
    if (key != "op" && !entry.find(key)) continue;
    for (const JsonNode& pattern : entry.at(key).one_or_more())
      patterns[key].push_back(read_pattern(key, pattern, catalogue));
  }
  return patterns;
}

std::vector<JsonNode> read_entries(const JsonNode& root, const std::string& format) {
  static_cast<void>(root.at("format").choice("format", {format}));
  root.allow_version(1);
  root.allow_keys({"$schema", "format", "version", "entries"});
  return root.at("entries").items();
}

}  // namespace opconform
