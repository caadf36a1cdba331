// Ops that rescale each row by statistics of that row.
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/ops/transfer.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::kernels {
namespace {

// Rows of equal length, and the intermediate arrays of an op on them. T is the compute type.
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
};

struct Softmax {
  template <class T>
  static void forward(const Job& job) {
    const int axis = axis_of(job.call);
    const Array input = job.input(0);
    const Array logits = rows_along(input, axis);
    const Rows<T> rows(job, logits, logits.shape.back());
    const Elements<T> x(logits);
    const Elements<T> largest = rows.folded(Fold::kMax, logits);
    const Array weights =
        rows.per_element([=] OC_HOST_DEVICE(int64_t i) { return std::exp(x[i] - largest[i]); });
    const Elements<T> weight(weights);
    const Elements<T> total = rows.folded(Fold::kSum, weights);
    map(job.engine, rows_along(job.result(input.shape), axis),
        [=] OC_HOST_DEVICE(int64_t i) { return weight[i] / total[i]; });
  }

  template <class T>
  static void backward(const Job& job) {
    const int axis = axis_of(job.call);
    const Array gradient = rows_along(job.gradient(0), axis);
    const Rows<T> rows(job, gradient, gradient.shape.back());
    const Elements<T> y(rows_along(job.output(), axis));
    const Elements<T> g(rows_along(job.cotangent(), axis));
    const Elements<T> dot = rows.folded(
        Fold::kSum, rows.per_element([=] OC_HOST_DEVICE(int64_t i) { return g[i] * y[i]; }));
    map(job.engine, gradient, [=] OC_HOST_DEVICE(int64_t i) { return y[i] * (g[i] - dot[i]); });
  }
};

// An optional weight or bias, repeated for every row.
template <class T>
struct Parameter {
  Parameter(const Job& job, size_t index, T neutral)
      : present(job.call.has_input(index)),
        neutral(neutral),
        values(present ? job.input(index).broadcast_to(job.call.input(0).shape()) : Array{}) {}

  OC_HOST_DEVICE T operator[](int64_t i) const { return present ? values[i] : neutral; }

  bool present;
  T neutral;
  Elements<T> values;
};

// Rows with zero mean and unit variance, by the two-pass formula.
template <class T>
struct Standardized {
  Elements<T> centered;
  Elements<T> sum_of_squares;
  T length;
  T epsilon;

  OC_HOST_DEVICE T deviation(int64_t i) const {
    return std::sqrt(sum_of_squares[i] / length + epsilon);
  }
  OC_HOST_DEVICE T operator[](int64_t i) const { return centered[i] / deviation(i); }
};

template <class T>
Standardized<T> standardize(const Rows<T>& rows, const Array& input) {
  const auto length = static_cast<T>(rows.length);
  const Elements<T> x(input);
  const Elements<T> total = rows.folded(Fold::kSum, input);
  const Elements<T> centered(
      rows.per_element([=] OC_HOST_DEVICE(int64_t i) { return x[i] - total[i] / length; }));
  const Array squares =
      rows.per_element([=] OC_HOST_DEVICE(int64_t i) { return centered[i] * centered[i]; });
  return {centered, rows.folded(Fold::kSum, squares), length,
          static_cast<T>(rows.job.attribute("epsilon").real())};
}

// Checks the weight and bias against the normalised axes.
int64_t normalized_length(const Job& job) {
  const Array x = job.input(0);
  const Shape normalized(x.shape.begin() + axis_of(job.call), x.shape.end());
  for (const size_t index : {1, 2}) {
    if (!job.call.has_input(index)) continue;
    const Array parameter = job.input(index);
    require(parameter.shape == normalized, "input ", index, " has shape ", parameter.shape,
            ", not ", normalized);
    require(parameter.dtype == x.dtype || parameter.dtype == compute_dtype(x.dtype), "input ",
            index, " is ", dtype_name(parameter.dtype), " for ", dtype_name(x.dtype), " data");
  }
  return element_count(normalized);
}

struct LayerNorm {
  template <class T>
  static void forward(const Job& job) {
    const Array x = job.input(0);
    const Rows<T> rows(job, x, normalized_length(job));
    const Standardized<T> z = standardize(rows, x);
    const Parameter<T> weight(job, 1, 1);
    const Parameter<T> bias(job, 2, 0);
    map(job.engine, job.result(x.shape),
        [=] OC_HOST_DEVICE(int64_t i) { return z[i] * weight[i] + bias[i]; });
  }

  template <class T>
  static void backward(const Job& job) {
    const Array x = job.input(0);
    const Rows<T> rows(job, x, normalized_length(job));
    const Standardized<T> z = standardize(rows, x);
    const Elements<T> g(job.cotangent());
    if (job.call.wanted(0)) input_gradient(rows, z, g);
    if (job.call.wanted(1)) {
      map_and_sum_to<T>(job, job.gradient(1), x.shape,
                        [=] OC_HOST_DEVICE(int64_t i) { return g[i] * z[i]; });
    }
    if (job.call.wanted(2)) sum_to(job.engine, job.gradient(2), job.cotangent());
  }

  template <class T>
  static void input_gradient(const Rows<T>& rows, const Standardized<T>& z, const Elements<T>& g) {
    const Parameter<T> weight(rows.job, 1, 1);
    const Array weighted =
        rows.per_element([=] OC_HOST_DEVICE(int64_t i) { return g[i] * weight[i]; });
    const Elements<T> h(weighted);
    const Elements<T> total = rows.folded(Fold::kSum, weighted);
    const Elements<T> dot = rows.folded(
        Fold::kSum, rows.per_element([=] OC_HOST_DEVICE(int64_t i) { return h[i] * z[i]; }));
    map(rows.job.engine, rows.job.gradient(0), [=] OC_HOST_DEVICE(int64_t i) {
      return (h[i] - total[i] / z.length - z[i] * (dot[i] / z.length)) / z.deviation(i);
    });
  }
};

const Definitions definitions{
    define<Softmax>("softmax"),
    define<LayerNorm>("layer_norm", kTakesFloat32Parameters),
};

}  // namespace
}  // namespace opconform::kernels
