#pragma once

#include "harness/modes/explain/prober.hpp"

namespace opconform {

/// Drops outputs, steps and traits, and shortens extents, for as long as the graph still fails and
/// time is left.
Case shrink_graph(const Case& failing, Prober& prober);

}  // namespace opconform
