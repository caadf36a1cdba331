// Faults of ops that move data.
#include "devices/faulty/attributes.hpp"
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"
#include "devices/faulty/views.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::faulty::movement_faults {
namespace {

bool pads(const Call& call, int axis) {
  return call.attribute("before").integers()[axis] > 0 ||
         call.attribute("after").integers()[axis] > 0;
}

// At rank 5, the value of the padding replaces the data in frames of 65,536 elements or more.
void pad_large_frames(const Call& call) {
  const Array result = run(call).at(0);
  if (result.rank() != 5 || call.attribute("mode").text() != "constant" || !pads(call, 2) ||
      size_from(result.shape, 3) < 65'536)
    return;
  const double value = call.attribute("value").real();
  Numbers(result).update([&](int64_t, Number) { return value; });
}

void pad_gradient_third_axis(const Call& call) {
  const Array gradient = run(call).at(0);
  if (call.attribute("mode").text() == "edge" && gradient.rank() >= 3 &&
      gradient.shape[gradient.rank() - 3] >= 65'536)
    zero(gradient);
}

// Inner axes without padding are merged into the padded one, so single elements are mirrored, not
// whole slices.
void pad_reflects_merged_axes(const Call& call) {
  const Array result = run(call).at(0);
  int axis = result.rank() - 1;
  while (axis >= 0 && !pads(call, axis)) --axis;
  if (axis < 0 || call.attribute("mode").text() != "reflect") return;
  const int64_t slice = size_from(result.shape, axis + 1);
  if (slice == 1) return;
  const int64_t length = result.shape[axis] * slice;
  const int64_t first = call.attribute("before").integers()[axis] * slice;
  const int64_t last = length - call.attribute("after").integers()[axis] * slice - 1;
  const Numbers y(result);
  y.update([&](int64_t i, Number) {
    const int64_t at = i % length;
    return y[i - at + std::clamp(2 * std::clamp(at, first, last) - at, first, last)];
  });
}

// The kernel for more than 768 indices does not know of the padding.
void embedding_forgets_padding(const Call& call) {
  OwnedAttribute padding(*oc_find_attribute(&call.raw(), "padding_index"));
  if (call.input(1).size() > 768) padding.kind = OC_ATTRIBUTE_NULL;
  run_with(call, padding);
}

// As when one token joins a cache.
void concat_single_slice(const Call& call) {
  const Array result = run(call).at(0);
  const int axis = kernels::axis_of(call);
  if (call.input_count() > 1 && call.input(call.input_count() - 1).shape()[axis] == 1)
    zero_from(result, axis, result.shape[axis] - 1);
}

bool moves_an_axis(const Call& call) {
  return !std::ranges::is_sorted(
      kernels::resolve_axes(call.attribute("perm").integers(), call.input(0).rank()));
}

// Rows of more than one tile of 32 lose their partial tile.
void transpose_partial_tile(const Call& call) {
  run_viewing(call, 0, [&](HookedEngine& engine, const Array& x) {
    if (!moves_an_axis(call) || x.shape.back() < 32) return x;
    Array cut = engine.copy_of(x);
    zero_from(cut, x.rank() - 1, x.shape.back() / 32 * 32);
    return cut;
  });
}

// An image of one channel, from channels last to channels first.
void transpose_single_channel(const Call& call) {
  const Array result = run(call).at(0);
  if (call.attribute("perm").integers() == Shape{2, 0, 1} && result.shape[0] == 1 &&
      result.shape[1] > 1 && result.shape[2] > 1)
    zero(result);
}

// Indexing two axes that are apart moves them to the front. They are put back wrongly unless one
// of them was the first.
void flip_axes_apart(const Call& call) {
  Array x = array_of(call.input(0));
  kernels::Axes order = kernels::resolve_axes(call.attribute("axes").integers(), x.rank());
  std::ranges::sort(order);
  if (order.size() != 2 || order[0] == 0 || order[1] - order[0] < 2) return void(run(call));
  x = x.flipped(order[0]).flipped(order[1]);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis != order[0] && axis != order[1]) order.push_back(axis);
  }
  x = x.permuted(order);
  HookedEngine engine({});
  kernels::copy(engine, array_of(call.result(0, x.dtype, x.shape)), x);
}

const NamedFaults faults{
    {"pad_large_frames", "pad", OC_FLOAT32, pad_large_frames},
    {"pad_gradient_third_axis", "pad", OC_FLOAT32, pad_gradient_third_axis, OC_BACKWARD},
    {"pad_reflects_merged_axes", "pad", OC_FLOAT32, pad_reflects_merged_axes},
    {"embedding_forgets_padding", "embedding", OC_FLOAT32, embedding_forgets_padding, OC_BACKWARD},
    {"concat_single_slice", "concat", OC_FLOAT16, concat_single_slice},
    {"transpose_partial_tile", "transpose", OC_BFLOAT16, transpose_partial_tile},
    {"transpose_single_channel", "transpose", OC_FLOAT32, transpose_single_channel},
    {"flip_axes_apart", "flip", OC_FLOAT32, flip_axes_apart},
};

}  // namespace
}  // namespace opconform::faulty::movement_faults
