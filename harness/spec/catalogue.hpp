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
  [[nodiscard]] const Spec* find(std::string_view name) const;
  /// Throws InputError with a suggestion.
  [[nodiscard]] const Spec& at(std::string_view name) const;
  /// The built-in ops whose spec a user's replaced.
  [[nodiscard]] const std::vector<std::string>& replaced() const { return replaced_; }
  /// A digest of the specs' contents. It does not depend on their paths, comments or spacing.
  [[nodiscard]] const std::string& digest() const { return digest_; }

 private:
  std::vector<Spec> specs_;
  std::vector<std::string> replaced_;
  std::string digest_;
};

/// `path` itself if it is a file, or else the JSON files under it, without the schema and the
/// family defaults.
std::vector<std::filesystem::path> json_files_in(const std::filesystem::path& path);

}  // namespace opconform
