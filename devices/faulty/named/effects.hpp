// What several named faults ask of a call, or do to its results.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "devices/faulty/engine.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::faulty {

// Also stands for garbage, where a report does not say which wrong values came out.
inline void zero(const Array& array) {
  Numbers(array).update([](int64_t, Number) { return 0; });
}

// Zeroes the slices along an axis from `first` on, if there are any.
inline void zero_from(const Array& array, int axis, int64_t first) {
  if (array.shape[axis] > first) zero(array.sliced(axis, first, array.shape[axis] - first));
}

// The product of the extents from `axis` on.
inline int64_t size_from(const Shape& shape, int axis) {
  return kernels::element_count({shape.begin() + axis, shape.end()});
}

// Of a 4-D array whose channels are innermost, and which is not also row-major.
inline bool is_channels_last(const Array& x) {
  return x.rank() == 4 && !x.is_dense() && x.permuted({0, 2, 3, 1}).is_dense();
}

// For a unary op: each result becomes change(position, x, right result). The input is read first,
// since the result may overwrite it.
template <class Change>
void run_changing(const Call& call, Change change) {
  const Numbers input(call.input(0));
  std::vector<float> x(input.size());
  for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(input[i]);
  Numbers(run(call).at(0)).update([&](int64_t i, Number y) -> Number {
    return change(i, x[i], y);
  });
}

// For a binary op: each result becomes change(x, y, right result).
template <class Change>
void run_changing_pairs(const Call& call, size_t result, Change change) {
  const Shape shape = kernels::broadcast_shapes(call.input(0).shape(), call.input(1).shape());
  HookedEngine copies({});
  const Numbers x(copies.copy_of(array_of(call.input(0)).broadcast_to(shape)));
  const Numbers y(copies.copy_of(array_of(call.input(1)).broadcast_to(shape)));
  const std::map<size_t, Array> results = run(call);
  if (!results.contains(result) || results.at(result).shape != shape) return;
  Numbers(results.at(result)).update([&](int64_t i, Number z) { return change(x[i], y[i], z); });
}

}  // namespace opconform::faulty
