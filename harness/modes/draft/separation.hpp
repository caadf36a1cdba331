#pragma once

#include "harness/judge/call_filter.hpp"

namespace opconform {

/// A call that ran in at least one round.
struct SeenCall {
  CallTraits traits;
  int64_t elements = 1;
  /// It failed in at least one round.
  bool failed = false;
};

/// How much a failure depends on the data, which changes with the seed.
enum class Dependence : uint8_t {
  /// The same calls fail on every seed, so any trait that tells them from the others may be used.
  none,
  /// Like `none`, but only shapes, layouts and attributes may be used, and no value patterns.
  structure_only,
  /// Only overwhelming evidence counts, since any call may fail on another seed.
  data
};

/// A filter that tells the failing calls from the others.
struct Separation {
  CallFilter filter;
  /// The filter allows only calls that failed.
  bool is_exact = false;
};

/// Finds a few conditions that every failing call meets, and that shut out as many other calls as
/// the evidence justifies.
Separation separate(const std::vector<SeenCall>& calls, Dependence dependence);

}  // namespace opconform
