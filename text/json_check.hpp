#pragma once

#include <string>

namespace opconform {

/// Reads through JSON without keeping it, so that nothing is built from a file that is then
/// refused. Throws InputError for bad syntax, a duplicate key, and more structure than a file with
/// this size limit may have.
void check_json(const std::string& text, const std::string& source, size_t most_mebibytes);

/// A key as part of a JSON pointer.
std::string pointer_step(const std::string& key);

}  // namespace opconform
