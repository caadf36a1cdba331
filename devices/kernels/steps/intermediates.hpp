// Steps on the scratch arrays that lie between the stages of an op. T is the compute type.
#pragma once

#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels {

template <class T>
struct Multiply {
  OC_HOST_DEVICE T operator()(T a, T b) const { return a * b; }
};

template <class T>
Array multiplied(const Job& job, const Array& left, const Array& right) {
  Shape shape = left.shape;
  shape.back() = right.shape.back();
  Array product = job.scratch<T>(shape);
  job.engine.multiply(product, left, right);
  return product;
}

// Static because nvcc sets up the copying of a host-device lambda separately in each translation
// unit, so the linker must not merge functions that contain one.
template <class T>
static void scale_into(const Job& job, const Array& result, const Array& source, T factor) {
  map(job.engine, result,
      zipped([=] OC_HOST_DEVICE(T x) { return factor * x; }, Elements<T>(source)));
}

// Rows of equal length.
template <class T>
struct Rows {
  const Job& job;
  int64_t count;
  int64_t length;

  Rows(const Job& job, const Array& array, int64_t length)
      : job(job), count(length == 0 ? 0 : array.size() / length), length(length) {}

  template <class ValueAt>
  Array per_element(ValueAt value_at) const {
    Array values = job.scratch<T>({count, length});
    map(job.engine, values, value_at);
    return values;
  }

  // Each row's fold, repeated along the row.
  Elements<T> folded(Fold fold, const Array& terms) const {
    const Array results = job.scratch<T>({count, 1});
    job.engine.reduce(fold, results, terms, length);
    return Elements<T>(results.broadcast_to({count, length}));
  }

  template <class ValueAt>
  Elements<T> summed(ValueAt value_at) const {
    return folded(Fold::kSum, per_element(value_at));
  }
};

}  // namespace opconform::kernels
