#pragma once

#include "harness/spec/catalogue.hpp"
#include "reports/model.hpp"
#include "text/json_node.hpp"

namespace opconform {

/// The globs that an entry gives under these keys, of which "op" is required. Throws InputError.
Patterns read_patterns(const JsonNode& entry, const std::vector<std::string>& keys,
                       const Catalogue& catalogue);

/// The entries of a file of this format, in version 1. Throws InputError.
std::vector<JsonNode> read_entries(const JsonNode& root, const std::string& format);

}  // namespace opconform
