// Reductions over any set of axes.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/ops/transfer.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::kernels {
namespace {

// The input, or its gradient, with one row per result.
Array rows_of(const Array& array, const Reduction& reduction) {
  return array.padded_to(1).with_last(reduction.axes);
}

void reduce(const Job& job, const Reduction& reduction, Fold fold, const Array& result) {
  job.engine.reduce(fold, result, rows_of(job.input(0), reduction), reduction.length);
}

Reduction nonempty_reduction(const Job& job, const char* axes_attribute) {
  Reduction reduction(job.call, axes_attribute);
  require(reduction.length > 0, "there is nothing to reduce in shape ", job.call.input(0).shape());
  return reduction;
}

void sum(const Job& job) {
  const Reduction reduction(job.call, "axes");
  reduce(job, reduction, Fold::kSum, job.result(reduction.result_shape));
}

void sum_backward(const Job& job) {
  const Reduction reduction(job.call, "axes");
  const int64_t length = reduction.length;
  const Elements<Bits> g(job.cotangent());
  map(job.engine, rows_of(job.gradient(0), reduction),
      [=] OC_HOST_DEVICE(int64_t i) { return g[i / length]; });
}

struct Mean {
  template <class T>
  static void forward(const Job& job) {
    const Reduction reduction(job.call, "axes");
    const Array sums = job.scratch<T>(reduction.result_shape);
    reduce(job, reduction, Fold::kSum, sums);
    const Elements<T> total(sums);
    const auto count = static_cast<T>(reduction.length);
    map(job.engine, job.result(reduction.result_shape),
        [=] OC_HOST_DEVICE(int64_t i) { return total[i] / count; });
  }

  template <class T>
  static void backward(const Job& job) {
    const Reduction reduction(job.call, "axes");
    const int64_t length = reduction.length;
    const Elements<T> g(job.cotangent());
    map(job.engine, rows_of(job.gradient(0), reduction),
        [=] OC_HOST_DEVICE(int64_t i) { return g[i / length] / static_cast<T>(length); });
  }
};

void maximum(const Job& job) {
  const Reduction reduction = nonempty_reduction(job, "axes");
  reduce(job, reduction, Fold::kMax, job.result(reduction.result_shape));
}

// The first of tied maxima takes the whole gradient.
void maximum_backward(const Job& job) {
  const Reduction reduction = nonempty_reduction(job, "axes");
  const Array winners = job.scratch<int64_t>(reduction.result_shape);
  reduce(job, reduction, Fold::kArgMax, winners);
  const int64_t length = reduction.length;
  const Elements<int64_t> winner(winners);
  const Elements<Bits> g(job.cotangent());
  map(job.engine, rows_of(job.gradient(0), reduction), [=] OC_HOST_DEVICE(int64_t i) {
    return winner[i / length] == i % length ? g[i / length] : Bits{0};
  });
}

void argmax(const Job& job) {
  const Reduction reduction = nonempty_reduction(job, "axis");
  reduce(job, reduction, Fold::kArgMax, job.result(0, OC_INT64, reduction.result_shape));
}

const Definitions definitions{
    {"sum", kNumbers, kAccumulates | kGradientMovesData, sum, sum_backward},
    define<Mean>("mean", kAccumulates),
    {"max", kNumbers, kExact, maximum, maximum_backward},
    {"argmax", kNumbers, kExact, argmax, nullptr},
};

}  // namespace
}  // namespace opconform::kernels
