#include "reference/families/movement.hpp"

namespace opconform::repeat_interleave_ops {
namespace {

constexpr size_t kX = 0;
constexpr size_t kRepeats = 1;
/// The data sets the size of the result, so the limits on a call's shapes do not hold it down.
constexpr int64_t kMostElements = int64_t{1} << 28;

/// Without an axis, and if it is 0-D, x is taken as a vector.
struct Repeated {
  Shape shape;
  size_t axis = 0;

  explicit Repeated(const Call& call) : shape{call.input(kX).count()} {
    if (call.attributes.is_null("axis")) return;
    require(call.input(kX).rank() > 0, "a 0-D tensor has no axis to repeat along");
    shape = call.input(kX).shape;
    axis = resolve_axis(call.attributes.integer("axis"), shape.size());
  }

  [[nodiscard]] Shape with_extent(int64_t extent) const {
    Shape changed = shape;
    changed[axis] = extent;
    return changed;
  }
};

Shape open_shape(const Call& call) {
  const Repeated x(call);
  const Tensor& repeats = call.input(kRepeats);
  require_indices(repeats, 1);
  require(repeats.rank() <= 1 && (repeats.count() == 1 || repeats.count() == x.shape[x.axis]),
          "repeats must be one count, or one for each slice along the axis");
  return x.with_extent(kDataDependent);
}

/// For each slice of the result, the slice of x that it copies.
IndexMap copied_slices(const Call& call) {
  const Repeated x(call);
  const std::vector<Integer>& repeats = call.input(kRepeats).integers;
  const int64_t most = kMostElements / std::max<int64_t>(element_count(x.with_extent(1)), 1);
  IndexMap slices;
  for (int64_t slice = 0; slice < x.shape[x.axis]; ++slice) {
    const int64_t count = repeats[repeats.size() == 1 ? 0 : slice].value;
    require(count >= 0, "a count is negative");
    require(count <= most - std::ssize(slices), "the result would have over 2^28 elements");
    slices.insert(slices.end(), count, slice);
  }
  return slices;
}

IndexMap repeated_positions(const Call& call, const Shape&) {
  const Repeated x(call);
  const AxisSplit split(x.shape, static_cast<int64_t>(x.axis));
  const IndexMap slices = copied_slices(call);
  IndexMap positions;
  for (int64_t before = 0; before < split.outer; ++before) {
    for (const int64_t slice : slices) {
      for (int64_t after = 0; after < split.inner; ++after)
        positions.push_back(split.position(before, slice, after));
    }
  }
  return positions;
}

Op repeat_interleave() {
  Op op = rearrangement("repeat_interleave", open_shape, repeated_positions);
  op.forward = [copy = op.forward](const Call& call, Answer& answer) {
    const Shape shape = Repeated(call).with_extent(std::ssize(copied_slices(call)));
    answer.results[0] = {Tensor::zeros({call.input(kX).dtype, shape})};
    copy(call, answer);
  };
  return op;
}

const Definitions definitions{repeat_interleave()};

}  // namespace
}  // namespace opconform::repeat_interleave_ops
