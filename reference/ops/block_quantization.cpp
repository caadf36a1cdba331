// To and from block formats: MX, NVFP4, and float8 or int8 with a scale per tensor, row or block.
#include <fmt/format.h>

#include "reference/families/blocks.hpp"
#include "reference/numbers/piecewise.hpp"

namespace opconform::block_quantization_ops {
namespace {

constexpr size_t kElements = 0;
constexpr size_t kScales = 1;

Blocks blocks_of(const Call& call) {
  return {call.input(0).shape, call.attributes.integers("block")};
}

/// A scale that a device may store, and what the block's elements are then divided by.
struct Scaling {
  Ball scale;
  Ball divisor;
};

class Quantizer {
 public:
  explicit Quantizer(const Call& call)
      : to_(call.attributes.dtype("to")),
        scale_dtype_(call.attributes.dtype("scale_dtype")),
        rule_(call.attributes.text("rule")),
        tensor_scale_(tensor_scale(call, 1)),
        largest_(is_float(to_) ? format_of(to_).largest : 127),
        is_stochastic_(
            current_arithmetic.precision.relaxations.has(Relaxation::stochastic_rounding)) {}

  /// The right ways to scale a block whose largest magnitude is `amax`. The first is the exact one.
  [[nodiscard]] std::vector<Scaling> scalings(Ball amax) const {
    const Ball anything = unconstrained(amax.value);
    if (scale_dtype_ == DType::float8_e8m0fnu && is_exact_nan(amax)) return {{kNaN, anything}};
    if (!amax.is_finite() || !tensor_scale_.is_finite() || tensor_scale_.low() <= 0)
      return {{anything, anything}};
    if (scale_dtype_ == DType::float8_e8m0fnu) return powers_of_two(amax);
    if (scale_dtype_ == DType::float8_e4m3fn) return float8_scales(amax);
    // Kernels keep the scale of a block of zeros above zero, each in its own way.
    if (amax.is_exactly(0)) return {{0, 1}, {Ball(0.5, 0.5), 1}};
    const Ball scale = amax / largest_;
    return {{scale, scale}};
  }

  /// What is rounded to give an element.
  [[nodiscard]] Ball steps(Ball x, const Scaling& scaling) const {
    if (x.is_exactly(0) && !scaling.divisor.is_unconstrained()) return x;
    if (!x.is_finite() || !scaling.divisor.is_finite() || scaling.divisor.reaches_zero())
      return unconstrained(0);
    const bool is_exact = scale_dtype_ == DType::float8_e8m0fnu;
    // A kernel may multiply by a reciprocal.
    const Ball y = is_exact ? quotient(x, scaling.divisor) : widened(x / scaling.divisor);
    if (!y.is_finite()) return unconstrained(0);
    if (y.reach() <= largest_) return y;
    const double low = std::clamp(y.low(), -largest_, largest_);
    const double high = std::clamp(y.high(), -largest_, largest_);
    // The ball must not reach past the largest value, even by the rounding of its own ends.
    return {(low + high) / 2, std::max((high - low) / 2 - largest_ * 0x1p-50, 0.0)};
  }

  /// The lowest and the highest element that `steps` can be rounded to.
  [[nodiscard]] std::pair<double, double> levels(Ball steps) const {
    if (steps.is_unconstrained()) return {-kInfinity, kInfinity};
    const auto level = [&](double x, Rounding either_way) {
      x = std::clamp(x, -largest_, largest_);
      if (is_float(to_))
        return format_of(to_).round(x, is_stochastic_ ? either_way : Rounding::nearest_even);
      return !is_stochastic_                ? std::rint(x)
             : either_way == Rounding::down ? std::floor(x)
                                            : std::ceil(x);
    };
    return {level(steps.low(), Rounding::down), level(steps.high(), Rounding::up)};
  }

 private:
  [[nodiscard]] int exponent(double amax) const {
    constexpr int kReach = 127;
    if (amax <= 0) return -kReach;
    const auto ceiling = [](double x) {
      return std::ilogb(x) + (x > std::ldexp(1, std::ilogb(x)) ? 1 : 0);
    };
    const int top = std::ilogb(largest_);
    int found = std::ilogb(amax) - top;
    if (rule_ == "ceil") found = ceiling(amax) - top;
    if (rule_ == "rceil") found = ceiling(amax / largest_);
    if (rule_ == "even")
      found = std::ilogb(amax + std::ldexp(format_of(to_).epsilon / 2, std::ilogb(amax))) - top;
    return std::clamp(found, -kReach, kReach);
  }

  [[nodiscard]] std::vector<Scaling> powers_of_two(Ball amax) const {
    const int exact = exponent(amax.value);
    // The quotient of rceil is rounded, unless it is a power of two.
    if (rule_ == "rceil" && amax.value != std::ldexp(largest_, exact))
      amax = widened(widened(amax));
    std::vector<Scaling> found{{std::ldexp(1, exact), std::ldexp(1, exact)}};
    for (int other = exponent(amax.low()); other <= exponent(amax.high()); ++other) {
      if (other != exact) found.push_back({std::ldexp(1, other), std::ldexp(1, other)});
    }
    return found;
  }

  [[nodiscard]] std::vector<Scaling> float8_scales(Ball amax) const {
    const FloatFormat& format = format_of(scale_dtype_);
    const auto stored = [&](double x) { return format.round(std::clamp(x, 0.0, format.largest)); };
    const Ball wanted = amax / largest_ / tensor_scale_;
    std::vector<Scaling> found;
    const auto add = [&](double scale) {
      if (found.empty() || scale != found.front().scale.value)
        found.push_back({scale, scale * tensor_scale_});
    };
    add(stored(wanted.value));
    for (uint64_t code = format.encode(stored(wanted.low()));
         code <= format.encode(stored(wanted.high())); ++code)
      add(format.decode(code));
    // Some kernels keep the scale a normal number.
    if (stored(wanted.high()) < format.smallest_normal) add(format.smallest_normal);
    return found;
  }

  DType to_;
  DType scale_dtype_;
  std::string rule_;
  Ball tensor_scale_;
  double largest_;
  bool is_stochastic_;
};

/// An element's right values under one of several scales.
struct Alternative {
  int64_t position;
  int64_t block;
  double scale;
  std::pair<double, double> levels;
};

/// Where a block has several right scales, its elements must suit the one that the device chose.
Check elements_suit_their_scale(std::vector<Alternative> alternatives) {
  return {.run = [alternatives = std::move(alternatives)](const CaseResults& results) {
    CheckResult result;
    for (const auto& [position, block, scale, levels] : alternatives) {
      const double got = results.own[kElements].number(position);
      if (results.own[kScales].number(block) != scale ||
          !(got < levels.first || got > levels.second))
        continue;
      result.violations.push_back(
          {{kElements, position},
           fmt::format("got {}, but with the scale {} that the device gave, want {}", got, scale,
                       levels.first)});
    }
    return result;
  }};
}

void accept(const Quantizer& quantizer, Ball steps, bool is_first, int64_t position,
            Result& elements) {
  if (is_float(elements.dtype)) {
    if (is_first) elements.reals[position] = steps;
    if (!is_first) elements.also_accept(position, steps);
    return;
  }
  if (steps.is_unconstrained()) {
    elements.free_integers.insert(position);
    return;
  }
  if (is_first) elements.integers[position] = std::llrint(steps.value);
  const auto [low, high] = quantizer.levels(steps);
  for (int64_t level = std::llrint(low); level <= std::llrint(high); ++level) {
    if (level != elements.integers[position].value) elements.also_accept(position, Integer(level));
  }
}

void quantize(const Call& call, Answer& answer) {
  const std::vector<Ball>& x = call.input(0).reals;
  const IndexMap block_of = blocks_of(call).membership();
  Result& scales = answer.results[kScales];
  std::vector<Ball> amax(scales.reals.size());
  for (size_t i = 0; i < x.size(); ++i) amax[block_of[i]] = max(amax[block_of[i]], abs(x[i]));

  const Quantizer quantizer(call);
  std::vector<std::vector<Scaling>> scalings;
  for (int64_t block = 0; block < std::ssize(amax); ++block) {
    const std::vector<Scaling>& right = scalings.emplace_back(quantizer.scalings(amax[block]));
    scales.reals[block] = right.front().scale;
    for (const Scaling& other : std::span(right).subspan(1)) scales.also_accept(block, other.scale);
  }

  std::vector<Alternative> alternatives;
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    const std::vector<Scaling>& right = scalings[block_of[i]];
    for (const Scaling& scaling : right) {
      const Ball steps = quantizer.steps(x[i], scaling);
      accept(quantizer, steps, &scaling == right.data(), i, answer.results[kElements]);
      if (x[i].is_exactly(0)) break;
      if (right.size() > 1)
        alternatives.push_back({i, block_of[i], scaling.scale.value, quantizer.levels(steps)});
    }
  }
  if (!alternatives.empty())
    answer.checks.push_back(elements_suit_their_scale(std::move(alternatives)));
}

OutputTypes quantized_types(const Call& call) {
  const Tensor& x = call.input(0);
  const DType to = call.attributes.dtype("to");
  const DType scale_dtype = call.attributes.dtype("scale_dtype");
  require(has_gradient(x.dtype) && x.dtype != DType::float64,
          "x must be float32, float16 or bfloat16");
  require_element_dtype(to);
  require_scale_dtype(scale_dtype);
  require_tensor_scale(call, 1);
  require(is_float(to) || scale_dtype == DType::float32, "int8 elements have float32 scales");
  require(!call.has(1) || scale_dtype == DType::float8_e4m3fn,
          "only float8_e4m3fn scales go with a scale for the tensor");
  return {{to, x.shape}, {scale_dtype, blocks_of(call).grid()}};
}

IndependentParts quantized_parts(const Call& call, size_t input) {
  if (input != 0) return {};
  const Blocks blocks = blocks_of(call);
  IndependentParts parts{element_count(blocks.grid()), blocks.membership(), blocks.membership()};
  for (int64_t block = 0; block < parts.count; ++block) parts.of_output.push_back(block);
  return parts;
}

OutputTypes dequantized_types(const Call& call) {
  require_element_dtype(call.input(kElements).dtype);
  require_scale_dtype(call.input(kScales).dtype);
  require_shape(call.input(kScales), blocks_of(call).grid(), "scales");
  require_tensor_scale(call, 2);
  return {{dequantized_dtype(call), call.input(kElements).shape}};
}

void dequantize(const Call& call, Answer& answer) {
  const ArithmeticScope scope(dequantized_precision(call));
  std::vector<Ball>& values = answer.results[0].reals;
  values = scaled_elements(call.input(kElements), call.input(kScales), blocks_of(call));
  for (const Ball scale = tensor_scale(call, 2); Ball & value : values) value = value * scale;
}

IndependentParts dequantized_parts(const Call& call, size_t input) {
  const Shape& shape = call.input(input).shape;
  if (input > kScales) return {};
  return {element_count(shape), identity_positions(shape),
          input == kScales ? blocks_of(call).membership() : identity_positions(shape)};
}

std::vector<SliceAxis> dequantized_slices(const Call& call) {
  std::vector<SliceAxis> axes;
  for (const size_t axis : {0, 1}) {
    if (auto slices = blocks_of(call).slices(call, axis, kElements, {kScales}))
      axes.push_back(*slices);
  }
  return axes;
}

const Definitions definitions{
    {.name = "quantize_blocks",
     .infer = quantized_types,
     .forward = quantize,
     .parts = quantized_parts},
    {.name = "dequantize_blocks",
     .infer = dequantized_types,
     .forward = dequantize,
     .parts = dequantized_parts,
     .slice_axes = dequantized_slices},
};

}  // namespace
}  // namespace opconform::block_quantization_ops
