#include "harness/judge/known_matcher.hpp"

namespace opconform {

KnownMatcher::KnownMatcher(const std::vector<const KnownFailure*>& entries, const Case& test,
                           size_t call, const DecodedCall& decoded, const ErrorMeter& meter)
    : decoded_(decoded), meter_(meter) {
  for (const KnownFailure* entry : entries) {
    if (entry->concerns_call(test, call, decoded.outcome.implementation))
      candidates_.emplace_back(entry, Region(entry->where(), test.subject, decoded.prepared));
  }
}

template <class Predicate>
const KnownFailure* KnownMatcher::first(const Discrepancy& discrepancy,
                                        const Predicate& holds) const {
  for (const auto& [entry, region] : candidates_) {
    if (entry->has_kind(discrepancy.kind) && region.contains(discrepancy) && holds(*entry) &&
        entry->allows_message(discrepancy, decoded_))
      return entry;
  }
  return nullptr;
}

const KnownFailure* KnownMatcher::cover(const Discrepancy& discrepancy) {
  const KnownFailure* found = first(discrepancy, [&](const KnownFailure& entry) {
    if (discrepancy.place && covered_elements_[&entry] == entry.max_elements()) return false;
    return !ErrorMeter::can_measure(discrepancy) ||
           meter_.error_at(*discrepancy.place) <=
               entry.ceiling().largest_error(meter_.units_at(*discrepancy.place));
  });
  if (found == nullptr) {
    const std::optional<Kind> kind = kind_if_written(discrepancy, decoded_);
    return kind ? cover({*kind, discrepancy.place}) : nullptr;
  }
  if (discrepancy.place) ++covered_elements_[found];
  return found;
}

const KnownFailure* KnownMatcher::without_ceiling(const Discrepancy& discrepancy) const {
  return first(discrepancy, [](const KnownFailure& entry) {
    return !entry.ceiling().is_stated() && entry.max_elements() == INT64_MAX;
  });
}

const KnownFailure* KnownMatcher::describing(const Discrepancy& discrepancy) const {
  return first(discrepancy, [](const KnownFailure&) { return true; });
}

bool KnownMatcher::leaves_values_verified(const KnownFailure& entry,
                                          const Discrepancy& discrepancy) const {
  if (entry.ceiling().accepts_anything()) return false;
  switch (discrepancy.kind) {
    case Kind::out_of_bounds:
    case Kind::input_modified:
    case Kind::nondeterministic:
      return decoded_.outcome.status == CallStatus::ok;
    case Kind::special_value: {
      // A mishandled NaN, infinity or zero takes nothing from the other values.
      const Result& want = decoded_.prepared.answer.results[discrepancy.place->result];
      const double right = as_stored(want.number(discrepancy.place->position), want.dtype);
      return !std::isfinite(right) || meter_.error_at(*discrepancy.place) < kInfinity;
    }
    case Kind::value: {
      const ErrorUnits largest = meter_.units_at(meter_.largest_in(discrepancy.place->result));
      return entry.ceiling().largest_error(largest) < largest.scale;
    }
    default:
      return false;
  }
}

}  // namespace opconform
