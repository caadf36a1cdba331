#pragma once

#include "harness/modes/explain/prober.hpp"

namespace opconform {

struct Shrunk {
  /// As small as it gets while its values follow their patterns, so its extents can be varied.
  Case patterned;
  /// The smallest of all. If it is tiny, its data is spelt out.
  Case smallest;
};

/// Drops calls, layouts, operands and attributes, shortens extents, then cuts and rounds the
/// data, for as long as the case still fails and time is left.
Shrunk shrink(const Case& failing, Prober& prober);

}  // namespace opconform
