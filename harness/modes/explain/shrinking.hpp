#pragma once

#include "harness/modes/explain/prober.hpp"

namespace opconform {

/// Smaller versions of a failing case that still fail.
struct Shrunk {
  /// The smallest case whose values still come from patterns, so that its extents can be varied.
  Case patterned;
  /// The smallest of all. If it is tiny, its data is spelt out.
  Case smallest;
};

/// Drops calls, layouts, operands and attributes, shortens extents, then cuts and rounds the
/// data, for as long as the case still fails and time is left.
Shrunk shrink(const Case& failing, Prober& prober);

}  // namespace opconform
