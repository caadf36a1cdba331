#include <algorithm>
#include <utility>

#include "harness/cases/inputs.hpp"
#include "harness/cases/ladder.hpp"
#include "harness/cases/stacking.hpp"
#include "reference/evaluate.hpp"

namespace opconform {
namespace {

constexpr int64_t kEveryLengthTo = 130;
constexpr int64_t kEveryLengthInDeepTo = 1100;
/// Past every size threshold that the suite looks for.
constexpr int64_t kLongest = 131'073;
/// Above this, a cell can afford only a few lengths.
constexpr int64_t kLong = 4097;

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

/// Gives `first` to the first data input that is long, and `others` to the other long ones.
CallCase with_long_values(const Spec& spec, CallCase call, int64_t length, Values first,
                          const Values& others) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    auto& input = call.inputs[i];
    if (input && spec.input_at(i).role == Role::data && is_long(input->shape, length))
      input->values = std::exchange(first, others);
  }
  return call;
}

/// Makes the cases of one ladder. The bound of a long sum is too loose to show a lost term, so
/// where the extent is folded, the values are chosen to make it tight.
class Climb {
 public:
  Climb(const Ladder& ladder, Generation& generation, RandomKey key)
      : ladder_(ladder), generation_(generation), spec_(generation.spec()), key_(key) {}

  /// One case, whose layout and values depend on the length.
  void add_rotated(int64_t length) {
    const std::optional<CallCase> call = ladder_.at(length);
    if (!call) return;
    const RandomKey key = key_.with(length);
    const CallCase laid_out =
        key.with("layout").below(4) == 0 ? with_some_layout(*call, key) : *call;
    if (length > kLong) return add_telling(laid_out, length);
    const int64_t turn = key.with("values").below(length > kEveryLengthTo ? 8 : 16);
    generation_.add(sums_over(*call, length) && turn < 7 ? with_sum_values(laid_out, length, turn)
                                                         : laid_out);
  }

  /// One case with each kind of values that shows a fault of long sums.
  void add_with_all_values(int64_t length) {
    const std::optional<CallCase> call = ladder_.at(length);
    if (!call) return;
    generation_.add(*call);
    for (int64_t turn = 0; turn < 7 && sums_over(*call, length); ++turn)
      generation_.add(with_sum_values(*call, length, turn));
    if (!ladder_.is_row() || spec_.op->elementwise) return;
    // Long rows take other paths, which have to cope with all values too.
    for (const char* pattern : {"wide", "hard", "sprinkled"})
      generation_.add(with_long_values(spec_, *call, length, {pattern}, {}));
    if (is_float(generation_.subject.dtype))
      generation_.add(with_long_values(spec_, *call, length, {"spot", {1, kNaN}}, {}));
  }

  /// Or if that costs too much, the longest that does not.
  void add_longest(int64_t top, bool thick = false) {
    for (int64_t length = top; length > kEveryLengthTo; length = length / 2 + 1) {
      if (const std::optional<CallCase> call = ladder_.at(length, thick))
        return add_telling(*call, length);
    }
  }

 private:
  [[nodiscard]] bool has_long_output(const CallCase& call, int64_t length) const {
    return is_long(spec_.op->infer(call.signature())[0].shape, length);
  }

  /// Backward sums over an extent that the upstream gradient has and a wanted input lacks.
  [[nodiscard]] bool sums_cotangent(const CallCase& call, int64_t length) const {
    return std::ranges::any_of(call.inputs,
                               [&](const auto& input) {
                                 return input && input->wanted && !is_long(input->shape, length);
                               }) &&
           has_long_output(call, length);
  }

  [[nodiscard]] bool sums_over(const CallCase& call, int64_t length) const {
    // Windows and groups fold an extent that the output still has.
    const bool may_fold = ladder_.is_folded() || !(spec_.op->elementwise || spec_.op->moves_data);
    return may_fold || sums_cotangent(call, length);
  }

  [[nodiscard]] CallCase with_some_layout(const CallCase& call, RandomKey key) const {
    if (call.inputs.empty()) return call;
    const std::vector<Layout> layouts =
        layouts_for(call.inputs[spec_.cell_input]->shape, true, key);
    return layouts.empty() ? call : with_layout(generation_.subject, call, key.pick(layouts));
  }

  [[nodiscard]] CallCase with_sum_values(CallCase call, int64_t length, int64_t turn) const {
    if (turn == 0) {
      const bool in_cotangent = sums_cotangent(call, length);
      if (generation_.is_backward())
        call.cotangent_values = {in_cotangent ? "cancelling" : "whole"};
      return with_long_values(spec_, with_values(spec_, call, {"whole"}), length,
                              {in_cotangent ? "mirrored" : "cancelling"}, {"mirrored"});
    }
    if (turn == 1) return with_few_terms(call, length);
    const std::array<Values, 5> others{{{"positive"},
                                        {"constant"},
                                        {"shifted"},
                                        {"units"},
                                        {"spike", {length < kLong ? 0.5 : 1}}}};
    const Values& values = others.at(turn - 2);
    if (generation_.is_backward()) call.cotangent_values = {turn < 4 ? "positive" : "sparse"};
    return with_long_values(spec_, call, length, values, turn < 4 ? values : Values{});
  }

  [[nodiscard]] CallCase with_few_terms(CallCase call, int64_t length) const {
    if (sums_cotangent(call, length)) {
      call.cotangent_values = {"rare", {0}};
      return call;
    }
    return with_long_values(spec_, call, length, {"rare", {zero_absorbs() ? 1.0 : 0.0}}, {});
  }

  /// As in a product, or an op that samples: zeros between the terms would hide them all.
  [[nodiscard]] bool zero_absorbs() const {
    constexpr int64_t kLength = 1025;
    const std::optional<CallCase> call = ladder_.at(kLength);
    if (!call || !ladder_.is_folded()) return false;
    const auto output_is_zero = [&](const Values& values) {
      const Subject& subject = generation_.subject;
      const Call data = make_call(subject, with_long_values(spec_, *call, kLength, values, {}), 0);
      const Result output = evaluate(*spec_.op, data, spec_.precision(subject.dtype)).results[0];
      int64_t zeros = 0;
      for (int64_t i = 0; i < output.count(); ++i) zeros += output.number(i) == 0 ? 1 : 0;
      return 8 * zeros > 7 * output.count();
    };
    return output_is_zero({"rare", {0}}) && !output_is_zero({"units"});
  }

  /// The one or two cases that a very long extent can afford.
  void add_telling(const CallCase& call, int64_t length) {
    if (ladder_.is_folded() && spec_.op->infer(call.signature())[0].dtype == DType::boolean) {
      for (const Literal background : {0, 1})
        generation_.add(with_long_values(spec_, call, length, {"lone", {background}}, {}));
    } else if (ladder_.is_folded() || sums_cotangent(call, length)) {
      generation_.add(with_few_terms(call, length));
      if (zero_absorbs()) generation_.add(call);
    } else {
      generation_.add(call);
    }
  }

  const Ladder& ladder_;
  Generation& generation_;
  const Spec& spec_;
  RandomKey key_;
};

/// Ladders have a low rank. Kernels treat the axes between the first and the last in other ways.
void add_long_inner_axes(Generation& generation) {
  constexpr int64_t kLength = 1031;
  const Instance deep = generation.one_per_form(generation.is_one_run() ? 4 : 3).front();
  for (const Instance::Slot& slot : deep.slots()) {
    const std::vector<CallCase> calls =
        is_run(slot.symbol) ? deep.with_all(1).with(slot, kLength)->calls(1, "lengths")
                            : std::vector<CallCase>{};
    if (!calls.empty() && cost_of(generation.spec(), calls[0]) < 16 * kLength)
      generation.add(calls[0]);
  }
}

}  // namespace

// Lengths are too many for every ladder. Each is given to a row and to one other ladder, in turn,
// and the long ones to a share of the cells. Every primary ladder reaches the top.
void generate_lengths(Generation& generation) {
  const std::vector<Ladder> ladders = Ladder::all_of(generation);
  if (ladders.empty()) return;
  const RandomKey key = generation.key("lengths");
  std::vector<Climb> climbs;
  std::vector<size_t> rows;
  for (const Ladder& ladder : ladders) {
    if (ladder.is_row() && ladder.is_primary()) rows.push_back(climbs.size());
    climbs.emplace_back(ladder, generation, key.with(climbs.size()));
  }
  if (rows.empty()) rows.push_back(0);
  const auto row_for = [&](int64_t length) -> Climb& {
    return climbs[key.with("row").with(length).pick(rows)];
  };
  const auto any_for = [&](int64_t length) -> Climb& {
    return climbs[key.with(length).below(climbs.size())];
  };

  if (generation.tier == Tier::smoke) {
    for (const int64_t length : {17, 33, 64, 65, 127}) row_for(length).add_rotated(length);
    return;
  }
  const bool is_high = climbs_high(generation.subject);
  const bool leads = is_lead(generation.subject);
  for (int64_t length = 2; length <= kEveryLengthTo; ++length) {
    if (!is_high && length % 16 > 1) continue;
    row_for(length).add_rotated(length);
    any_for(length).add_rotated(length);
  }
  for (size_t i = 0; i < ladders.size(); ++i) {
    const bool matters = leads || ladders[i].is_primary();
    for (const int64_t length : {64, 65}) climbs[i].add_rotated(length);
    if (matters) climbs[i].add_with_all_values(259);
    if (!is_high) continue;
    const bool is_first = ladders[i].is_primary();
    if (is_first && ladders[i].is_folded()) climbs[i].add_with_all_values(kLong);
    if (is_first && ladders[i].is_broadcast() && !ladders[i].is_row() &&
        (leads || generation.is_backward()))
      climbs[i].add_longest(kBroadcastLength);
    climbs[i].add_longest(!matters ? 1025

                          : is_first ? kLongest
                                     : kLongest / 4 + 1);
  }
  for (const int64_t length : is_high ? rungs(key) : Shape{}) {
    // The longer it is, the fewer cells get it; the lead cell gets several times its share.
    const int64_t share = length / (leads ? 4096 : 512) + 1;
    if (length <= kLong && (leads || length % 128 == 0)) row_for(length).add_rotated(length);
    if (key.with("share").with(length).below(share * (length > 2 * kLong ? 2 : 1)) == 0)
      any_for(length).add_rotated(length);
  }

  if (is_high) add_long_inner_axes(generation);

  if (generation.tier != Tier::deep) return;
  for (int64_t length = 2; length <= kEveryLengthInDeepTo; ++length) {
    row_for(length).add_rotated(length);
    any_for(length).add_rotated(length);
  }
  for (const int64_t length : rungs(key)) {
    row_for(length).add_rotated(length);
    for (size_t i = 0; i < ladders.size() && leads; ++i) {
      if (ladders[i].is_primary()) climbs[i].add_rotated(length);
    }
  }
  for (Climb& climb : climbs) {
    climb.add_longest(kLongest);
    if (leads) climb.add_longest(kLongest, true);
  }
  generate_stacks(generation);
}

}  // namespace opconform
