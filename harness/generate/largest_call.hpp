#pragma once

#include "harness/generate/call_space.hpp"

namespace opconform {

/// An extent that a call must have. In a run, that is the last.
struct GivenExtent {
  /// Empty for none.
  std::string symbol;
  int64_t extent = 0;
  /// The extents that the form fixes are then the usual ones, and are not drawn.
  bool beside_usual_extents = false;
};

/// A call whose free extents are all as large as `most_cost` allows. Its optional inputs, fixed
/// extents and residues are drawn from the key, and without a given extent its attributes too.
std::optional<CallCase> largest_call(const CallSpace& space, int64_t most_cost, RandomKey key,
                                     const GivenExtent& given);

/// The call with the first of these extents for each symbol, and the least choice of all else.
std::optional<CallCase> call_with_extents(const CallSpace& space,
                                          const std::map<std::string, Shape>& extents);

}  // namespace opconform
