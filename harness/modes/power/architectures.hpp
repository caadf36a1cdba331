#pragma once

#include <map>
#include <string>

#include "harness/case/random.hpp"

/// The dimensions of public models, and the batches that they are run on.
namespace opconform {

// The features that an architecture may have. A layer names the ones that it needs.
inline constexpr uint32_t kTransformer = 1 << 0;
inline constexpr uint32_t kVocabulary = 1 << 1;
/// Causal attention, and generation one token at a time.
inline constexpr uint32_t kDecoder = 1 << 2;
/// RMS norm, rotary positions and a gated feed-forward layer.
inline constexpr uint32_t kLlamaBlock = 1 << 3;
/// Layer norm, GELU and biases.
inline constexpr uint32_t kClassicBlock = 1 << 4;
inline constexpr uint32_t kImage = 1 << 5;
inline constexpr uint32_t kAudio = 1 << 6;
inline constexpr uint32_t kBatchNorm = 1 << 7;
inline constexpr uint32_t kGroupNorm = 1 << 8;
/// Layer norm over the channels of an image.
inline constexpr uint32_t kChannelNorm = 1 << 9;

/// One place in one model, on one batch.
struct ModelSetting {
  /// Such as "batch", "hidden" and "stride".
  std::map<std::string, int64_t> sizes;
  /// Choices that several operands share, such as "format" for an image's layout.
  std::map<std::string, std::string> words;
};

/// A workload of an architecture with all these features. A backward call is always from training.
ModelSetting draw_workload(uint32_t features, bool is_backward, RandomKey key);

}  // namespace opconform
