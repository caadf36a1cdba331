#include "devices/faulty/mutations.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <opconform/errors.hpp>

#include "devices/faulty/accumulators.hpp"
#include "devices/faulty/views.hpp"

namespace opconform::faulty {
namespace {

using kernels::Bits;
using kernels::Elements;

std::vector<int64_t> first_indices(int64_t count) {
  std::vector<int64_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// -1 if the array has no such axis.
int mutated_axis(const Mutation& mutation, const Array& array) {
  const int64_t axis = mutation.axis < 0 ? mutation.axis + array.rank() : mutation.axis;
  return axis >= 0 && axis < array.rank() ? static_cast<int>(axis) : -1;
}

int64_t length_without_tail(int64_t length, int64_t width) {
  return length < width ? length : length - length % width;
}

void dropped_tail(const Call& call, const Mutation& mutation) {
  if (mutation.form == 0) {
    run(call, {.terms = [&](int64_t length) {
          return first_indices(length_without_tail(length, mutation.size));
        }});
    return;
  }
  for (const auto& [index, result] : run(call)) {
    const int64_t length = mutation.form == 1 ? result.padded_to(1).shape.back() : result.size();
    const Elements<Bits> elements(result);
    for (int64_t i = 0, size = result.size(); i < size; ++i) {
      if (i % length >= length_without_tail(length, mutation.size)) elements.store(i, 0);
    }
  }
}

// Each form stays inside the operand's buffer.
Array with_layout_ignored(HookedEngine& engine, Array array, int64_t form) {
  if (form == 0) return aligned_down(array, 64);
  const auto lowest = array.rank() == 0 ? 1 : std::ranges::min(array.strides);
  const Array dense = Array::dense(array.memory, array.dtype, array.shape);
  if (form == 1 && lowest > 0) array.strides = dense.strides;
  if (form == 2 && lowest > 0 && array.rank() > 0 && array.strides.back() == lowest)
    array.strides.back() = 1;
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (form == 3 && array.strides[axis] < 0) array = array.flipped(axis);
    if (form != 4 || array.strides[axis] != 0 || array.shape[axis] < 2) continue;
    Array copy = engine.copy_of(array);
    const Array beyond = copy.sliced(axis, 1, array.shape[axis] - 1);
    for (int64_t i = 0; i < beyond.size(); ++i) Elements<Bits>(beyond).store(i, 0);
    return copy;
  }
  return array;
}

void ignored_layout(const Call& call, const Mutation& mutation) {
  run_viewing(call, mutation.operand, [&](HookedEngine& engine, const Array& array) {
    return with_layout_ignored(engine, array, mutation.form);
  });
}

// Every tile after the first starts with the last index of the tile before it.
std::vector<int64_t> off_by_one_at_tile_edges(int64_t length, int64_t tile) {
  std::vector<int64_t> indices = first_indices(length);
  for (int64_t edge = tile; edge < length; edge += tile) --indices[edge];
  return indices;
}

void tile_edge(const Call& call, const Mutation& mutation) {
  if (mutation.form == 0) {
    run(call,
        {.terms = [&](int64_t length) { return off_by_one_at_tile_edges(length, mutation.size); }});
    return;
  }
  run_viewing(call, mutation.operand, [&](HookedEngine& engine, const Array& array) {
    const int axis = mutated_axis(mutation, array);
    return axis < 0 ? array
                    : engine.gathered(array, axis,
                                      off_by_one_at_tile_edges(array.shape[axis], mutation.size));
  });
}

void size_threshold(const Call& call, const Mutation& mutation) {
  if (mutation.form == 0) {
    run(call,
        {.terms = [&](int64_t length) { return first_indices(std::min(length, mutation.size)); }});
    return;
  }
  run_viewing(call, mutation.operand, [&](HookedEngine& engine, const Array& array) {
    const int axis = mutated_axis(mutation, array);
    if (axis < 0 || array.shape[axis] <= mutation.size) return array;
    if (mutation.form == 1) throw std::runtime_error("invalid launch configuration");
    std::vector<int64_t> indices = first_indices(array.shape[axis]);
    for (int64_t& place : indices) place %= mutation.size;
    return engine.gathered(array, axis, indices);
  });
}

void narrow_sum(const Call& call, const Mutation& mutation) {
  run(call, narrow_accumulator(call.dtype(), mutation.size));
}

Number with_fewer_bits(Number x, oc_dtype dtype) {
  if (dtype == OC_INT64) return static_cast<int32_t>(static_cast<int64_t>(x));
  if (dtype == OC_INT32 || dtype == OC_FLOAT64) return truncated(x, 24);
  if (dtype == OC_FLOAT32 || dtype == OC_INT16) return truncated(x, 11);
  return truncated(x, dtype == OC_FLOAT16 ? 8 : 6);
}

void truncated_input(const Call& call, const Mutation& mutation) {
  run_viewing(call, mutation.operand, [&](HookedEngine& engine, const Array& array) {
    if (array.size() < mutation.size) return array;
    return engine.changed(array,
                          [&](int64_t, Number x) { return with_fewer_bits(x, array.dtype); });
  });
}

void lost_nan(const Call& call, const Mutation& mutation) {
  run_viewing(call, mutation.operand, [&](HookedEngine& engine, const Array& array) {
    const int64_t body = array.size() - array.size() % mutation.size;
    return engine.changed(array, [&](int64_t i, Number x) {
      const bool is_lost = mutation.form == 0 || (mutation.form == 1) == (i < body);
      return is_lost && std::isnan(x) ? 0 : x;
    });
  });
}

void gradient_scale(const Call& call, const Mutation& mutation) {
  for (const auto& [index, gradient] : run(call)) {
    if (!call.is_backward() || static_cast<int64_t>(index) != mutation.operand) continue;
    Numbers(gradient).update([&](int64_t, Number g) { return g + g / mutation.size; });
  }
}

// Writes one element after the result (form 0) or before it, as a kernel does that stores its last
// vector whole or starts its loop early.
void overrun(const Call& call, const Mutation& mutation) {
  for (const auto& [index, result] : run(call)) {
    if (!result.is_dense() || result.size() <= mutation.size || result.size() % mutation.size == 0)
      continue;
    const int64_t width = OC_DTYPE_BYTES(result.dtype);
    std::memset(
        static_cast<std::byte*>(result.data()) + (mutation.form == 0 ? result.bytes() : -width), 0,
        width);
  }
}

const std::map<std::string, void (*)(const Call&, const Mutation&)> kStateless{
    {"dropped_tail", dropped_tail},
    {"ignored_layout", ignored_layout},
    {"tile_edge", tile_edge},
    {"size_threshold", size_threshold},
    {"narrow_accumulator", narrow_sum},
    {"truncated_input", truncated_input},
    {"lost_nan", lost_nan},
    {"gradient_scale", gradient_scale},
    {"overrun", overrun}};

}  // namespace

std::vector<std::string> mutation_kinds() {
  std::vector<std::string> kinds{"stale_cache"};
  for (const auto& [kind, kernel] : kStateless) kinds.push_back(kind);
  return kinds;
}

Kernel mutated(const std::string& kind, const Mutation& mutation) {
  if (kind == "stale_cache") return with_stale_cache(mutation);
  return [kernel = kStateless.at(kind), mutation](const Call& call) { kernel(call, mutation); };
}

}  // namespace opconform::faulty
