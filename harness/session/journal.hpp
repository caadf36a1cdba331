#pragma once

#include <filesystem>
#include <string_view>

#include "harness/run/child_process.hpp"

namespace opconform {

/// cases.jsonl, appended as the run goes. Holding it open also locks the folder against other runs.
class Journal {
 public:
  /// Creates the folder. Throws InputError.
  explicit Journal(const std::filesystem::path& folder);

  /// Throws std::system_error.
  void append(std::string_view lines);

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace opconform
