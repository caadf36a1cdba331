#include "harness/generate/graphs/ranges.hpp"

#include "reference/evaluate.hpp"

namespace opconform {
namespace {

/// At the edge of a domain a bound is infinite, as that of the root of a rounded zero is.
constexpr double kMarginOfDomain = 1e-6;
/// Divisors, shifts and exponents of integers are safe from 1 to this.
constexpr double kLargestSafeInteger = 3;

bool stays_in_domain(const InputSpec& input, DType dtype, Span span) {
  if (!is_float(dtype)) {
    const bool is_safe = span.low >= 1 && span.high <= kLargestSafeInteger;
    return is_safe || input.avoid.empty() || input.avoid.contains(Avoid::unrepresentable_casts);
  }
  return span.low >= input.lowest + kMarginOfDomain && span.high <= input.highest - kMarginOfDomain;
}

std::vector<double> points_in(Span span, const Spec& spec, int intervals) {
  std::vector<double> points{std::clamp(0.0, span.low, span.high)};
  for (int i = 0; i <= intervals; ++i)
    points.push_back(span.low + (span.high - span.low) * i / intervals);
  std::ranges::copy_if(spec.hard_points, std::back_inserter(points),
                       [&](double x) { return x > span.low && x < span.high; });
  return points;
}

/// Evaluates an elementwise op on a grid, with an axis for each input.
std::optional<Span> span_on_grid(const Spec& spec, const CallCase& call,
                                 const std::vector<Span>& inputs) {
  Call grid{.attributes = call.attributes};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const DType dtype = call.inputs[i]->dtype;
    if (!stays_in_domain(spec.input_at(i), dtype, inputs[i])) return std::nullopt;
    const std::vector<double> points = points_in(inputs[i], spec, inputs.size() == 1 ? 8 : 2);
    Shape shape(i + 1, 1);
    shape[0] = std::ssize(points);
    Tensor& x = *grid.inputs.emplace_back(Tensor::zeros({dtype, shape}));
    std::ranges::copy(std::span(points).first(x.reals.size()), x.reals.begin());
    for (size_t p = 0; p < x.integers.size(); ++p) x.integers[p] = std::lround(points[p]);
  }
  const Result y = evaluate(*spec.op, grid, spec.precision(DType::float32)).results[0];
  Span span{kInfinity, -kInfinity};
  for (int64_t i = 0; i < y.count(); ++i) {
    if (!std::isfinite(y.number(i))) return std::nullopt;
    span = {std::min(span.low, y.number(i)), std::max(span.high, y.number(i))};
  }
  return span;
}

/// Terms about a mean add up in proportion to their number, and their scatter to its root.
Span span_of_sum(Span term, double terms) {
  const double reach = terms * std::abs(term.low + term.high) / 2 + std::sqrt(terms) * term.reach();
  return {term.low >= 0 && terms > 0 ? term.low : -reach, reach};
}

Span hull_of(const Spec& spec, const CallCase& call, const std::vector<Span>& inputs) {
  Span hull{kInfinity, -kInfinity};
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!call.inputs[i] || spec.input_at(i).role != Role::data) continue;
    hull = {std::min(hull.low, inputs[i].low), std::max(hull.high, inputs[i].high)};
  }
  return hull.low <= hull.high ? hull : within(4);
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) != 0;
}

}  // namespace

std::optional<Span> span_of_result(const Spec& spec, const CallCase& call,
                                   const std::vector<Span>& inputs, const TensorType& result) {
  const std::string& name = spec.name;
  const Span hull = hull_of(spec, call, inputs);
  const auto reach_of = [&](size_t i, double absent) {
    return i < inputs.size() && call.inputs[i] ? inputs[i].reach() : absent;
  };
  const auto per_result = [&](int64_t count) {
    return static_cast<double>(count) /
           static_cast<double>(std::max<int64_t>(element_count(result.shape), 1));
  };
  if (name == "quantize") return Span{-128, 255};
  if (name == "dequantize")
    return within((inputs[0].reach() + inputs[2].reach()) * inputs[1].high / 2);
  if (name == "prelu") return within(inputs[0].reach() * std::max(inputs[1].reach(), 1.0));
  if (spec.op->elementwise) return span_on_grid(spec, call, inputs);
  if (name == "full") return Span{call.attributes.real("value"), call.attributes.real("value")};
  if (name == "softmax") return Span{0, 1};
  if (name == "var") return Span{0, hull.reach() * hull.reach()};
  if (name == "sum") return span_of_sum(hull, per_result(element_count(call.inputs[0]->shape)));
  if (is_among(name, {"layer_norm", "rms_norm", "group_norm"}))
    return within(3 * reach_of(1, 1) + reach_of(2, 0));
  if (name == "batch_norm") return within(2 * hull.reach() * reach_of(3, 1) + reach_of(4, 0));
  if (is_among(name, {"matmul", "conv1d", "conv2d", "conv_transpose1d", "conv_transpose2d"})) {
    const double terms = per_result(spec.op->work(call.signature()));
    if (hull.low > 0 && terms > 0)
      return Span{inputs[0].low * inputs[1].low,
                  terms * inputs[0].high * inputs[1].high + reach_of(2, 0)};
    return within(std::sqrt(terms) * inputs[0].reach() * inputs[1].reach() + reach_of(2, 0));
  }
  if (is_among(name, {"pad", "tril", "triu", "avg_pool2d"}))
    return Span{std::min(hull.low, -1.0), std::max(hull.high, 1.0)};
  if (spec.op->moves_data ||
      is_among(name, {"mean", "max", "min", "max_pool2d", "adaptive_avg_pool2d"}))
    return hull;
  return within(4 * std::max(hull.reach(), 1.0));
}

}  // namespace opconform
