#pragma once

#include "harness/spec/spec.hpp"

namespace opconform {

/// The specs of one run: the built-in ones, and a user's on top.
class Catalogue {
 public:
  /// Each of `extra` is a spec file or a folder of them. Throws InputError, with a line for each
  /// bad spec.
  Catalogue(const std::filesystem::path& builtin, const std::vector<std::filesystem::path>& extra);

  /// Sorted by name.
  [[nodiscard]] const std::vector<Spec>& specs() const { return specs_; }
  /// Stands for all graphs in cells, claims and selections, and is not among specs(). Null if a
  /// user's op has its name.
  [[nodiscard]] const Spec* graphs() const { return graphs_.get(); }
  /// All that a cell can be of: specs(), and then graphs().
  [[nodiscard]] std::vector<const Spec*> testable() const;
  [[nodiscard]] std::vector<std::string> testable_names() const;
  [[nodiscard]] const Spec* find(std::string_view name) const;
  /// Throws InputError with a suggestion.
  [[nodiscard]] const Spec& at(std::string_view name) const;
  /// The built-in ops whose spec a user's replaced.
  [[nodiscard]] const std::vector<std::string>& replaced() const { return replaced_; }
  /// A digest of the specs' contents. It does not depend on their paths, comments or spacing.
  [[nodiscard]] const std::string& digest() const { return digest_; }

 private:
  std::vector<Spec> specs_;
  std::unique_ptr<Spec> graphs_;
  std::vector<std::string> replaced_;
  std::string digest_;
};

/// `path` itself if it is a file, or else the JSON files under it, without the schema and the
/// family defaults.
std::vector<std::filesystem::path> json_files_in(const std::filesystem::path& path);

}  // namespace opconform
