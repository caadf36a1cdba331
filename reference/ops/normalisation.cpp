#include "reference/families/ranged.hpp"
#include "reference/families/rows.hpp"
#include "reference/families/slice_axes.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/functions.hpp"
#include "reference/numbers/running_mean.hpp"

namespace opconform::normalisation_ops {
namespace {

constexpr size_t kX = 0;
constexpr size_t kMean = 1;
constexpr size_t kVariance = 2;

/// Which elements of a call are normalised together, and how they are then scaled and shifted.
struct Norm {
  enum class Statistics { mean_and_variance, mean_square, given };

  /// x, seen in this shape, has rows along the flagged axes.
  Shape view;
  std::vector<bool> along;
  /// The shape in which each parameter broadcasts against x.
  Shape parameter;
  bool per_channel = false;
  Statistics statistics = Statistics::mean_and_variance;
  /// The bias follows it.
  size_t weight = 1;

  [[nodiscard]] Rows rows() const { return {view, along}; }
};

Norm layer_norm(const Call& call) {
  const Shape& x = call.input(kX).shape;
  const size_t axis = resolve_axis(call.attributes.integer("axis"), x.size());
  Norm norm{x, std::vector<bool>(axis), Shape(x.begin() + axis, x.end())};
  norm.along.resize(x.size(), true);
  return norm;
}

Norm rms_norm(const Call& call) {
  Norm norm = layer_norm(call);
  norm.statistics = Norm::Statistics::mean_square;
  return norm;
}

/// [channels, 1, ...]
Shape per_channel(const Shape& x) {
  require(x.size() >= 2, "x must have a batch axis and a channel axis");
  Shape shape(x.size() - 1, 1);
  shape[0] = x[1];
  return shape;
}

Norm group_norm(const Call& call) {
  const Shape& x = call.input(kX).shape;
  Norm norm{.along = {false, false, true}, .parameter = per_channel(x), .per_channel = true};
  const int64_t groups = call.attributes.integer("groups");
  require(groups > 0 && x[1] % groups == 0, "groups must divide the channels");
  norm.view = {x[0], x[1] == 0 ? 0 : groups, element_count(std::span(x).subspan(1)) / groups};
  return norm;
}

Norm batch_norm(const Call& call) {
  const Shape& x = call.input(kX).shape;
  Norm norm{x, std::vector<bool>(x.size(), true), per_channel(x), true};
  norm.along[1] = false;
  if (!call.attributes.flag("training")) norm.statistics = Norm::Statistics::given;
  norm.weight = kVariance + 1;
  return norm;
}

inline Ball centred(Ball x, Ball mean) {
  Ball difference = x - mean;
  // Kernels fold the subtraction into x * scale + shift.
  if (difference.is_finite())
    difference.radius += 2 * current_arithmetic.step.relative * (x.reach() + mean.reach());
  return difference;
}

/// One row at a time before weight and bias, and the factor that scaled it.
class Standardised {
 public:
  Row values;
  Ball scale;

  Standardised(const Norm& norm, const Call& call, const Rows& rows)
      : statistics_(norm.statistics),
        call_(call),
        rows_(rows),
        epsilon_(constant(call.attributes.real("epsilon"))) {}

  void read(int64_t row) {
    rows_.read(call_.input(kX).reals, row, values);
    const bool given = statistics_ == Norm::Statistics::given;
    if (statistics_ != Norm::Statistics::mean_square) {
      const Ball mean = given ? call_.input(kMean).reals[row] : running_mean(values);
      for (Ball& value : values) value = centred(value, mean);
    }
    const Ball variance = given ? call_.input(kVariance).reals[row] : mean_square();
    scale = 1 / real::sqrt(variance + epsilon_);
    for (const Ball factor = scale; Ball & value : values) value = value * factor;
  }

 private:
  [[nodiscard]] Ball mean_square() const {
    Sum<> squares;
    for (const Ball& value : values) squares.add_product(value, value);
    return squares.mean(std::ssize(values));
  }

  Norm::Statistics statistics_;
  const Call& call_;
  const Rows& rows_;
  Ball epsilon_;
};

/// The weight or the bias, which is `neutral` throughout if it is absent.
Row parameter_or(const Norm& norm, const Call& call, size_t input, Ball neutral) {
  return call.has(input) ? call.input(input).reals : Row(element_count(norm.parameter), neutral);
}

void normalise(const Norm& norm, const Call& call, Tensor& y) {
  const Rows rows = norm.rows();
  const IndexMap parameters = broadcast_positions(norm.parameter, y.shape);
  const Row weights = parameter_or(norm, call, norm.weight, 1);
  const Row biases = parameter_or(norm, call, norm.weight + 1, 0);
  Standardised x(norm, call, rows);
  for (int64_t row = 0; row < rows.count(); ++row) {
    x.read(row);
    for (int64_t i = 0; i < rows.length(); ++i) {
      const int64_t position = rows.position(row, i);
      const Ball weight = weights[parameters[position]];
      const Ball bias = biases[parameters[position]];
      Ball& result = y.reals[position] = x.values[i] * weight + bias;
      if (!norm.per_channel) continue;
      // A channel's parameters are folded into the scale and the shift too.
      if (result.is_finite()) result.radius += current_arithmetic.step.relative * bias.reach();
      if (std::isinf(weight.value) || std::isinf(bias.value)) result = unconstrained(result.value);
    }
  }
}

/// How far from zero a row's standardised values can be. Whatever mean a kernel finds, its sum of
/// squares is no less than any one square, which limits them to the root of the row's length.
/// Nothing if the scale may be infinite, or make an element overflow.
std::optional<double> reach_of_standardised(const Norm& norm, const Row& x, Ball epsilon) {
  if (!std::ranges::all_of(x, &Ball::is_finite)) return std::nullopt;
  const StepLoss& step = current_arithmetic.step;
  const StepLoss& sum = current_arithmetic.sum;
  const auto count = static_cast<double>(x.size());
  const double top = std::ranges::max(x, {}, &Ball::low).low();
  const double bottom = std::ranges::min(x, {}, &Ball::high).high();
  const double largest = std::ranges::max(x, {}, &Ball::reach).reach();
  const bool centres = norm.statistics == Norm::Statistics::mean_and_variance;
  const double lost_in_centring = centres ? 4 * std::max(step.relative, sum.relative) * largest : 0;
  const double deviation =
      std::max(centres ? (top - bottom - lost_in_centring) / 2 : std::max(top, -bottom), 0.0);
  const double underflow = std::max(step.underflow, sum.underflow);
  const double least_variance = std::max(deviation * deviation / count - underflow, 0.0);
  const double scale = 1 / std::sqrt(least_variance + epsilon.low());
  if (!(2 * largest * scale < step.overflow_at)) return std::nullopt;
  const double root_loss = real::sqrt(1).radius + current_arithmetic.function_floor * scale;
  return (std::sqrt(count * (1 + underflow * scale * scale)) + lost_in_centring * scale) *
         (1 + root_loss + loss_of_last_steps());
}

void normalised_ranges(const Norm& norm, const Call& call, Ranges& ranges) {
  if (norm.statistics == Norm::Statistics::given) return;
  const Rows rows = norm.rows();
  const IndexMap parameters = broadcast_positions(norm.parameter, call.input(kX).shape);
  const Row weights = parameter_or(norm, call, norm.weight, 1);
  const Row biases = parameter_or(norm, call, norm.weight + 1, 0);
  const Ball epsilon = constant(call.attributes.real("epsilon"));
  Row x;
  for (int64_t row = 0; row < rows.count(); ++row) {
    const std::optional<double> reach =
        reach_of_standardised(norm, rows.read(call.input(kX).reals, row, x), epsilon);
    for (int64_t i = 0; i < rows.length(); ++i) {
      const int64_t position = rows.position(row, i);
      const int64_t parameter = parameters[position];
      const Ball y =
          Ball(0, reach.value_or(kInfinity)) * weights[parameter] + widened(biases[parameter]);
      ranges[position] = y.is_finite() ? std::optional(Range{y.low(), y.high()}) : std::nullopt;
    }
  }
}

/// Takes from `g` what reaches x through the row's own statistics.
void project(const Norm& norm, const Standardised& x, Row& g) {
  if (norm.statistics == Norm::Statistics::given) return;
  Sum<> along_x;
  for (size_t i = 0; i < g.size(); ++i) along_x.add_product(g[i], x.values[i]);
  const Ball projection = along_x.mean(std::ssize(g));
  const Ball mean = sum_of(g).mean(std::ssize(g));
  const bool centres = norm.statistics == Norm::Statistics::mean_and_variance;
  for (size_t i = 0; i < g.size(); ++i)
    g[i] = centred(g[i], centres ? mean : 0) - x.values[i] * projection;
}

void normalisation_gradient(const Norm& norm, const Call& call, const Tensor& cotangent,
                            Answer& gradients) {
  const Rows rows = norm.rows();
  const IndexMap parameters = broadcast_positions(norm.parameter, cotangent.shape);
  std::vector<Sum<>> weight_sums(element_count(norm.parameter));
  std::vector<Sum<>> bias_sums(weight_sums.size());
  const Row weights = parameter_or(norm, call, norm.weight, 1);
  Standardised x(norm, call, rows);
  Row g;
  for (int64_t row = 0; row < rows.count(); ++row) {
    x.read(row);
    rows.read(cotangent.reals, row, g);
    for (int64_t i = 0; i < rows.length(); ++i) {
      const int64_t parameter = parameters[rows.position(row, i)];
      weight_sums[parameter].add_product(g[i], x.values[i]);
      bias_sums[parameter].add(g[i]);
      g[i] = g[i] * weights[parameter];
    }
    project(norm, x, g);
    for (Ball& element : g) element = x.scale * element;
    rows.write(g, row, gradients.results[kX].reals);
  }
  for (const size_t input : {norm.weight, norm.weight + 1}) {
    if (!call.has(input)) continue;
    write_totals(input == norm.weight ? weight_sums : bias_sums,
                 gradients.results[input].reals.data(), deviations_if(call.random.cotangents));
  }
}

void check_parameters(const Norm& norm, const Call& call) {
  const Shape shape = norm.per_channel ? Shape{norm.parameter[0]} : norm.parameter;
  require(is_float(call.input(kX).dtype), "the inputs must be floats");
  for (size_t input = 1; input < std::max(call.inputs.size(), norm.weight); ++input) {
    if (input >= norm.weight && !call.has(input)) continue;
    const char* name = input < norm.weight    ? "a statistic"
                       : input == norm.weight ? "weight"
                                              : "bias";
    require_shape(call.input(input), shape, name);
    require(is_float(call.input(input).dtype), "the inputs must be floats");
  }
}

IndependentParts normalisation_parts(const Norm& norm, const Call& call, size_t input) {
  const bool in_rows = input == kX && norm.statistics != Norm::Statistics::given;
  if (in_rows) return row_parts(norm.rows(), norm.rows());
  const Shape& x = call.input(kX).shape;
  const Shape& shape = input == kX ? x : norm.parameter;
  return {element_count(shape), identity_positions(shape), broadcast_positions(shape, x)};
}

/// The leading axes that neither a row nor a parameter spans.
std::vector<SliceAxis> batch_axes(const Norm& norm, const Call& call) {
  std::vector<SliceAxis> axes;
  for (size_t axis = 0; axis + norm.parameter.size() < call.input(kX).rank(); ++axis) {
    if (!norm.along[axis] || norm.statistics == Norm::Statistics::given)
      axes.push_back(axis_of_first_input(call, axis));
  }
  return axes;
}

Op normalisation(std::string name, Norm (*norm)(const Call&)) {
  Op op{.name = std::move(name)};
  op.infer = [=](const Call& call) {
    check_parameters(norm(call), call);
    return OutputTypes{call.input(kX)};
  };
  op.forward = [=](const Call& call, Answer& answer) {
    normalise(norm(call), call, answer.results[0]);
  };
  op.backward = [=](const Call& call, const Upstream& upstream, Answer& gradients) {
    normalisation_gradient(norm(call), call, upstream.cotangents[0], gradients);
  };
  op.parts = [=](const Call& call, size_t input) {
    return normalisation_parts(norm(call), call, input);
  };
  op.slice_axes = [=](const Call& call) { return batch_axes(norm(call), call); };
  return ranged(std::move(op), [=](const Call& call, Ranges& ranges) {
    normalised_ranges(norm(call), call, ranges);
  });
}

const Definitions definitions{
    normalisation("layer_norm", layer_norm),
    normalisation("rms_norm", rms_norm),
    normalisation("group_norm", group_norm),
    normalisation("batch_norm", batch_norm),
};

}  // namespace
}  // namespace opconform::normalisation_ops
