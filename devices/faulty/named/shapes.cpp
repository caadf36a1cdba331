// Faults that some sizes, shapes or attributes trigger.
#include <algorithm>
#include <cstring>
#include <opconform/errors.hpp>

#include "devices/faulty/attributes.hpp"
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"
#include "devices/faulty/views.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::faulty::shape_faults {
namespace {

constexpr int64_t kGridLimit = 65'536;

// The channel's number is held in 16 bits.
void conv1d_channel_wraps(const Call& call) {
  const Array result = run(call).at(0);
  const int64_t excess = std::min(result.shape[1] - kGridLimit, kGridLimit);
  if (excess <= 0) return;
  HookedEngine engine({});
  kernels::copy(engine, result.sliced(1, 0, excess), result.sliced(1, kGridLimit, excess));
  zero(result.sliced(1, kGridLimit, excess));
}

void layer_norm_grid_limit(const Call& call) {
  const Shape shape = call.input(0).shape();
  if (kernels::element_count({shape.begin(), shape.begin() + kernels::axis_of(call)}) >= kGridLimit)
    throw std::runtime_error("invalid launch configuration");
  run(call);
}

// The last pass, which merges runs of 32,768, is missing.
void sort_skips_merge(const Call& call) {
  constexpr int64_t kRun = 32'768;
  const int axis = kernels::axis_of(call);
  const Array sorted = kernels::rows_along(run(call).at(0), axis);
  const int64_t length = sorted.shape.back();
  if (length <= kRun) return;
  const Numbers x(kernels::rows_along(array_of(call.input(0)), axis));
  const Number sign = call.attribute("descending").flag() ? -1 : 1;
  std::vector<Number> keys(x.size());
  for (int64_t i = 0; i < x.size(); ++i) keys[i] = std::isnan(x[i]) ? sign * INFINITY : sign * x[i];
  for (int64_t first = 0, count = 0; first < x.size(); first += count) {
    count = std::min(kRun, length - first % length);
    std::sort(keys.begin() + first, keys.begin() + first + count);
  }
  Numbers(sorted).update([&](int64_t i, Number) { return sign * keys[i]; });
}

void attention_mask_wraps(const Call& call) {
  run_viewing(call, 3, [](HookedEngine& engine, Array mask) {
    for (int axis = 0; axis < mask.rank(); ++axis) {
      if (mask.shape[axis] <= kGridLimit) continue;
      std::vector<int64_t> indices(mask.shape[axis]);
      for (size_t i = 0; i < indices.size(); ++i) indices[i] = i % kGridLimit;
      mask = engine.gathered(mask, axis, indices);
    }
    return mask;
  });
}

// A row is split over 512 threads, and the unrolled loads of 7 elements each are misaligned.
void rms_norm_width(const Call& call) {
  const Shape shape = call.input(0).shape();
  const int64_t width =
      kernels::element_count({shape.begin() + kernels::axis_of(call), shape.end()});
  if (width == 7 * 512) throw Fatal("misaligned address");
  run(call);
}

// A second kernel reads the sums on the default stream, before a long first one has written them.
void mean_missing_sync(const Call& call) {
  const bool is_slow = call.input(0).size() >= 1024;
  const Array result = run(call).at(0);
  if (is_slow) zero(result);
}

void softmax_tile_padding(const Call& call) {
  const int axis = kernels::axis_of(call);
  const Array x = kernels::rows_along(array_of(call.input(0)), axis);
  const int64_t length = x.shape.back();
  const Numbers logits(x);
  std::vector<Number> totals(length == 0 ? 0 : x.size() / length);
  for (int64_t i = 0; i < x.size(); ++i) totals[i / length] += std::exp(logits[i]);
  const Numbers result(kernels::rows_along(run(call).at(0), axis));
  if (length >= 32) return;
  // Each zero of the padding adds exp(0) to the sum.
  result.update([&](int64_t i, Number y) { return y / (1 + (32 - length) / totals[i / length]); });
}

void squeeze_keeps_one(const Call& call) {
  const Tensor x = call.input(0);
  if (x.rank() == 0 || x.size() != 1 || !call.attribute("axes").integers().empty())
    return void(run(call));
  Numbers(call.result(0, x.dtype(), {1})).set(0, Numbers(x)[0]);
}

void gather_scalar_index(const Call& call) {
  const Array gradient = run(call).at(0);
  if (call.input(1).rank() == 0 && kernels::axis_of(call) > 0 && gradient.shape[0] > 1)
    zero(gradient.sliced(0, 1, gradient.shape[0] - 1));
}

void conv3d_single_column(const Call& call) {
  const Array result = run(call).at(0);
  if (result.shape[4] == 1 && call.attribute("stride").integers()[2] > 1) zero(result);
}

// A window that hangs over the edge still divides by the whole kernel.
void avg_pool_ceil_divisor(const Call& call) {
  const int64_t kernel = call.attribute("kernel").integers()[1];
  const int64_t stride =
      call.attribute("stride").is_null() ? kernel : call.attribute("stride").integers()[1];
  const int64_t padded = call.input(0).shape().back() + 2 * call.attribute("padding").integers()[1];
  run(call, {.view = [&](HookedEngine& engine, const Operand& operand, const Array& g) {
        if (operand.role != Role::kCotangent) return g;
        return engine.changed(g, [&](int64_t i, Number value) {
          return value * std::min(kernel, padded - i % g.shape.back() * stride) / kernel;
        });
      }});
}

void cumsum_index_32(const Call& call) {
  constexpr int64_t kWrap = int64_t{1} << 32;
  const Numbers result(run(call).at(0));
  for (int64_t i = kWrap; i < result.size(); ++i) result.set(i, result[i - kWrap]);
}

void matmul_empty_returns_early(const Call& call) {
  const kernels::MatmulShapes shapes(call);
  if (shapes.left(array_of(call.input(0))).shape.back() > 0) return void(run(call));
  call.result(0, call.dtype(), shapes.result_shape());
}

// Rows are done two at a time.
void matvec_overrun(const Call& call) {
  const Array result = run(call).at(0);
  if (call.input(1).rank() == 1 && result.rank() > 0 && result.is_dense() && result.size() % 2 == 1)
    std::memset(static_cast<std::byte*>(result.data()) + result.bytes(), 0, sizeof(float));
}

// A byte is broadcast to the first 16 lanes of a 64-byte vector only.
void bitwise_and_broadcast(const Call& call) {
  const Array result = run(call).at(0);
  const auto last = [&](size_t input) {
    return array_of(call.input(input)).padded_to(1).shape.back();
  };
  if (result.rank() == 0 || result.shape.back() % 64 != 0 || last(0) == last(1)) return;
  Numbers(result).update([](int64_t i, Number z) { return i % 64 < 16 ? z : 0; });
}

// A negative axis is resolved against the input's rank, not the output's.
void unsqueeze_negative_axis(const Call& call) {
  OwnedAttribute axes(*oc_find_attribute(&call.raw(), "axes"));
  if (call.input(0).rank() == 3 && axes.integers == Shape{-1}) axes.integers = {-2};
  run_with(call, axes);
}

const NamedFaults faults{
    {"conv1d_channel_wraps", "conv1d", OC_FLOAT32, conv1d_channel_wraps},
    {"layer_norm_grid_limit", "layer_norm", OC_FLOAT32, layer_norm_grid_limit, OC_BACKWARD},
    {"sort_skips_merge", "sort", OC_FLOAT32, sort_skips_merge},
    {"attention_mask_wraps", "attention", OC_FLOAT32, attention_mask_wraps},
    {"rms_norm_width", "rms_norm", OC_FLOAT16, rms_norm_width},
    {"mean_missing_sync", "mean", OC_FLOAT32, mean_missing_sync},
    {"softmax_tile_padding", "softmax", OC_FLOAT32, softmax_tile_padding},
    {"squeeze_keeps_one", "squeeze", OC_FLOAT32, squeeze_keeps_one},
    {"gather_scalar_index", "gather", OC_FLOAT32, gather_scalar_index, OC_BACKWARD},
    {"conv3d_single_column", "conv3d", OC_FLOAT32, conv3d_single_column},
    {"avg_pool_ceil_divisor", "avg_pool2d", OC_FLOAT32, avg_pool_ceil_divisor, OC_BACKWARD},
    {"cumsum_index_32", "cumsum", OC_INT8, cumsum_index_32},
    {"matmul_empty_returns_early", "matmul", OC_FLOAT32, matmul_empty_returns_early},
    {"matvec_overrun", "matmul", OC_FLOAT32, matvec_overrun},
    {"bitwise_and_broadcast", "bitwise_and", OC_INT8, bitwise_and_broadcast},
    {"unsqueeze_negative_axis", "unsqueeze", OC_FLOAT32, unsqueeze_negative_axis},
};

}  // namespace
}  // namespace opconform::faulty::shape_faults
