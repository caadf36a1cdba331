// A large call need not cost the reference what it costs a device. Along an op's slice axes, its
// tensors repeat a few distinct slices in a random order. The reference computes only those, and
// every element that the device returns is compared with the one that it repeats.
#pragma once

#include "harness/case/case.hpp"

namespace opconform {

/// A call that costs no more, as bulk_cost_of counts, repeats no slices.
inline constexpr int64_t kCostOfLarge = 40'000;

/// A complex tensor as the real one whose rows hold its components, and any other as it is. The
/// rank is at least 1.
TensorType as_numbers(TensorType type);

/// How a large tensor is made from a small one.
struct Expansion {
  Shape shape;
  /// For each axis, the index in the small tensor that each index repeats. Empty for an axis that
  /// the two have in common.
  std::vector<std::vector<int32_t>> sources;

  [[nodiscard]] int64_t source(size_t axis, int64_t index) const {
    return sources[axis].empty() ? index : sources[axis][index];
  }

  /// Calls visit(row, small row) for each row along the last axis. The rank is at least 1.
  void for_each_row(const Shape& small, const std::function<void(int64_t, int64_t)>& visit) const;

  /// The same expansion of the tensor's `as_numbers`. The rank is at least 1.
  [[nodiscard]] Expansion of_numbers(DType dtype) const;
  /// The large tensor's bytes, from the dense bytes of the small one.
  [[nodiscard]] Bytes apply(const TensorType& small, const Bytes& bytes) const;
};

/// The small call of which a large one repeats the slices.
struct DistinctSlices {
  CallCase call;
  /// The axes along which it is smaller, as the large call has them, and their slices in the small.
  std::vector<std::pair<SliceAxis, int64_t>> axes;
};

/// Empty if the case is cheap as it is, or has no axis along which slices may repeat.
std::optional<DistinctSlices> distinct_slices_of(const Case& test);

/// What the reference computes for the first call of a valid case, as bulk_cost_of counts it.
int64_t reference_cost_of(const Case& test);

/// How each tensor of a large call is made.
struct Repetition {
  std::vector<std::optional<Expansion>> inputs;
  /// Also that of the cotangent.
  Expansion output;

  Repetition(const Case& test, const DistinctSlices& distinct, uint64_t seed);

  [[nodiscard]] const Expansion& of_result(Direction direction, size_t result) const {
    return direction == Direction::forward ? output : *inputs[result];
  }
};

}  // namespace opconform
