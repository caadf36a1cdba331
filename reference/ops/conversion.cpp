#include <fmt/format.h>

#include "reference/families/elementwise.hpp"
#include "reference/numbers/piecewise.hpp"

namespace opconform::conversion_ops {
namespace {

/// An integer result, and the range of those that a device may give in its place.
struct IntegerRange {
  int64_t value;
  int64_t lowest;
  int64_t highest;
};

/// The integers that `to_whole`, which never falls, makes of a ball. They saturate to `dtype`.
template <class ToWhole>
IntegerRange integer_range_of(Ball x, ToWhole to_whole, DType dtype) {
  const auto saturated = [&](double point) {
    const double whole = to_whole(point);
    if (holds(dtype, whole)) return static_cast<int64_t>(whole);
    return whole < 0 ? lowest_integer(dtype) : highest_integer(dtype);
  };
  if (x.is_unconstrained() || std::isnan(x.value)) {
    const DType as_held = dtype == DType::uint64 ? DType::int64 : dtype;
    return {saturated(x.value), lowest_integer(as_held), highest_integer(as_held)};
  }
  return {saturated(x.value), saturated(x.low()), saturated(x.high())};
}

/// Lists the other answers of each element, or leaves them to a check where they are too many.
void accept_all_within(std::vector<IntegerRange> ranges, Answer& answer) {
  constexpr uint64_t kLongestList = 256;
  Result& result = answer.results[0];
  for (int64_t i = 0; i < std::ssize(ranges); ++i) {
    const auto [value, lowest, highest] = ranges[i];
    result.integers[i] = value;
    result.judged_by_check |= static_cast<uint64_t>(highest) - lowest > kLongestList;
    if (result.judged_by_check) continue;
    for (int64_t other = lowest; other < value; ++other) result.also_accept(i, Integer(other));
    for (int64_t other = highest; other > value; --other) result.also_accept(i, Integer(other));
  }
  if (!result.judged_by_check) return;
  auto is_within = [ranges = std::move(ranges)](const CaseResults& results) {
    std::vector<Violation> violations;
    for (int64_t i = 0; i < std::ssize(ranges); ++i) {
      const int64_t got = results.own[0].integers[i].value;
      if (got >= ranges[i].lowest && got <= ranges[i].highest) continue;
      violations.push_back(
          {{0, i}, fmt::format("got {}, want {} to {}", got, ranges[i].lowest, ranges[i].highest)});
    }
    return CheckResult{std::move(violations)};
  };
  answer.checks.push_back({.run = std::move(is_within)});
}

IntegerRange truncate(Ball x, DType to) {
  if (to == DType::boolean) {
    return {x.value != 0 ? 1 : 0, overlap(x, 0) ? 0 : 1, x.is_exactly(0) ? 0 : 1};
  }
  if (x.is_exact()) {
    if (const double whole = std::trunc(x.value);
        !(whole >= static_cast<double>(lowest_integer(to)) && whole <= highest_value(to)))
      throw InvalidCall(fmt::format("{} cannot hold {}", name_of(to), x.value));
    const int64_t whole = integer_bits(x.value);
    return {whole, whole, whole};
  }
  const bool in_range = holds(to, std::trunc(x.low())) && holds(to, std::trunc(x.high()));
  return integer_range_of(
      in_range ? x : unconstrained(x.value), [](double point) { return std::trunc(point); }, to);
}

/// Libraries disagree on what an exponent alone makes of zero, a sign or a subnormal number.
Ball within_reach_of(const FloatFormat& format, Ball x) {
  const bool is_defined = format.nan != NanCode::highest_exponent || std::isnan(x.value) ||
                          x.low() >= 2 * format.smallest_normal ||
                          x.is_exactly(format.smallest_normal);
  return is_defined ? x : unconstrained(x.value);
}

// A float result is left unrounded here: like any other, it is rounded once, to its dtype.
void convert(const Tensor& x, Answer& answer) {
  Result& y = answer.results[0];
  if (is_float(x.dtype) && !is_float(y.dtype)) {
    std::vector<IntegerRange> ranges;
    ranges.reserve(x.reals.size());
    for (const Ball element : x.reals) ranges.push_back(truncate(element, y.dtype));
    return accept_all_within(std::move(ranges), answer);
  }
  for (int64_t i = 0, count = x.count(); i < count; ++i) {
    if (is_float(y.dtype)) {
      y.reals[i] = within_reach_of(
          format_of(y.dtype), is_float(x.dtype)
                                  ? x.reals[i]
                                  : to_real(integer_value(x.integers[i].value, x.dtype), y.dtype));
    } else {
      y.integers[i] = y.dtype == DType::boolean ? x.integers[i].value != 0 : x.integers[i];
    }
  }
}

Op cast() {
  Op op = taking_uint64(elementwise("cast"));
  op.infer = [](const Call& call) {
    return OutputTypes{{call.attributes.dtype("to"), call.input(0).shape}};
  };
  op.forward = [](const Call& call, Answer& answer) { convert(call.input(0), answer); };
  op.backward = [](const Call&, const Upstream& upstream, Answer& gradients) {
    gradients.results[0].reals = upstream.cotangents[0].reals;
  };
  op.signed_zeros = true;
  return op;
}

/// The axis along which the scale and the zero point run, unless they are 0-D.
std::optional<size_t> quantization_axis(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& scale = call.input(1);
  const Tensor& zero_point = call.input(2);
  require(has_gradient(scale.dtype), "the scale must be a float of 16 bits or more");
  require(zero_point.dtype == DType::int8 || zero_point.dtype == DType::uint8,
          "the zero point must be int8 or uint8");
  require_shape(zero_point, scale.shape, "zero_point");
  if (call.attributes.is_null("axis")) {
    require_shape(scale, {}, "with no axis, scale");
    return std::nullopt;
  }
  const size_t axis = resolve_axis(call.attributes.integer("axis"), x.rank());
  if (scale.rank() == 0) return std::nullopt;
  require_shape(scale, x.rank() == 0 ? Shape{} : Shape{x.shape[axis]}, "scale");
  return axis;
}

Op quantize() {
  Op op = elementwise("quantize");
  op.forward = [](const Call& call, Answer& answer) {
    require(is_float(call.input(0).dtype), "the input must be a float");
    const Tensor& zero_points = call.input(2);
    const IndexMap channels = operand_positions(call, 2);
    std::vector<IntegerRange> ranges(channels.size());
    for_each_pair<Ball>(call, [&](size_t i, Ball x, Ball scale) {
      const auto level = [&](double steps) {
        return std::rint(steps) + zero_points.number(channels[i]);
      };
      ranges[i] = integer_range_of(quotient(x, scale), level, zero_points.dtype);
    });
    accept_all_within(std::move(ranges), answer);
  };
  return per_channel(op, quantization_axis);
}

Op dequantize() {
  Op op = elementwise("dequantize");
  op.infer = [](const Call& call) {
    require_same_dtype(call.input(0), call.input(2));
    return OutputTypes{{call.input(1).dtype, call.input(0).shape}};
  };
  op.forward = [](const Call& call, Answer& answer) {
    const Tensor& scales = call.input(1);
    Precision precision = current_arithmetic.precision;
    precision.storage = scales.dtype;
    const ArithmeticScope one_product(precision, true);
    const IndexMap channels = operand_positions(call, 1);
    for (int64_t i = 0; i < std::ssize(channels); ++i) {
      const double steps = call.input(0).number(i) - call.input(2).number(channels[i]);
      answer.results[0].reals[i] = steps * scales.reals[channels[i]];
    }
  };
  return per_channel(op, quantization_axis);
}

const Definitions definitions{cast(), quantize(), dequantize()};

}  // namespace
}  // namespace opconform::conversion_ops
