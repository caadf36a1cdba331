#pragma once

#include <filesystem>

namespace opconform {

/// Throws InputError unless nothing is at this path, or a file that opconform wrote under such a
/// name, in any release. It is told by its own contents, whatever lies beside it. opconform makes
/// no links, so a link is the user's.
void check_replaceable(const std::filesystem::path& file);

}  // namespace opconform
