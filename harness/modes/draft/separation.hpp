#pragma once

#include "harness/judge/call_filter.hpp"

namespace opconform {

/// A call that was observed, in any round.
struct SeenCall {
  CallTraits traits;
  int64_t elements = 1;
  /// In any round.
  bool failed = false;
};

/// How much a failure depends on the data, which changes with the seed.
enum class Dependence : uint8_t {
  /// The same calls fail on every seed, so whatever tells them from the others will do.
  none,
  /// The same, but their shapes, layouts and attributes alone are to tell them.
  structure_only,
  /// Only overwhelming evidence counts, since any call may fail on another seed.
  data
};

struct Separation {
  CallFilter filter;
  /// It allows no call that never failed.
  bool is_exact = false;
};

/// A few conditions that every failing call meets, and as few others as the evidence justifies.
Separation separate(const std::vector<SeenCall>& calls, Dependence dependence);

}  // namespace opconform
