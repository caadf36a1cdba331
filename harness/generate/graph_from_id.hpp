#pragma once

#include "harness/case/case.hpp"
#include "harness/spec/catalogue.hpp"

namespace opconform {

/// Rebuilds a graph from the segments of its id that follow the subject. Throws InputError or
/// InvalidCall.
Case parse_graph(const Catalogue& catalogue, const Subject& subject,
                 std::span<const std::string> segments);

}  // namespace opconform
