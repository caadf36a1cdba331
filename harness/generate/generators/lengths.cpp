#include <algorithm>

#include "harness/generate/generators.hpp"
#include "harness/generate/length_cases.hpp"
#include "harness/generate/stacks.hpp"

namespace opconform {
namespace {

constexpr int64_t kEveryLengthInDeepTo = 1100;
/// Past every size threshold that the suite looks for.
constexpr int64_t kLongest = 131'073;

/// The lengths from 128 on: each 2^k and its neighbours; 3, 5 and 7 times 2^k; and two more per
/// octave.
Shape long_lengths(RandomKey key) {
  Shape lengths;
  for (int64_t octave = 128; octave < kLongest - 1; octave *= 2) {
    const int64_t even = key.with(octave).between(octave / 2 + 2, octave - 2) * 2;
    const int64_t odd = key.with(octave + 1).between(octave / 2 + 2, octave - 2) * 2 + 1;
    lengths.insert(lengths.end(), {even, odd, octave * 5 / 4, octave * 3 / 2, octave * 7 / 4,
                                   2 * octave - 1, 2 * octave, 2 * octave + 1});
  }
  return lengths;
}

/// An op that only moves data gets long lengths in one dtype per element width. Other ops get them
/// in every dtype.
bool gets_long_lengths(const Subject& subject) {
  if (!subject.spec->op->moves_data) return true;
  std::optional<DType> chosen;
  for (const DType dtype : subject.spec->dtypes) {
    const bool fits = bytes_of(dtype) == bytes_of(subject.dtype) &&
                      subject.spec->has_cell(dtype, subject.direction);
    // The dtypes that most devices have.
    const bool is_common = dtype == DType::int8 || dtype == DType::float16 ||
                           dtype == DType::float32 || dtype == DType::int64;
    if (fits && (!chosen || is_common)) chosen = dtype;
  }
  return chosen == subject.dtype;
}

/// Whether this is the lead cell, which gets the costliest lengths of its op: float32, or else
/// int32, or else the last that is not complex, or else the first.
bool is_lead(const Subject& subject) {
  for (const DType dtype : {DType::float32, DType::int32}) {
    if (std::ranges::count(subject.spec->dtypes, dtype) != 0) return subject.dtype == dtype;
  }
  const std::vector<DType>& dtypes = subject.spec->dtypes;
  const auto last = std::find_if_not(dtypes.rbegin(), dtypes.rend(), is_complex);
  return subject.dtype == (last == dtypes.rend() ? dtypes.front() : *last);
}

/// Growing axes make calls of low rank, but kernels treat the axes between the first and the last
/// differently. This makes those long too.
void add_long_inner_axes(Generation& generation) {
  constexpr int64_t kLength = 1031;
  const int64_t others = generation.spec().op->elementwise ? 1 : 2;
  for (const Instance& deep : generation.one_per_form(generation.is_one_run() ? 4 : 3)) {
    for (const Instance::Slot& slot : deep.slots()) {
      if (!is_run(slot.symbol) || slot.index == 0) continue;
      for (const CallCase& call : deep.with_all(others).with(slot, kLength)->calls(1, "lengths")) {
        if (cost_of(generation.spec(), call) < 64 * kLength) generation.add(call);
      }
    }
  }
}

/// Shares the lengths out, since there are too many to try each on every axis. Each goes to an axis
/// that is a row and to one other axis, and the long ones only in some cells. Every primary axis
/// also gets the longest length.
class LengthPlan {
 public:
  LengthPlan(const std::vector<GrowingAxis>& axes, Generation& generation)
      : axes_(axes),
        generation_(generation),
        key_(generation.key("lengths")),
        gets_long_lengths_(gets_long_lengths(generation.subject)),
        leads_(is_lead(generation.subject)) {
    for (const GrowingAxis& axis : axes) {
      if (axis.is_row() && axis.is_primary()) rows_.push_back(cases_.size());
      cases_.emplace_back(axis, generation, key_.with(cases_.size()));
    }
    if (rows_.empty()) rows_.push_back(0);
  }

  void add_smoke() {
    for (const int64_t length : {17, 33, 64, 65, 127}) row_for(length).add_one(length);
  }

  void add_standard() {
    for (int64_t length = 2; length <= kEveryLengthTo; ++length) {
      if (gets_long_lengths_ || length % 16 <= 1) add_twice(length);
    }
    for (size_t i = 0; i < axes_.size(); ++i) add_own_lengths(axes_[i], cases_[i]);
    if (!gets_long_lengths_) return;
    for (const int64_t length : long_lengths(key_)) {
      // The longer it is, the fewer cells get it; the lead cell gets several times its share.
      const int64_t share = (length / (leads_ ? 4096 : 512) + 1) * (length > 2 * kLong ? 2 : 1);
      if (length <= kLong && (leads_ || length % 128 == 0)) row_for(length).add_one(length);
      if (key_.with("share").with(length).below(share) == 0) any_for(length).add_one(length);
    }
    add_long_inner_axes(generation_);
  }

  void add_deep() {
    for (int64_t length = 2; length <= kEveryLengthInDeepTo; ++length) add_twice(length);
    for (const int64_t length : long_lengths(key_)) {
      row_for(length).add_one(length);
      for (size_t i = 0; i < axes_.size() && leads_; ++i) {
        if (axes_[i].is_primary()) cases_[i].add_one(length);
      }
    }
    for (LengthCases& cases : cases_) {
      cases.add_longest(kLongest);
      if (leads_) cases.add_longest(kLongest, true);
    }
    generate_stacks(generation_);
  }

 private:
  LengthCases& row_for(int64_t length) { return cases_[key_.with("row").with(length).pick(rows_)]; }
  LengthCases& any_for(int64_t length) { return cases_[key_.with(length).below(cases_.size())]; }

  void add_twice(int64_t length) {
    row_for(length).add_one(length);
    any_for(length).add_one(length);
  }

  /// Adds the lengths that an axis always gets, beside those that are shared out.
  void add_own_lengths(const GrowingAxis& axis, LengthCases& cases) const {
    for (const int64_t length : {64, 65}) cases.add_one(length);
    if (leads_ || axis.is_primary()) cases.add_with_all_values(259);
    if (!gets_long_lengths_) return;
    if (!axis.is_primary()) return cases.add_longest(leads_ ? kLongest / 4 + 1 : 1025);
    if (axis.is_folded()) cases.add_with_all_values(kLong);
    if (!axis.is_folded() && !generation_.spec().op->elementwise) cases.add_thick();
    if (axis.is_broadcast() && !axis.is_row() && (leads_ || generation_.is_backward()))
      cases.add_longest(kBroadcastLength);
    cases.add_longest(kLongest);
  }

  const std::vector<GrowingAxis>& axes_;
  Generation& generation_;
  RandomKey key_;
  bool gets_long_lengths_;
  bool leads_;
  std::vector<LengthCases> cases_;
  std::vector<size_t> rows_;
};

}  // namespace

void generate_lengths(Generation& generation) {
  const std::vector<GrowingAxis> axes = GrowingAxis::all_of(generation);
  if (axes.empty()) return;
  LengthPlan plan(axes, generation);
  generation.tier == Tier::smoke ? plan.add_smoke() : plan.add_standard();
  if (generation.tier == Tier::deep) plan.add_deep();
}

}  // namespace opconform
