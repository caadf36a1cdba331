// Faults of layout, aliasing, races and caches.
#include <algorithm>

#include "devices/faulty/attributes.hpp"
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"
#include "devices/faulty/views.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::faulty::memory_faults {
namespace {

void erfinv_ignores_offset(const Call& call) {
  run_viewing(call, 0, [](HookedEngine&, const Array& x) { return aligned_down(x, 64); });
}

// The channels-last kernel forgets to subtract the padding.
void avg_pool_channels_last(const Call& call) {
  const Array gradient = run(call).at(0);
  const Array x = array_of(call.input(0));
  if (!is_channels_last(x) || call.attribute("padding").integers()[1] == 0) return;
  const Numbers g(gradient);
  g.update([&](int64_t i, Number) { return (i + 1) % x.shape[3] == 0 ? 0 : g[i + 1]; });
}

// Indices that repeat along one axis are taken to repeat along all.
void take_along_axis_stride_0(const Call& call) {
  run_viewing(call, 1, [](HookedEngine&, Array indices) {
    for (int axis = 0; axis < indices.rank(); ++axis) {
      if (indices.strides[axis] == 0 && indices.shape[axis] > 1)
        std::ranges::fill(indices.strides, 0);
    }
    return indices;
  });
}

// Rows of whole vectors are loaded 16 bytes at a time, with no check of their address.
void matmul_misaligned(const Call& call) {
  run_viewing(call, 0, [](HookedEngine&, const Array& x) {
    return x.rank() > 0 && x.shape.back() % 8 == 0 ? aligned_down(x, 16) : x;
  });
}

// Warps add their partial sums in the order in which they finish.
void softmax_race(const Call& call) {
  static int64_t launches = 0;
  const int64_t first = ++launches;
  run(call, {.terms = [&](int64_t length) {
        std::vector<int64_t> indices(length);
        const int64_t start = length > 32 ? first % ((length + 31) / 32) * 32 : 0;
        for (int64_t i = 0; i < length; ++i) indices[i] = (start + i) % length;
        return indices;
      }});
}

// Calls body(position in the result's rows, value) for each update of put_along_axis.
template <class Body>
void for_each_update(const Call& call, Body body) {
  const auto rows = [&](size_t input) {
    return kernels::rows_along(array_of(call.input(input)), kernels::axis_of(call));
  };
  const int64_t length = rows(0).shape.back();
  const int64_t count = rows(1).shape.back();
  const Numbers indices(rows(1));
  const Numbers values(rows(2));
  for (int64_t i = 0; i < indices.size(); ++i)
    body(i / count * length + (static_cast<int64_t>(indices[i]) + length) % length, values[i]);
}

// Without atomics, every update reads the old value.
void put_add_race(const Call& call) {
  const Numbers result(kernels::rows_along(run(call).at(0), kernels::axis_of(call)));
  if (call.attribute("reduce").text() != "add") return;
  const Numbers x(kernels::rows_along(array_of(call.input(0)), kernels::axis_of(call)));
  for_each_update(call, [&](int64_t place, Number value) { result.set(place, x[place] + value); });
}

// The product goes back through a 32-bit compare-and-swap, sign-extended.
void put_mul_clobbers(const Call& call) {
  const Array result = kernels::rows_along(run(call).at(0), kernels::axis_of(call));
  if (call.attribute("reduce").text() != "mul" || !result.is_dense()) return;
  const Numbers products(result);
  for_each_update(call, [&](int64_t place, Number factor) {
    if (factor < 0 && products[place] < 0 && place % 2 == 0 && place + 1 < products.size())
      products.set(place + 1, -1);
  });
}

void softmax_overwrites_cotangent(const Call& call) {
  run(call);
  const Numbers y(call.output());
  Numbers(call.cotangent()).update([&](int64_t i, Number g) { return g * y[i]; });
}

// The last kernel is cached under the printed value of `min`, so nearby values share a kernel.
void clip_stale_cache(const Call& call) {
  static std::optional<OwnedAttribute> compiled;
  OwnedAttribute lowest(*oc_find_attribute(&call.raw(), "min"));
  if (!compiled || compiled->printed() != lowest.printed()) compiled = std::move(lowest);
  run_with(call, *compiled);
}

// out = x, then out += y.
void add_aliased(const Call& call) {
  const Shape shape = kernels::broadcast_shapes(call.input(0).shape(), call.input(1).shape());
  const Array result = array_of(call.result(0, call.dtype(), shape));
  const Numbers y(array_of(call.input(1)).broadcast_to(shape));
  HookedEngine engine({});
  kernels::copy(engine, result, array_of(call.input(0)).broadcast_to(shape));
  Numbers(result).update(
      [&](int64_t i, Number x) { return static_cast<float>(x) + static_cast<float>(y[i]); });
}

const NamedFaults faults{
    {"erfinv_ignores_offset", "erfinv", OC_FLOAT32, erfinv_ignores_offset},
    {"avg_pool_channels_last", "avg_pool2d", OC_FLOAT32, avg_pool_channels_last, OC_BACKWARD},
    {"take_along_axis_stride_0", "take_along_axis", OC_FLOAT32, take_along_axis_stride_0},
    {"matmul_misaligned", "matmul", OC_FLOAT16, matmul_misaligned},
    {"softmax_race", "softmax", OC_FLOAT32, softmax_race},
    {"put_add_race", "put_along_axis", OC_FLOAT32, put_add_race},
    {"put_mul_clobbers", "put_along_axis", OC_INT16, put_mul_clobbers},
    {"softmax_overwrites_cotangent", "softmax", OC_FLOAT32, softmax_overwrites_cotangent,
     OC_BACKWARD},
    {"clip_stale_cache", "clip", OC_FLOAT32, clip_stale_cache},
    {"add_aliased", "add", OC_FLOAT32, add_aliased},
};

}  // namespace
}  // namespace opconform::faulty::memory_faults
