#pragma once

#include "harness/judge/ceiling.hpp"
#include "reports/error_map.hpp"
#include "reports/footprint.hpp"

namespace opconform {

/// What one case shows of one kind.
struct Failure {
  Kind kind = Kind::value;
  std::string message;
  /// Of the first call and result that are wrong.
  ErrorMap map;
  /// Of the discrepancies that no known or recorded entry matches.
  Footprint footprint;
  /// Where the elements of that call are wrong.
  std::optional<Place> first;
  int64_t elements = 0;
};

/// Each takes discrepancies of one kind in one call, of which there is at least one.
using Symptoms = std::vector<const Discrepancy*>;

std::string message_of(const Symptoms& symptoms, const DecodedCall& decoded);
ErrorMap map_of(const Symptoms& symptoms, const DecodedCall& decoded);
Footprint footprint_of(const Symptoms& symptoms, size_t call, const DecodedCall& decoded,
                       const ErrorMeter& meter);

}  // namespace opconform
