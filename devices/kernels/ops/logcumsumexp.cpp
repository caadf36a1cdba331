// The running logsumexp, as a scan of sums that carry their own scale.
#include <algorithm>
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::logcumsumexp_ops {
namespace {

// Stands for weight * exp(exponent), which need not be in range.
template <class T>
struct Scaled {
  T exponent;
  T weight;
};

template <class T>
OC_HOST_DEVICE Scaled<T> merged(Scaled<T> a, Scaled<T> b) {
  // Equal infinities have no difference.
  if (a.exponent == b.exponent) return {a.exponent, a.weight + b.weight};
  const bool rises = exceeds(b.exponent, a.exponent);
  const Scaled<T> high = rises ? b : a;
  const Scaled<T> low = rises ? a : b;
  return {high.exponent, high.weight + low.weight * std::exp(low.exponent - high.exponent)};
}

template <class T>
struct ScaledElements {
  Elements<T> exponents, weights;

  OC_HOST_DEVICE Scaled<T> operator[](int64_t i) const { return {exponents[i], weights[i]}; }
  OC_HOST_DEVICE void store(int64_t i, Scaled<T> value) const {
    exponents.store(i, value.exponent);
    weights.store(i, value.weight);
  }
};

template <class T>
ScaledElements<T> scaled_scratch(const Job& job, int64_t count) {
  return {Elements<T>(job.scratch<T>({count})), Elements<T>(job.scratch<T>({count}))};
}

// The running sums of rows that are cut into blocks.
template <class T>
struct RunningSums {
  Divisor length, block, blocks;
  ScaledElements<T> within_block, through_block;

  OC_HOST_DEVICE Scaled<T> operator[](int64_t i) const {
    const int64_t own = i % length / block;
    if (own == 0) return within_block[i];
    return merged(through_block[i / length * blocks + own - 1], within_block[i]);
  }
};

// Scans each block, and then each row's totals of blocks. The arrays are not empty.
template <class T>
RunningSums<T> running_sums(const Job& job, const Array& exponents, const Array& weights) {
  const int64_t length = exponents.shape.back();
  const int64_t rows = exponents.size() / length;
  const int64_t block = std::max<int64_t>(64, std::llround(std::sqrt(length)));
  const int64_t blocks = (length + block - 1) / block;
  const ScaledElements<T> terms{Elements<T>(exponents), Elements<T>(weights)};
  const ScaledElements<T> within = scaled_scratch<T>(job, rows * length);
  const ScaledElements<T> through = scaled_scratch<T>(job, rows * blocks);
  for_each_position(job, rows * blocks, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t row_end = (i / blocks + 1) * length;
    const int64_t first = row_end - length + i % blocks * block;
    Scaled<T> sum = terms[first];
    within.store(first, sum);
    for (int64_t k = first + 1; k < first + block && k < row_end; ++k) {
      sum = merged(sum, terms[k]);
      within.store(k, sum);
    }
    through.store(i, sum);
  });
  for_each_position(job, rows, [=] OC_HOST_DEVICE(int64_t row) {
    for (int64_t k = row * blocks + 1; k < (row + 1) * blocks; ++k) {
      through.store(k, merged(through[k - 1], through[k]));
    }
  });
  return {Divisor(length), Divisor(block), Divisor(blocks), within, through};
}

// Sets `result` to the running logsumexp of each row, times `sign`.
template <class T>
void log_running_sums(const Job& job, const Array& result, const Array& rows, T sign) {
  const Array one = job.scratch<T>({});
  fill(job.engine, one, 1);
  const RunningSums<T> sums = running_sums<T>(job, rows, one.broadcast_to(rows.shape));
  map(job.engine, result, [=] OC_HOST_DEVICE(int64_t i) -> T {
    const Scaled<T> sum = sums[i];
    return sign * (sum.exponent + std::log(sum.weight));
  });
}

struct LogCumSumExp {
  template <class T>
  static void forward(const Job& job) {
    const int axis = axis_of(job.call);
    const Array x = job.input(0);
    const Array result = job.result(x.shape);
    if (x.size() > 0) log_running_sums<T>(job, rows_along(result, axis), rows_along(x, axis), 1);
  }

  // exp(x) times the sum of cotangent * exp(-y) from there to the end. The stored y may be too
  // coarse for that, so it is found again.
  template <class T>
  static void backward(const Job& job) {
    const int axis = axis_of(job.call);
    const Array gradient = rows_along(job.gradient(0), axis);
    if (gradient.size() == 0) return;
    const int last = gradient.rank() - 1;
    const Array rows = rows_along(job.input(0), axis);
    const Array negated = job.scratch<T>(rows.shape);
    log_running_sums<T>(job, negated, rows, -1);
    const RunningSums<T> sums = running_sums<T>(job, negated.flipped(last),
                                                rows_along(job.cotangent(), axis).flipped(last));
    const Elements<T> x(rows.flipped(last));
    map(job.engine, gradient.flipped(last), [=] OC_HOST_DEVICE(int64_t i) -> T {
      const Scaled<T> sum = sums[i];
      return sum.weight * std::exp(x[i] + sum.exponent);
    });
  }
};

const Definitions definitions{define<LogCumSumExp>("logcumsumexp")};

}  // namespace
}  // namespace opconform::kernels::logcumsumexp_ops
