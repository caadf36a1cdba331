#include <algorithm>

#include "harness/cases/climb.hpp"
#include "harness/cases/stacking.hpp"

namespace opconform {
namespace {

constexpr int64_t kEveryLengthInDeepTo = 1100;
/// Past every size threshold that the suite looks for.
constexpr int64_t kLongest = 131'073;

/// Above every length: each 2^k and its neighbours; 3, 5 and 7 times 2^k; and two more per octave.
Shape rungs(RandomKey key) {
  Shape lengths;
  for (int64_t octave = 128; octave < kLongest - 1; octave *= 2) {
    const int64_t even = key.with(octave).between(octave / 2 + 2, octave - 2) * 2;
    const int64_t odd = key.with(octave + 1).between(octave / 2 + 2, octave - 2) * 2 + 1;
    lengths.insert(lengths.end(), {even, odd, octave * 5 / 4, octave * 3 / 2, octave * 7 / 4,
                                   2 * octave - 1, 2 * octave, 2 * octave + 1});
  }
  return lengths;
}

/// A cell that stands for others: of an op that only moves data, one per element width.
bool climbs_high(const Subject& subject) {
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

/// The cell that gets the costliest lengths of its op: float32, or else int32, or else the last.
bool is_lead(const Subject& subject) {
  for (const DType dtype : {DType::float32, DType::int32}) {
    if (std::ranges::count(subject.spec->dtypes, dtype) != 0) return subject.dtype == dtype;
  }
  return subject.dtype == subject.spec->dtypes.back();
}

/// Ladders have a low rank. Kernels treat the axes between the first and the last in other ways.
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

/// Lengths are too many for every ladder. Each is given to a row and to one other ladder, and the
/// long ones to a share of the cells. Every primary ladder reaches the top.
class Schedule {
 public:
  Schedule(const std::vector<Ladder>& ladders, Generation& generation)
      : ladders_(ladders),
        generation_(generation),
        key_(generation.key("lengths")),
        is_high_(climbs_high(generation.subject)),
        leads_(is_lead(generation.subject)) {
    for (const Ladder& ladder : ladders) {
      if (ladder.is_row() && ladder.is_primary()) rows_.push_back(climbs_.size());
      climbs_.emplace_back(ladder, generation, key_.with(climbs_.size()));
    }
    if (rows_.empty()) rows_.push_back(0);
  }

  void add_smoke() {
    for (const int64_t length : {17, 33, 64, 65, 127}) row_for(length).add_rotated(length);
  }

  void add_standard() {
    for (int64_t length = 2; length <= kEveryLengthTo; ++length) {
      if (is_high_ || length % 16 <= 1) add_twice(length);
    }
    for (size_t i = 0; i < ladders_.size(); ++i) add_own_lengths(ladders_[i], climbs_[i]);
    if (!is_high_) return;
    for (const int64_t length : rungs(key_)) {
      // The longer it is, the fewer cells get it; the lead cell gets several times its share.
      const int64_t share = (length / (leads_ ? 4096 : 512) + 1) * (length > 2 * kLong ? 2 : 1);
      if (length <= kLong && (leads_ || length % 128 == 0)) row_for(length).add_rotated(length);
      if (key_.with("share").with(length).below(share) == 0) any_for(length).add_rotated(length);
    }
    add_long_inner_axes(generation_);
  }

  void add_deep() {
    for (int64_t length = 2; length <= kEveryLengthInDeepTo; ++length) add_twice(length);
    for (const int64_t length : rungs(key_)) {
      row_for(length).add_rotated(length);
      for (size_t i = 0; i < ladders_.size() && leads_; ++i) {
        if (ladders_[i].is_primary()) climbs_[i].add_rotated(length);
      }
    }
    for (Climb& climb : climbs_) {
      climb.add_longest(kLongest);
      if (leads_) climb.add_longest(kLongest, true);
    }
    generate_stacks(generation_);
  }

 private:
  Climb& row_for(int64_t length) { return climbs_[key_.with("row").with(length).pick(rows_)]; }
  Climb& any_for(int64_t length) { return climbs_[key_.with(length).below(climbs_.size())]; }

  void add_twice(int64_t length) {
    row_for(length).add_rotated(length);
    any_for(length).add_rotated(length);
  }

  /// Those that a ladder gets whatever the others do.
  void add_own_lengths(const Ladder& ladder, Climb& climb) const {
    for (const int64_t length : {64, 65}) climb.add_rotated(length);
    if (leads_ || ladder.is_primary()) climb.add_with_all_values(259);
    if (!is_high_) return;
    if (!ladder.is_primary()) return climb.add_longest(leads_ ? kLongest / 4 + 1 : 1025);
    if (ladder.is_folded()) climb.add_with_all_values(kLong);
    if (!ladder.is_folded() && !generation_.spec().op->elementwise) climb.add_thick();
    if (ladder.is_broadcast() && !ladder.is_row() && (leads_ || generation_.is_backward()))
      climb.add_longest(kBroadcastLength);
    climb.add_longest(kLongest);
  }

  const std::vector<Ladder>& ladders_;
  Generation& generation_;
  RandomKey key_;
  bool is_high_;
  bool leads_;
  std::vector<Climb> climbs_;
  std::vector<size_t> rows_;
};

}  // namespace

void generate_lengths(Generation& generation) {
  const std::vector<Ladder> ladders = Ladder::all_of(generation);
  if (ladders.empty()) return;
  Schedule schedule(ladders, generation);
  generation.tier == Tier::smoke ? schedule.add_smoke() : schedule.add_standard();
  if (generation.tier == Tier::deep) schedule.add_deep();
}

}  // namespace opconform
