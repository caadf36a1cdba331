#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace opconform {

/// Names and contents.
using Files = std::vector<std::pair<std::string, std::string>>;

/// Where a file is written before it takes its place.
std::filesystem::path draft_of(const std::filesystem::path& file);

/// Each earlier file is replaced in one step, and only once all the new ones are written.
/// Throws std::system_error.
void replace_files(const std::filesystem::path& folder, const Files& files);

}  // namespace opconform
