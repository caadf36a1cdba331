#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace opconform {

/// Throws InputError, also for a file or stream that is longer than the limit.
std::string read_file(const std::filesystem::path& path, size_t most_mebibytes);

/// Names and contents.
using Files = std::vector<std::pair<std::string, std::string>>;

/// Where a file is written before it takes its place.
std::filesystem::path draft_of(const std::filesystem::path& file);

/// Each earlier file is replaced in one step, and only once all the new ones are written.
/// Throws std::system_error.
void replace_files(const std::filesystem::path& folder, const Files& files);

}  // namespace opconform
