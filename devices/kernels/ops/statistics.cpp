// Reductions that take several passes over their rows.
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::statistics_ops {
namespace {

// A call's input as rows, and the steps over them. Elements are numbered row after row.
template <class T>
struct ReductionRows {
  explicit ReductionRows(const Job& job)
      : job(job), reduction(job.call, "axes"), input(reduction.rows_of(job.input(0))) {}

  template <class Result = T>
  Elements<Result> folded(Fold fold, const Array& terms) const {
    const Array results = job.scratch<Result>(reduction.result_shape);
    job.engine.reduce(fold, results, terms, reduction.length);
    return Elements<Result>(results);
  }

  template <class ValueAt>
  Array terms(ValueAt value_at) const {
    Array values = job.scratch<T>(input.shape);
    map(job.engine, values, value_at);
    return values;
  }

  Array result() const { return job.result(reduction.result_shape); }
  Array gradient() const { return reduction.rows_of(job.gradient(0)); }

  const Job& job;
  Reduction reduction;
  Array input;
};

// Exponentials are taken relative to the largest element, unless that would give NaN.
template <class T>
struct ShiftedExponentials {
  Elements<T> x, largest;
  Divisor length;

  static ShiftedExponentials of(const ReductionRows<T>& rows) {
    return {Elements<T>(rows.input), rows.folded(Fold::kMax, rows.input),
            Divisor(rows.reduction.length)};
  }
  OC_HOST_DEVICE T shift(int64_t row) const {
    const T value = largest[row];
    return std::isfinite(value) ? value : 0;
  }
  OC_HOST_DEVICE T operator()(int64_t i) const { return std::exp(x[i] - shift(i / length)); }
};

struct LogSumExp {
  template <class T>
  static void forward(const Job& job) {
    const ReductionRows<T> rows(job);
    const auto weight = ShiftedExponentials<T>::of(rows);
    const Elements<T> total = rows.folded(Fold::kSum, rows.terms(weight));
    map(job.engine, rows.result(),
        [=] OC_HOST_DEVICE(int64_t row) -> T { return weight.shift(row) + std::log(total[row]); });
  }

  template <class T>
  static void backward(const Job& job) {
    const ReductionRows<T> rows(job);
    const auto weight = ShiftedExponentials<T>::of(rows);
    const Elements<T> total = rows.folded(Fold::kSum, rows.terms(weight));
    const Elements<T> g(job.cotangent());
    map(job.engine, rows.gradient(), [=] OC_HOST_DEVICE(int64_t i) -> T {
      const int64_t row = i / weight.length;
      return g[row] * (weight(i) / total[row]);
    });
  }
};

template <class T>
struct Deviations {
  Elements<T> x, total;
  Divisor length;
  T degrees_of_freedom;  // NaN unless it is positive.

  static Deviations of(const ReductionRows<T>& rows) {
    const int64_t length = rows.reduction.length;
    const double degrees_of_freedom =
        static_cast<double>(length) - rows.job.attribute("correction").real();
    return {Elements<T>(rows.input), rows.folded(Fold::kSum, rows.input), Divisor(length),
            static_cast<T>(degrees_of_freedom > 0 && length > 0 ? degrees_of_freedom : NAN)};
  }
  OC_HOST_DEVICE T operator[](int64_t i) const {
    return x[i] - total[i / length] / static_cast<T>(length);
  }
};

// `values` is anything with an element at each position.
template <class T, class Values>
Elements<T> sums_of_squares(const ReductionRows<T>& rows, const Values values) {
  return rows.folded(Fold::kSum, rows.terms([=] OC_HOST_DEVICE(int64_t i) -> T {
    const T value = values[i];
    return value * value;
  }));
}

// The variance, or with kRoot the standard deviation.
template <bool kRoot>
struct Variance {
  template <class T>
  static void forward(const Job& job) {
    const ReductionRows<T> rows(job);
    const auto deviation = Deviations<T>::of(rows);
    const Elements<T> squares = sums_of_squares(rows, deviation);
    map(job.engine, rows.result(), [=] OC_HOST_DEVICE(int64_t row) -> T {
      const T variance = squares[row] / deviation.degrees_of_freedom;
      return kRoot ? std::sqrt(variance) : variance;
    });
  }

  template <class T>
  static void backward(const Job& job) {
    const ReductionRows<T> rows(job);
    const auto deviation = Deviations<T>::of(rows);
    const Elements<T> g(job.cotangent());
    if (!kRoot) {
      return map(job.engine, rows.gradient(), [=] OC_HOST_DEVICE(int64_t i) -> T {
        return 2 * g[i / deviation.length] * deviation[i] / deviation.degrees_of_freedom;
      });
    }
    const Elements<T> squares = sums_of_squares(rows, deviation);
    map(job.engine, rows.gradient(), [=] OC_HOST_DEVICE(int64_t i) -> T {
      const int64_t row = i / deviation.length;
      const T divisor = std::sqrt(squares[row] * deviation.degrees_of_freedom);
      return divisor == 0 ? 0 : g[row] * deviation[i] / divisor;
    });
  }
};

struct VectorNorm {
  static double order(const Job& job, const Reduction& reduction) {
    const double ord = job.attribute("ord").real();
    require(ord == 1 || ord == 2 || ord == INFINITY, "ord is ", ord, ", not 1, 2 or infinity");
    require(ord != INFINITY || reduction.length > 0, "there is no largest magnitude in shape ",
            job.call.input(0).shape());
    return ord;
  }

  template <class T>
  static Array magnitudes(const ReductionRows<T>& rows) {
    const Elements<T> x(rows.input);
    return rows.terms([=] OC_HOST_DEVICE(int64_t i) -> T { return std::fabs(x[i]); });
  }

  template <class T>
  static void forward(const Job& job) {
    const ReductionRows<T> rows(job);
    const double ord = order(job, rows.reduction);
    if (ord != 2) {
      return job.engine.reduce(ord == 1 ? Fold::kSum : Fold::kMax, rows.result(), magnitudes(rows),
                               rows.reduction.length);
    }
    const Elements<T> squares = sums_of_squares(rows, Elements<T>(rows.input));
    map(job.engine, rows.result(),
        [=] OC_HOST_DEVICE(int64_t row) -> T { return std::sqrt(squares[row]); });
  }

  template <class T>
  static void backward(const Job& job) {
    const ReductionRows<T> rows(job);
    const double ord = order(job, rows.reduction);
    const Divisor length(rows.reduction.length);
    const Elements<T> x(rows.input);
    const Elements<T> g(job.cotangent());
    if (ord == 1) {
      return map(job.engine, rows.gradient(),
                 [=] OC_HOST_DEVICE(int64_t i) -> T { return with_sign_of(x[i], g[i / length]); });
    }
    if (ord == 2) {
      const Elements<T> squares = sums_of_squares(rows, x);
      return map(job.engine, rows.gradient(), [=] OC_HOST_DEVICE(int64_t i) -> T {
        const T norm = std::sqrt(squares[i / length]);
        return norm == 0 ? 0 : g[i / length] * (x[i] / norm);
      });
    }
    const auto winner = rows.template folded<int64_t>(Fold::kArgMax, magnitudes(rows));
    map(job.engine, rows.gradient(), [=] OC_HOST_DEVICE(int64_t i) -> T {
      return winner[i / length] == i % length ? with_sign_of(x[i], g[i / length]) : 0;
    });
  }

  template <class T>
  OC_HOST_DEVICE static T with_sign_of(T x, T cotangent) {
    return x == 0 ? 0 : (x < 0 ? -cotangent : cotangent);
  }
};

const Definitions definitions{
    define<LogSumExp>("logsumexp"),
    define<Variance<false>>("var"),
    define<Variance<true>>("std"),
    define<VectorNorm>("vector_norm"),
};

}  // namespace
}  // namespace opconform::kernels::statistics_ops
