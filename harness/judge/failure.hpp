#pragma once

#include "harness/judge/ceiling.hpp"
#include "reports/error_map.hpp"
#include "reports/footprint.hpp"
#include "reports/triage.hpp"

namespace opconform {

/// A summary of one case's discrepancies of one kind.
struct Failure {
  Kind kind = Kind::value;
  std::string message;
  /// Shows where the wrong elements lie, in the first call and result that have any.
  ErrorMap map;
  /// Describes the discrepancies that no known or recorded entry matches, for drafting an entry.
  Footprint footprint;
  /// The first wrong call, its first wrong element, and how many that call has.
  size_t call = 0;
  std::optional<Place> first;
  int64_t elements = 0;
  /// Set with the footprint, for a failure that is not known.
  WorstCase worst;
};

/// The discrepancies of one kind in one call. There is at least one.
using DiscrepancyGroup = std::vector<const Discrepancy*>;

std::string message_of(const DiscrepancyGroup& group, const DecodedCall& decoded);
ErrorMap map_of(const DiscrepancyGroup& group, const DecodedCall& decoded);
Footprint footprint_of(const DiscrepancyGroup& group, size_t call, const DecodedCall& decoded,
                       const ErrorMeter& meter);

}  // namespace opconform
