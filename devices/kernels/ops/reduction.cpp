// Reductions over any set of axes.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/extensions.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/selection.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::reduction_ops {
namespace {

void reduce(const Job& job, const Reduction& reduction, Fold fold, const Array& result) {
  job.engine.reduce(fold, result, reduction.rows_of(job.input(0)), reduction.length);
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
  const Divisor length(reduction.length);
  const Elements<Bits> g(job.cotangent());
  map(job.engine, reduction.rows_of(job.gradient(0)),
      [=] OC_HOST_DEVICE(int64_t i) { return g[i / length]; });
}

void wide_sum(const Job& job) {
  const Reduction reduction(job.call, "axes");
  reduce(job, reduction, Fold::kSum, job.result(0, wide_dtype(job.call), reduction.result_shape));
}

// The cotangent is wider than the gradient.
void wide_sum_backward(const Job& job) {
  const Reduction reduction(job.call, "axes");
  const Array gradient = job.gradient(0).padded_to(1);
  const Array g = densified(job.engine, job.cotangent()).reshaped(reduction.kept_shape);
  const Array rounded = job.engine.scratch(gradient.dtype, g.shape);
  copy(job.engine, rounded, g);
  copy(job.engine, gradient, rounded.broadcast_to(gradient.shape));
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
    const Divisor length(reduction.length);
    const Elements<T> g(job.cotangent());
    map(job.engine, reduction.rows_of(job.gradient(0)),
        [=] OC_HOST_DEVICE(int64_t i) { return g[i / length] / static_cast<T>(length); });
  }
};

struct Product {
  template <class T>
  static void forward(const Job& job) {
    const Reduction reduction(job.call, "axes");
    reduce(job, reduction, Fold::kProduct, job.result(reduction.result_shape));
  }

  // Multiplies the factors before each element by those after it. Dividing the whole product by
  // the element would fail at zeros.
  template <class T>
  static void backward(const Job& job) {
    const Reduction reduction(job.call, "axes");
    const Divisor length(reduction.length);
    const Array from_start = job.scratch<T>({element_count(reduction.result_shape), length});
    const Array from_end = job.scratch<T>(from_start.shape);
    const Array factors = job.scratch<T>(from_start.shape);
    copy(job.engine, factors, reduction.rows_of(job.input(0)));
    job.engine.scan(Fold::kProduct, from_start, factors, length);
    job.engine.scan(Fold::kProduct, from_end.flipped(1), factors.flipped(1), length);
    const Elements<T> before(from_start);
    const Elements<T> after(from_end);
    const Elements<T> g(job.cotangent());
    map(job.engine, reduction.rows_of(job.gradient(0)), [=] OC_HOST_DEVICE(int64_t i) -> T {
      const int64_t column = i % length;
      return g[i / length] * (column > 0 ? before[i - 1] : 1) *
             (column + 1 < length ? after[i + 1] : 1);
    });
  }
};

template <Fold kFold>
void extreme(const Job& job) {
  const Reduction reduction = nonempty_reduction(job, "axes");
  reduce(job, reduction, kFold, job.result(reduction.result_shape));
}

template <Fold kFold, Fold kArgFold>
void extreme_with_indices(const Job& job) {
  extreme<kFold>(job);
  const Reduction reduction(job.call, "axes");
  reduce(job, reduction, kArgFold, job.result(1, OC_INT64, reduction.result_shape));
}

// The first of tied extremes takes the whole gradient.
template <Fold kArgFold>
void extreme_backward(const Job& job) {
  const Reduction reduction = nonempty_reduction(job, "axes");
  const Array winners = job.scratch<int64_t>(reduction.result_shape);
  reduce(job, reduction, kArgFold, winners);
  const Divisor length(reduction.length);
  const Elements<int64_t> winner(winners);
  const Elements<Bits> g(job.cotangent());
  map(job.engine, reduction.rows_of(job.gradient(0)), [=] OC_HOST_DEVICE(int64_t i) {
    return winner[i / length] == i % length ? g[i / length] : Bits{0};
  });
}

template <Fold kArgFold>
void position_of_extreme(const Job& job) {
  const Reduction reduction = nonempty_reduction(job, "axis");
  reduce(job, reduction, kArgFold, job.result(0, OC_INT64, reduction.result_shape));
}

void all_or_any(const Job& job, bool needs_all) {
  const Reduction reduction(job.call, "axes");
  const Array counts = job.scratch<int64_t>(reduction.result_shape);
  job.engine.reduce(Fold::kSum, counts, nonzero_flags(job, reduction.rows_of(job.input(0))),
                    reduction.length);
  const Elements<int64_t> count(counts);
  const int64_t needed = needs_all ? reduction.length : 1;
  map(job.engine, job.result(0, OC_BOOL, reduction.result_shape),
      [=] OC_HOST_DEVICE(int64_t i) -> int64_t { return count[i] >= needed ? 1 : 0; });
}

void all(const Job& job) { all_or_any(job, true); }
void any(const Job& job) { all_or_any(job, false); }

const Definitions definitions{
    {"sum", kNumbers, kAccumulates | kGradientMovesData, sum, sum_backward},
    {"sum.wide", kWidened, kAccumulates, wide_sum, wide_sum_backward},
    define<Mean>("mean", kAccumulates),
    define<Product, kNumbers>("prod"),
    {"max", kNumbers, kExact, extreme<Fold::kMax>, extreme_backward<Fold::kArgMax>},
    {"min", kNumbers, kExact, extreme<Fold::kMin>, extreme_backward<Fold::kArgMin>},
    {"max.indices", kNumbers, kExact, extreme_with_indices<Fold::kMax, Fold::kArgMax>,
     extreme_backward<Fold::kArgMax>},
    {"min.indices", kNumbers, kExact, extreme_with_indices<Fold::kMin, Fold::kArgMin>,
     extreme_backward<Fold::kArgMin>},
    {"argmax", kNumbers, kExact, position_of_extreme<Fold::kArgMax>, nullptr},
    {"argmin", kNumbers, kExact, position_of_extreme<Fold::kArgMin>, nullptr},
    {"all", kNumbersAndBool, kExact, all, nullptr},
    {"any", kNumbersAndBool, kExact, any, nullptr},
};

}  // namespace
}  // namespace opconform::kernels::reduction_ops
