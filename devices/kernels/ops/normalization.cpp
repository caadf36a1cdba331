// Ops that rescale each row by statistics of that row, and then apply a weight and a bias.
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/extensions.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/intermediates.hpp"

namespace opconform::kernels::normalization_ops {
namespace {

enum class Statistics { kMeanAndVariance, kMeanSquare, kGiven };

// How a call's tensors are divided into rows.
struct Norm {
  Shape x;
  int64_t length;
  Shape parameter_shape;
  int trailing_axes = 0;  // The axes of x after those that the parameters span.
  Statistics statistics = Statistics::kMeanAndVariance;
  size_t weight = 1;  // The weight's input index. The bias is the next input.
  bool rows_are_channels = false;
  Shape per_row = {};  // The shape of a tensor with one element for each row.

  // A tensor like x, with its rows in row-major order.
  Array in_rows(const Array& array) const {
    if (!rows_are_channels) return array;
    Axes others = axis_range(1, array.rank());
    others[0] = 0;
    return array.with_last(others);
  }

  // A parameter or its gradient, with the rank of x.
  Array aligned(Array parameter) const {
    for (int i = 0; i < trailing_axes; ++i) parameter = parameter.unsqueezed(parameter.rank());
    return in_rows(parameter.padded_to(static_cast<int>(x.size())));
  }

  Shape shape_in_rows() const { return in_rows(Array::dense(nullptr, OC_FLOAT32, x)).shape; }

  // A parameter, checked, and repeated for every element of x.
  Array parameter(const Job& job, size_t index) const {
    const Array array = job.input(index);
    const oc_dtype dtype = job.call.dtype();
    require(array.shape == parameter_shape, "input ", index, " has shape ", array.shape, ", not ",
            parameter_shape);
    require(array.dtype == dtype || array.dtype == compute_dtype(dtype), "input ", index, " is ",
            dtype_name(array.dtype), " for ", dtype_name(dtype), " data");
    return aligned(array).broadcast_to(shape_in_rows());
  }
};

Norm layer_norm(const Call& call) {
  const Shape x = call.input(0).shape();
  const Shape row(x.begin() + axis_of(call), x.end());
  Norm norm{x, element_count(row), row};
  norm.per_row.assign(x.begin(), x.begin() + axis_of(call));
  norm.per_row.resize(x.size(), 1);
  return norm;
}

Norm rms_norm(const Call& call) {
  Norm norm = layer_norm(call);
  norm.statistics = Statistics::kMeanSquare;
  return norm;
}

// Rows of one channel of one image.
Norm per_channel(const Call& call) {
  const Shape x = call.input(0).shape();
  require(x.size() >= 2, "an input of shape ", x, " has no channels");
  return {x, element_count({x.begin() + 2, x.end()}), {x[1]}, static_cast<int>(x.size()) - 2};
}

Norm group_norm(const Call& call) {
  Norm norm = per_channel(call);
  const int64_t groups = call.attribute("groups").integer();
  require(groups > 0 && norm.x[1] % groups == 0, norm.x[1], " channels do not form ", groups,
          " groups");
  norm.length *= norm.x[1] / groups;
  norm.per_row = {norm.x[0], groups};
  return norm;
}

Norm batch_norm(const Call& call) {
  Norm norm = per_channel(call);
  norm.length *= norm.x[0];
  if (!call.attribute("training").flag()) norm.statistics = Statistics::kGiven;
  norm.weight = 3;
  norm.per_row = {norm.x[1]};
  norm.rows_are_channels = true;
  return norm;
}

// A weight or a bias, which is `neutral` if it is absent.
template <class T>
Elements<T> parameter_or(const Job& job, const Norm& norm, size_t index, double neutral) {
  if (job.call.has_input(index)) return Elements<T>(norm.parameter(job, index));
  const Array constant = job.engine.uncounted_scratch(dtype_of<T>(), {});
  fill(job.engine, constant, neutral);
  return Elements<T>(constant.broadcast_to(norm.x));
}

// The standard deviation of a row, from its sum of squares.
template <class T>
struct Deviation {
  T count;
  T epsilon;

  OC_HOST_DEVICE T operator()(T squares) const { return std::sqrt(squares / count + epsilon); }
};

// Rows before weight and bias: centered / deviation(squares).
template <class T>
struct Standardized {
  Elements<T> centered;
  Elements<T> squares;
  Deviation<T> deviation;
  std::optional<Elements<T>> totals;  // Of the rows, if they were centered.
};

// Uses the two-pass formula.
template <class T>
Standardized<T> standardize(const Rows<T>& rows, const Norm& norm) {
  const Job& job = rows.job;
  std::vector<Elements<T>> given;
  for (size_t index = 1; index < norm.weight; ++index)
    given.emplace_back(norm.parameter(job, index));
  const bool is_given = norm.statistics == Statistics::kGiven;
  const auto count = static_cast<T>(is_given ? 1 : rows.length);
  const auto epsilon = static_cast<T>(job.attribute("epsilon").real());

  Array values = norm.in_rows(job.input(0));
  std::optional<Elements<T>> totals;
  if (norm.statistics != Statistics::kMeanSquare) {
    const Elements<T> x(values);
    totals = is_given ? given[0] : rows.folded(Fold::kSum, values);
    const auto center = [=] OC_HOST_DEVICE(T value, T sum) { return value - sum / count; };
    values = rows.per_element(zipped(center, x, *totals));
  }
  const Elements<T> centered(values);
  return {centered,
          is_given ? given[1] : rows.summed(zipped(Multiply<T>{}, centered, centered)),
          {count, epsilon},
          totals};
}

// Each row's mean, if it was centered, and then the reciprocal of its deviation.
template <class T>
void store_statistics(const Job& job, const Norm& norm, const Standardized<T>& z) {
  const int64_t length = norm.length;
  const Deviation<T> deviation = z.deviation;
  if (z.totals) {
    const Elements<T> total = *z.totals;
    map(job.engine, job.result(1, dtype_of<T>(), norm.per_row),
        [=] OC_HOST_DEVICE(int64_t row) -> T {
          return length == 0 ? 0 : total[row * length] / deviation.count;
        });
  }
  const Elements<T> squares = z.squares;
  map(job.engine, job.result(z.totals ? 2 : 1, dtype_of<T>(), norm.per_row),
      [=] OC_HOST_DEVICE(int64_t row) -> T {
        return length == 0 ? 0 : 1 / deviation(squares[row * length]);
      });
}

template <class T>
void normalize(const Job& job, const Norm& norm) {
  const Standardized<T> z = standardize(Rows<T>(job, job.input(0), norm.length), norm);
  const Elements<T> weights = parameter_or<T>(job, norm, norm.weight, 1);
  const Elements<T> biases = parameter_or<T>(job, norm, norm.weight + 1, 0);
  const Deviation<T> deviation = z.deviation;
  const auto value = [=] OC_HOST_DEVICE(T centered, T squares, T weight, T bias) {
    return centered / deviation(squares) * weight + bias;
  };
  map(job.engine, norm.in_rows(job.result(norm.x)),
      zipped(value, z.centered, z.squares, weights, biases));
  if (has_extension(job.call, ".statistics")) store_statistics(job, norm, z);
}

template <class T>
struct TimesStandardized {
  Deviation<T> deviation;

  OC_HOST_DEVICE T operator()(T factor, T centered, T squares) const {
    return factor * (centered / deviation(squares));
  }
};

template <class T>
auto times_standardized(const Elements<T>& factors, const Standardized<T>& z) {
  return zipped(TimesStandardized<T>{z.deviation}, factors, z.centered, z.squares);
}

template <class T>
void input_gradient(const Rows<T>& rows, const Norm& norm, const Standardized<T>& z,
                    const Elements<T>& g) {
  const Array gradient = norm.in_rows(rows.job.gradient(0));
  const Elements<T> weights = parameter_or<T>(rows.job, norm, norm.weight, 1);
  const Array products = rows.per_element(zipped(Multiply<T>{}, g, weights));
  const Elements<T> weighted(products);
  const Deviation<T> deviation = z.deviation;
  if (norm.statistics == Statistics::kGiven) {
    const auto value = [=] OC_HOST_DEVICE(T h, T squares) { return h / deviation(squares); };
    return map(rows.job.engine, gradient, zipped(value, weighted, z.squares));
  }
  const bool centers = norm.statistics == Statistics::kMeanAndVariance;
  const Elements<T> totals = centers ? rows.folded(Fold::kSum, products) : weighted;
  const Elements<T> dots = rows.summed(times_standardized(weighted, z));
  const auto value = [=] OC_HOST_DEVICE(T h, T total, T dot, T centered, T squares) {
    const T mean = centers ? total / deviation.count : 0;
    const T scale = deviation(squares);
    return (h - mean - centered / scale * (dot / deviation.count)) / scale;
  };
  map(rows.job.engine, gradient, zipped(value, weighted, totals, dots, z.centered, z.squares));
}

template <class T>
void gradients(const Job& job, const Norm& norm) {
  const Rows<T> rows(job, job.input(0), norm.length);
  const Standardized<T> z = standardize(rows, norm);
  const Array cotangent = norm.in_rows(job.cotangent());
  const Elements<T> g(cotangent);
  if (job.call.wanted(0)) input_gradient(rows, norm, z, g);
  if (job.call.wanted(norm.weight)) {
    map_and_sum_to<T>(job, norm.aligned(job.gradient(norm.weight)), cotangent.shape,
                      times_standardized(g, z));
  }
  if (job.call.wanted(norm.weight + 1)) {
    sum_to(job.engine, norm.aligned(job.gradient(norm.weight + 1)), cotangent);
  }
}

template <Norm (*kNorm)(const Call&)>
struct Normalization {
  template <class T>
  static void forward(const Job& job) {
    normalize<T>(job, kNorm(job.call));
  }

  template <class T>
  static void backward(const Job& job) {
    gradients<T>(job, kNorm(job.call));
  }
};

template <Norm (*kNorm)(const Call&)>
Op normalization(const char* name) {
  if (kNorm == rms_norm) return define<Normalization<kNorm>>(name, 0, {"weight"});
  if (kNorm != batch_norm) return define<Normalization<kNorm>>(name, 0, {"weight", "bias"});
  return define<Normalization<kNorm>>(name, 0, {"mean", "variance", "weight", "bias"});
}

// In place, an element is last read by the step that writes it.
const Definitions definitions{
    normalization<layer_norm>("layer_norm"),
    normalization<layer_norm>("layer_norm.statistics"),
    forward_only(normalization<layer_norm>("layer_norm.in_place")),
    normalization<rms_norm>("rms_norm"),
    normalization<rms_norm>("rms_norm.statistics"),
    forward_only(normalization<rms_norm>("rms_norm.in_place")),
    normalization<group_norm>("group_norm"),
    normalization<group_norm>("group_norm.statistics"),
    forward_only(normalization<group_norm>("group_norm.in_place")),
    normalization<batch_norm>("batch_norm"),
    normalization<batch_norm>("batch_norm.statistics"),
    forward_only(normalization<batch_norm>("batch_norm.in_place")),
};

}  // namespace
}  // namespace opconform::kernels::normalization_ops
