// Running sums and products along one axis.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/extensions.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::scan_ops {
namespace {

void accumulate(const Job& job, Fold fold, const Array& result, const Array& terms, bool reverse) {
  if (result.size() == 0) return;
  Array target = rows_along(result, axis_of(job.call));
  Array source = rows_along(terms, axis_of(job.call));
  const int last = source.rank() - 1;
  int64_t length = source.shape[last];
  if (reverse) {
    target = target.flipped(last);
    source = source.flipped(last);
  }
  if (job.attribute("exclusive").flag()) {
    --length;
    fill(job.engine, target.sliced(last, 0, 1), fold == Fold::kSum ? 0 : 1);
    target = target.sliced(last, 1, length);
    source = source.sliced(last, 0, length);
  }
  job.engine.scan(fold, target, source, length);
}

void accumulate_input(const Job& job, Fold fold) {
  axis_of(job.call);  // An invalid call declares no result.
  const Array x = job.input(0);
  const oc_dtype dtype = has_extension(job.call, ".wide") ? wide_dtype(job.call) : job.call.dtype();
  accumulate(job, fold, job.result(0, dtype, x.shape), x, job.attribute("reverse").flag());
}

void cumsum(const Job& job) { accumulate_input(job, Fold::kSum); }

void cumsum_backward(const Job& job) {
  accumulate(job, Fold::kSum, job.gradient(0), job.cotangent(), !job.attribute("reverse").flag());
}

struct CumProd {
  template <class T>
  static void forward(const Job& job) {
    accumulate_input(job, Fold::kProduct);
  }

  // A factor is divided out of the weighted products that hold it. The first zero of a row is
  // replaced by 1 instead, and any later one leaves only products of 0.
  template <class T>
  static void backward(const Job& job) {
    const bool reverse = job.attribute("reverse").flag();
    const Array input = job.input(0);
    const Elements<T> x(input);
    const Array zeros = job.scratch<bool>(input.shape);
    map(job.engine, zeros, [=] OC_HOST_DEVICE(int64_t i) -> int64_t { return x[i] == 0 ? 1 : 0; });
    const Array counts = job.scratch<int64_t>(input.shape);
    accumulate(job, Fold::kSum, counts, zeros, reverse);

    const int64_t own = job.attribute("exclusive").flag() ? 0 : 1;
    const Elements<int64_t> zeros_so_far(counts);
    const Array patched = job.scratch<T>(input.shape);
    map(job.engine, patched, [=] OC_HOST_DEVICE(int64_t i) -> T {
      return x[i] == 0 && zeros_so_far[i] == own ? 1 : x[i];
    });

    const Elements<T> sums(weighted_sums<T>(job, input));
    const Elements<T> patched_sums(weighted_sums<T>(job, patched));
    map(job.engine, job.gradient(0), [=] OC_HOST_DEVICE(int64_t i) -> T {
      if (x[i] != 0) return sums[i] / x[i];
      return zeros_so_far[i] == own ? patched_sums[i] : 0;
    });
  }

  // For each factor, the sum of the running products that hold it, each times its cotangent.
  template <class T>
  static Array weighted_sums(const Job& job, const Array& factors) {
    const bool reverse = job.attribute("reverse").flag();
    const Array terms = job.scratch<T>(factors.shape);
    accumulate(job, Fold::kProduct, terms, factors, reverse);
    const Elements<T> product(terms);
    const Elements<T> g(job.cotangent());
    map(job.engine, terms, [=] OC_HOST_DEVICE(int64_t i) -> T { return g[i] * product[i]; });
    Array sums = job.scratch<T>(factors.shape);
    accumulate(job, Fold::kSum, sums, terms, !reverse);
    return sums;
  }
};

const Definitions definitions{
    {"cumsum", kNumbers, 0, cumsum, cumsum_backward},
    {"cumsum.wide", kWidened, 0, cumsum, cumsum_backward},
    define<CumProd, kNumbers>("cumprod"),
};

}  // namespace
}  // namespace opconform::kernels::scan_ops
