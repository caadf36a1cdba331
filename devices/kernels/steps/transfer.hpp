// Steps that carry values from one array to another: copies, fills and sums over broadcast axes.
#pragma once

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/elements.hpp"
#include "devices/kernels/engine.hpp"
#include "devices/kernels/job.hpp"
#include "devices/kernels/map.hpp"

namespace opconform::kernels {

// The traits of an op that only copies elements, forward and backward.
inline constexpr uint32_t kMoves = kMovesData | kGradientMovesData | kExact;

// By row-major position. Bit for bit if the dtypes are equal; otherwise they must share a compute
// type.
void copy(Engine& engine, const Array& target, const Array& source);
void fill_with_zeros(Engine& engine, const Array& target);
// `value` is cast to the target's dtype.
void fill(Engine& engine, const Array& target, double value);
// The array itself if it is dense, or else a dense copy.
Array densified(Engine& engine, const Array& array);
// Likewise, and of its compute type: for a kernel that reads each element many times.
Array widened(Engine& engine, const Array& array);

// Undoes broadcasting: sums `terms` over the axes where `target` has extent 1 or none.
void sum_to(Engine& engine, const Array& target, const Array& terms);

// Like Engine::multiply, followed by sum_to over the batch axes.
void multiply_and_sum_to(Engine& engine, const Array& target, const Array& left,
                         const Array& right);

template <class Action>
struct SideEffect {
  Action action;
  OC_HOST_DEVICE int64_t operator()(int64_t i) const {
    action(i);
    return 0;
  }
};

// Like map, for an action that stores its own results. No two may store to the same element.
template <class Action>
void for_each_position(const Job& job, int64_t count, Action action) {
  map(job.engine, job.engine.uncounted_scratch(OC_BOOL, {count}), SideEffect<Action>{action});
}

// Like map over `shape`, followed by sum_to. T is the compute type.
template <class T, class ValueAt>
void map_and_sum_to(const Job& job, const Array& target, const Shape& shape, ValueAt value_at) {
  const bool broadcast = target.size() != element_count(shape);
  const Array terms = broadcast ? job.scratch<T>(shape) : target;
  map(job.engine, terms, value_at);
  if (broadcast) sum_to(job.engine, target, terms);
}

}  // namespace opconform::kernels
