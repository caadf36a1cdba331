#include "reference/families/ggml_blocks.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace opconform {
namespace {

using BlockBytes = std::span<const Integer>;

double half_at(BlockBytes bytes, size_t first) {
  return format_of(DType::float16).decode(bytes[first].value + 256 * bytes[first + 1].value);
}

double times(double scale, int64_t code) { return scale * static_cast<double>(code); }

void decode_q8_0(BlockBytes bytes, std::vector<GgmlValue>& values) {
  const double scale = half_at(bytes, 0);
  for (const Integer code : bytes.subspan(2))
    values.push_back({times(scale, wrap(code.value, DType::int8))});
}

/// The low nibbles hold the first half of the block, and the high ones the second.
void decode_q4_0(BlockBytes bytes, std::vector<GgmlValue>& values) {
  const double scale = half_at(bytes, 0);
  for (const int64_t nibble : {1, 16}) {
    for (const Integer pair : bytes.subspan(2))
      values.push_back({times(scale, pair.value / nibble % 16 - 8)});
  }
}

/// Eight runs of 32 values, each with a six-bit multiple of either scale. Two runs share 32 bytes.
void decode_q4_k(BlockBytes bytes, std::vector<GgmlValue>& values) {
  // The last four runs keep their upper two bits above the multiples of the first four.
  const auto multiple = [packed = bytes.subspan(4, 12)](size_t scale, size_t run) {
    const int64_t shared = packed[4 * scale + run % 4].value;
    if (run < 4) return shared % 64;
    return packed[4 + run].value / (scale == 0 ? 1 : 16) % 16 + shared / 64 * 16;
  };
  for (size_t run = 0; run < 8; ++run) {
    const double step = times(half_at(bytes, 0), multiple(0, run));
    const double minimum = times(half_at(bytes, 2), multiple(1, run));
    for (const Integer pair : bytes.subspan(16 + run / 2 * 32, 32))
      values.push_back({times(step, pair.value / (run % 2 == 0 ? 1 : 16) % 16), minimum});
  }
}

constexpr double kLargestActivationCode = 127;
/// Covers a division, a reciprocal and a product in float32, however they are grouped.
constexpr double kActivationSlack = 8 * 0x1p-24;
/// Below this, the product of an activation's scale and a weight's can underflow.
constexpr double kSmallestQuantizedActivation = 0x1p-90;

Ball spanning(double low, double high) { return {(low + high) / 2, (high - low) / 2}; }

/// Every code to which x divided by some step from `least` to `most` rounds, with ties either way.
Ball activation_code(Ball x, double least, double most) {
  const double low = std::min(x.low() / least, x.low() / most);
  const double high = std::max(x.high() / least, x.high() / most);
  return spanning(std::max(std::ceil(low - 0.5), -kLargestActivationCode),
                  std::min(std::floor(high + 0.5), kLargestActivationCode));
}

/// Codes come from the step before it is stored.
void quantize_activation_block(std::span<Ball> block, const FloatFormat& stored) {
  double least = 0;
  double most = 0;
  for (const Ball x : block) {
    least = std::max(least, abs(x).low());
    most = std::max(most, x.is_finite() ? x.reach() : kInfinity);
  }
  if (most == 0) return;
  if (least < kSmallestQuantizedActivation && most < kInfinity) {
    for (Ball& x : block) x.radius += 2 * most;
    return;
  }
  least *= (1 - kActivationSlack) / kLargestActivationCode;
  most *= (1 + kActivationSlack) / kLargestActivationCode;
  const Ball step = spanning(stored.round(least), stored.round(most));
  for (Ball& x : block) {
    x = step.is_finite() ? exact_product(activation_code(x, least, most), step)
                         : unconstrained(x.value);
  }
}

}  // namespace

const GgmlFormat* find_ggml_format(std::string_view name) {
  for (const GgmlFormat* format : {&kQ8_0, &kQ4_0, &kQ4_K}) {
    if (format->name == name) return format;
  }
  return nullptr;
}

Shape ggml_value_shape(const Tensor& blocks, const GgmlFormat& format) {
  if (blocks.dtype != DType::uint8 || blocks.rank() == 0 || blocks.shape.back() % format.bytes != 0)
    throw InvalidCall(fmt::format("{} needs uint8 rows of whole blocks, which have {} bytes",
                                  format.name, format.bytes));
  Shape shape = blocks.shape;
  shape.back() = shape.back() / format.bytes * format.values;
  return shape;
}

std::vector<GgmlValue> decode_ggml_blocks(const Tensor& blocks, const GgmlFormat& format) {
  const auto decode_block = &format == &kQ8_0   ? decode_q8_0
                            : &format == &kQ4_0 ? decode_q4_0
                                                : decode_q4_k;
  std::vector<GgmlValue> values;
  values.reserve(blocks.count() / format.bytes * format.values);
  for (int64_t first = 0; first < blocks.count(); first += format.bytes)
    decode_block(BlockBytes(blocks.integers).subspan(first, format.bytes), values);
  return values;
}

std::vector<Ball> as_quantized_activations(const std::vector<Ball>& x, const GgmlFormat& weights) {
  // Q4_K meets Q8_K, whose scale is a float32. The others meet Q8_0.
  const FloatFormat& stored = format_of(&weights == &kQ4_K ? DType::float32 : DType::float16);
  std::vector<Ball> quantized = x;
  for (size_t first = 0; first < x.size(); first += weights.values)
    quantize_activation_block(std::span(quantized).subspan(first, weights.values), stored);
  return quantized;
}

}  // namespace opconform
