#pragma once

#include "text/json_node.hpp"

namespace opconform {

/// A spec's JSON, in which a missing key takes its family's default. In an extension, it may also
/// come from the base.
class SpecSource {
 public:
  /// The first of `family_tables` that has the spec's family is used.
  SpecSource(const std::filesystem::path& file, const std::vector<JsonNode>& family_tables);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// What comes before the last dot of the name. Empty unless this is an extension.
  [[nodiscard]] std::string base_name() const;
  void inherit_from(const SpecSource& base) { base_ = std::make_shared<SpecSource>(base); }

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] const JsonNode& root() const { return root_; }
  [[nodiscard]] std::string canonical() const {
    return root_.canonical() + (family_ ? family_->canonical() : "");
  }
  /// This spec, unless it is an extension that keeps the definition of a base.
  [[nodiscard]] const SpecSource& defining_spec() const;

  [[nodiscard]] std::optional<JsonNode> find(const std::string& key) const;
  [[nodiscard]] JsonNode at(const std::string& key) const;
  [[nodiscard]] std::vector<JsonNode> items_of(const std::string& key) const;
  /// The literal cases of the family and then the spec, under "cases" or "invalid".
  [[nodiscard]] std::vector<JsonNode> all_items_of(const std::string& key) const;
  /// The "inputs" or "attributes". One of an extension takes the place of its namesake in the base,
  /// or else follows those of the base.
  [[nodiscard]] std::vector<JsonNode> named_items_of(const std::string& key) const;

 private:
  [[nodiscard]] std::optional<JsonNode> find_own(const std::string& key) const;

  std::filesystem::path file_;
  JsonNode root_;
  std::string name_;
  std::optional<JsonNode> family_;
  std::shared_ptr<const SpecSource> base_;
};

}  // namespace opconform
