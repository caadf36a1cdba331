#include "reference/families/ranged.hpp"
#include "reference/families/slice_axes.hpp"
#include "reference/families/standardised.hpp"

namespace opconform::normalisation_ops {
namespace {

constexpr size_t kX = Norm::kX;

Norm layer_norm(const Call& call) {
  const Shape& x = call.input(kX).shape;
  const size_t axis = resolve_axis(call.attributes.integer("axis"), x.size());
  Norm norm{x, std::vector<bool>(axis), Shape(x.begin() + axis, x.end())};
  norm.along.resize(x.size(), true);
  norm.per_row.assign(x.begin(), x.begin() + axis);
  norm.per_row.resize(x.size(), 1);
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
  norm.per_row = {x[0], groups};
  return norm;
}

Norm batch_norm(const Call& call) {
  const Shape& x = call.input(kX).shape;
  Norm norm{x, std::vector<bool>(x.size(), true), per_channel(x), true};
  norm.along[1] = false;
  if (!call.attributes.flag("training")) norm.statistics = Norm::Statistics::given;
  norm.weight = Norm::kVariance + 1;
  norm.per_row = {x[1]};
  return norm;
}

/// The weight or the bias, which is `neutral` throughout if it is absent.
Row parameter_or(const Norm& norm, const Call& call, size_t input, Ball neutral) {
  return call.has(input) ? call.input(input).reals : Row(element_count(norm.parameter), neutral);
}

/// The outputs after the first, if there are any, are each row's mean and its scale. An op that
/// does not centre its rows has only the scale.
void normalise(const Norm& norm, const Call& call, std::vector<Result>& outputs) {
  Tensor& y = outputs[0];
  // A row of no elements has no statistics.
  for (Result& statistic : std::span(outputs).subspan(1))
    std::ranges::fill(statistic.reals, unconstrained(0));
  const Rows rows = norm.rows();
  const IndexMap parameters = broadcast_positions(norm.parameter, y.shape);
  const Row weights = parameter_or(norm, call, norm.weight, 1);
  const Row biases = parameter_or(norm, call, norm.weight + 1, 0);
  Standardised x(norm, call, rows);
  for (int64_t row = 0; row < rows.count(); ++row) {
    x.read(row);
    // Welford's updates turn an infinite mean into NaN.
    if (outputs.size() > 2 && rows.length() > 0 && !std::isinf(x.mean.value))
      outputs[1].reals[row] = x.mean;
    if (outputs.size() > 1 && rows.length() > 0) outputs.back().reals[row] = x.scale;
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

/// Adds to a row's gradient what comes through its statistics, where those are outputs.
void add_from_statistics(const Standardised& x, const std::vector<Tensor>& cotangents, int64_t row,
                         Row& gradient) {
  const Ball of_mean = cotangents.size() > 2 ? cotangents[1].reals[row] : 0;
  const Ball of_scale = cotangents.back().reals[row];
  if (of_mean.is_exactly(0) && of_scale.is_exactly(0)) return;
  const Ball count = constant(static_cast<double>(gradient.size()));
  for (size_t i = 0; i < gradient.size(); ++i)
    gradient[i] = gradient[i] + (of_mean - of_scale * x.scale * x.scale * x.values[i]) / count;
}

void normalisation_gradient(const Norm& norm, const Call& call,
                            const std::vector<Tensor>& cotangents, Answer& gradients) {
  const Tensor& cotangent = cotangents[0];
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
    if (cotangents.size() > 1 && norm.statistics != Norm::Statistics::given)
      add_from_statistics(x, cotangents, row, g);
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
    normalise(norm(call), call, answer.results);
  };
  op.backward = [=](const Call& call, const Upstream& upstream, Answer& gradients) {
    normalisation_gradient(norm(call), call, upstream.cotangents, gradients);
  };
  op.parts = [=](const Call& call, size_t input) {
    return normalisation_parts(norm(call), call, input);
  };
  op.slice_axes = [=](const Call& call) { return batch_axes(norm(call), call); };
  return ranged(std::move(op), [=](const Call& call, Ranges& ranges) {
    normalised_ranges(norm(call), call, ranges);
  });
}

size_t statistics_count(const Norm& norm) {
  return norm.statistics == Norm::Statistics::mean_square ? 1 : 2;
}

/// A row's statistics come from its part of x, or of the given ones, and from no other input.
void add_statistics_parts(const Norm& norm, size_t input, IndependentParts& parts) {
  if (parts.of_output.empty()) return;
  const bool is_source = norm.statistics == Norm::Statistics::given
                             ? input == Norm::kMean || input == Norm::kVariance
                             : input == kX;
  const int64_t rows = element_count(norm.per_row);
  for (size_t statistic = 0; statistic < statistics_count(norm); ++statistic) {
    for (int64_t row = 0; row < rows; ++row)
      parts.of_output.push_back(is_source ? row : parts.count);
  }
  ++parts.count;
}

Op with_statistics(const std::string& base, Norm (*norm)(const Call&)) {
  Op op = normalisation(base + ".statistics", norm);
  op.infer = [=, infer = op.infer](const Call& call) {
    OutputTypes types = infer(call);
    const Norm rows = norm(call);
    types.resize(1 + statistics_count(rows), {compute_type(call.input(kX).dtype), rows.per_row});
    return types;
  };
  op.parts = [=](const Call& call, size_t input) {
    IndependentParts parts = normalisation_parts(norm(call), call, input);
    add_statistics_parts(norm(call), input, parts);
    return parts;
  };
  op.slice_axes = nullptr;
  return op;
}

const Definitions definitions{
    normalisation("layer_norm", layer_norm),   normalisation("rms_norm", rms_norm),
    normalisation("group_norm", group_norm),   normalisation("batch_norm", batch_norm),
    with_statistics("layer_norm", layer_norm), with_statistics("rms_norm", rms_norm),
    with_statistics("group_norm", group_norm), with_statistics("batch_norm", batch_norm),
};

}  // namespace
}  // namespace opconform::normalisation_ops
