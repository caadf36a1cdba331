#include "harness/data/ggml_weights.hpp"

namespace opconform {
namespace {

enum class BlockScales { ordinary, positive, negative, sparse, whole, any };
enum class BlockCodes { any, extreme, one_extreme };

bool is_among(const std::string& pattern, std::initializer_list<std::string_view> patterns) {
  return std::ranges::count(patterns, pattern) != 0;
}

BlockScales scales_for(const std::string& pattern) {
  if (pattern == "positive") return BlockScales::positive;
  if (pattern == "negative") return BlockScales::negative;
  if (pattern == "sparse") return BlockScales::sparse;
  if (is_among(pattern, {"whole", "counts", "mirrored", "cancelling"})) return BlockScales::whole;
  return is_among(pattern, {"wide", "hard", "special", "sprinkled"}) ? BlockScales::any
                                                                     : BlockScales::ordinary;
}

double block_scale(BlockScales kind, double largest_multiple, RandomKey key) {
  const FloatFormat& half = format_of(DType::float16);
  const bool is_negative = kind == BlockScales::negative ||
                           (kind != BlockScales::positive && key.with("sign").below(2) == 0);
  const double sign = is_negative ? -1 : 1;
  if (kind == BlockScales::whole) return sign * static_cast<double>(key.between(1, 2));
  if (kind == BlockScales::sparse && key.with("zero").below(2) == 0) return sign * 0;
  if (kind == BlockScales::any) {
    const std::array ends{0.0, half.smallest(), half.smallest_normal, half.largest};
    const bool is_end = key.with("end").below(4) == 0;
    return sign * (is_end ? key.pick(ends) : half.decode(key.below(half.encode(half.largest))));
  }
  // The largest weight of a block is from 1/16 to 2, so Q4_K has subnormal scales, as in models.
  const auto exponent = static_cast<int>(key.with("exponent").between(-4, 0));
  return sign * std::ldexp(1 + key.unit(), exponent) / largest_multiple;
}

int64_t code_byte(BlockCodes kind, RandomKey block, int64_t byte) {
  // The least and the greatest code, both as an int8 and as two nibbles.
  constexpr std::array<int64_t, 4> kExtremes{0x00, 0x7f, 0x80, 0xff};
  if (kind == BlockCodes::any) return block.with(byte).below(256);
  return (kind == BlockCodes::extreme ? block.with(byte) : block).pick(kExtremes);
}

}  // namespace

Tensor make_ggml_weights(const Operand& operand, const GgmlFormat& format, RandomKey key) {
  const std::string& pattern = operand.values.pattern;
  const BlockScales scales = scales_for(pattern);
  const BlockCodes codes = pattern == "constant" ? BlockCodes::one_extreme
                           : pattern == "few"    ? BlockCodes::extreme
                                                 : BlockCodes::any;
  Tensor blocks = Tensor::zeros(operand);
  for (int64_t first = 0; first + format.bytes <= blocks.count(); first += format.bytes) {
    const RandomKey block = key.with(first);
    Integer* bytes = &blocks.integers[first];
    for (int64_t i = 0; i < format.scales; ++i) {
      const double scale = block_scale(scales, format.largest_multiples.at(i), block.with(2 * i));
      const auto bits = static_cast<int64_t>(format_of(DType::float16).encode(scale));
      bytes[2 * i] = bits % 256;
      bytes[2 * i + 1] = bits / 256;
    }
    for (int64_t i = 2 * format.scales; i < format.bytes; ++i)
      bytes[i] = code_byte(codes, block, i);
  }
  return blocks;
}

}  // namespace opconform
