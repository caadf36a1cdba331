#pragma once

#include "harness/spec/spec.hpp"

namespace opconform {

/// A spec's JSON, in which a missing key takes its family's default.
class SpecSource {
 public:
  /// The first of `family_tables` that has the spec's family is used.
  SpecSource(const std::filesystem::path& file, const std::vector<JsonNode>& family_tables);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] const JsonNode& root() const { return root_; }
  [[nodiscard]] std::string canonical() const {
    return root_.canonical() + (family_ ? family_->canonical() : "");
  }
  [[nodiscard]] std::optional<JsonNode> find(const std::string& key) const;
  [[nodiscard]] JsonNode at(const std::string& key) const;
  [[nodiscard]] std::vector<JsonNode> items_of(const std::string& key) const;
  /// The literal cases of the family and then the spec, under "cases" or "invalid".
  [[nodiscard]] std::vector<JsonNode> all_items_of(const std::string& key) const;

 private:
  std::filesystem::path file_;
  JsonNode root_;
  std::optional<JsonNode> family_;
};

/// Reads everything but `figures`, `literal_cases` and what read_steps() adds. Throws InputError.
Spec read_spec(const SpecSource& source);

/// Dtype names, and the groups "floats", "integers" and "all".
std::vector<DType> read_dtypes(const JsonNode& node);

}  // namespace opconform
