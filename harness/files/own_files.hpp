#pragma once

#include <filesystem>

namespace opconform {

inline constexpr const char* kReproducerOpening = "Found by opconform in ";

/// Throws InputError unless the path is free, or holds a file that some release of opconform wrote
/// under this name. Only the file's contents decide that. opconform makes no links, so a link is
/// always the user's.
void check_replaceable(const std::filesystem::path& file);

}  // namespace opconform
