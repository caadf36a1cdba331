// The block formats in which ggml, and so llama.cpp and GGUF files, hold weights.
#pragma once

#include <array>

#include "reference/call.hpp"

namespace opconform {

/// A block starts with its float16 scales. Any bytes may follow them.
struct GgmlFormat {
  std::string_view name;
  int64_t values;
  int64_t bytes;
  int64_t scales;
  /// For each scale, the largest whole number that it is multiplied by.
  std::array<double, 2> largest_multiples;
};

inline constexpr GgmlFormat kQ8_0{"Q8_0", 32, 34, 1, {128}};
inline constexpr GgmlFormat kQ4_0{"Q4_0", 32, 18, 1, {8}};
inline constexpr GgmlFormat kQ4_K{"Q4_K", 256, 144, 2, {63 * 15, 63}};

/// Null if no format has this name.
const GgmlFormat* find_ggml_format(std::string_view name);

/// The shape of the values that rows of blocks hold. Throws InvalidCall.
Shape ggml_value_shape(const Tensor& blocks, const GgmlFormat& format);

/// A value is `scaled - minimum`. Both are exact in float32, and their difference is in double.
struct GgmlValue {
  double scaled = 0;
  double minimum = 0;
};

std::vector<GgmlValue> decode_ggml_blocks(const Tensor& blocks, const GgmlFormat& format);

/// What ggml's CPU kernels make of the activations that they multiply by weights of this format:
/// 8-bit codes, times a scale for each block. A ball has a radius only where the rounding of
/// float32 could decide a code or a scale.
std::vector<Ball> as_quantized_activations(const std::vector<Ball>& x, const GgmlFormat& weights);

}  // namespace opconform
