// What softmax and its relatives share.
#pragma once

#include <cmath>

#include "devices/kernels/steps/intermediates.hpp"

namespace opconform::kernels {

// exp(x - max(x)) along each row, and its sum.
template <class T>
struct Exponentials {
  Elements<T> x, largest, weight, total;

  OC_HOST_DEVICE T softmax(int64_t i) const { return weight[i] / total[i]; }
  OC_HOST_DEVICE T log_softmax(int64_t i) const { return x[i] - largest[i] - std::log(total[i]); }
};

// These are static because nvcc sets up the copying of a host-device lambda separately in each
// translation unit, so the linker must not merge functions that contain one.
template <class T>
static Exponentials<T> exponentiate(const Rows<T>& rows, const Array& logits) {
  const Elements<T> x(logits);
  const Elements<T> largest = rows.folded(Fold::kMax, logits);
  const Array weights = rows.per_element(
      zipped([] OC_HOST_DEVICE(T logit, T shift) { return std::exp(logit - shift); }, x, largest));
  return {x, largest, Elements<T>(weights), rows.folded(Fold::kSum, weights)};
}

// The weights of attention: a row whose scores are all -inf gives zeros.
template <class T>
static Array softmax_or_zeros(const Rows<T>& rows, const Exponentials<T>& row) {
  const auto softmax = [] OC_HOST_DEVICE(T largest, T weight, T total) {
    return largest == lowest_value<T>() ? 0 : weight / total;
  };
  return rows.per_element(zipped(softmax, row.largest, row.weight, row.total));
}

// Sets `gradient` to that of a softmax's input.
template <class T>
static void softmax_gradient(const Rows<T>& rows, const Array& gradient, const Array& output,
                             const Array& cotangent) {
  const Elements<T> y(output);
  const Elements<T> g(cotangent);
  const Elements<T> dot = rows.summed(zipped(Multiply<T>{}, g, y));
  const auto of_logit = [] OC_HOST_DEVICE(T y, T g, T dot) { return y * (g - dot); };
  map(rows.job.engine, gradient, zipped(of_logit, y, g, dot));
}

}  // namespace opconform::kernels
