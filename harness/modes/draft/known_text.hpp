#pragma once

#include <filesystem>

#include "reports/json_text.hpp"
#include "text/json_node.hpp"

namespace opconform {

/// The text of a known-failures file. Changes leave its comments and spacing as they are.
class KnownText {
 public:
  /// An absent or empty file counts as a new one. Throws InputError if it holds something else.
  explicit KnownText(const std::filesystem::path& file);

  /// The entries as they were read, without any changes.
  [[nodiscard]] const std::vector<JsonNode>& entries() const { return entries_; }

  /// Adds these members to one of those entries.
  void extend(size_t entry, const Json& members) { extensions_[entry] = members; }
  /// Adds an entry before the others.
  void add(const Json& entry) { additions_.push_back(entry); }

  [[nodiscard]] std::string text() const;

 private:
  std::string text_;
  std::vector<JsonNode> entries_;
  std::map<size_t, Json> extensions_;
  std::vector<Json> additions_;
};

}  // namespace opconform
