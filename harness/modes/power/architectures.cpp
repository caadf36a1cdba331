#include "harness/modes/power/architectures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace opconform {
namespace {

/// The most tokens in a batch, and the most elements in a batch of images.
constexpr int64_t kBatchTokens = 1 << 15;
constexpr int64_t kBatchElements = 1 << 28;

struct TransformerModel {
  uint32_t features;
  int64_t hidden, feed_forward, heads, key_heads, head_width;
  /// 0 for a model that reads no text.
  int64_t vocabulary;
  /// The most tokens of a text, or else the number of patches or frames.
  int64_t context;
  /// How many keys cross-attention has, if the model has any.
  int64_t cross_keys = 0;
};

constexpr uint32_t kLlama = kTransformer | kVocabulary | kDecoder | kLlamaBlock;
constexpr uint32_t kVit = kTransformer | kClassicBlock;
constexpr uint32_t kBert = kVit | kVocabulary;
constexpr uint32_t kGpt = kBert | kDecoder;

constexpr auto kTransformerModels = std::to_array<TransformerModel>({
    {kLlama, 4096, 11008, 32, 32, 128, 32000, 4096},   // Llama 2 7B
    {kLlama, 4096, 14336, 32, 8, 128, 128256, 8192},   // Llama 3 8B
    {kLlama, 8192, 28672, 64, 8, 128, 128256, 8192},   // Llama 3 70B
    {kLlama, 2048, 8192, 32, 8, 64, 128256, 8192},     // Llama 3.2 1B
    {kLlama, 4096, 14336, 32, 8, 128, 32000, 32768},   // Mistral 7B
    {kLlama, 896, 4864, 14, 2, 64, 151936, 32768},     // Qwen2.5 0.5B
    {kLlama, 3584, 18944, 28, 4, 128, 152064, 32768},  // Qwen2.5 7B
    {kLlama, 2048, 16384, 8, 1, 256, 256000, 8192},    // Gemma 2B
    {kLlama, 3584, 14336, 16, 8, 256, 256000, 8192},   // Gemma 2 9B
    {kGpt, 768, 3072, 12, 12, 64, 50257, 1024},        // GPT-2
    {kGpt, 1600, 6400, 25, 25, 64, 50257, 1024},       // GPT-2 XL
    {kBert, 768, 3072, 12, 12, 64, 30522, 512},        // BERT base
    {kBert, 1024, 4096, 16, 16, 64, 30522, 512},       // BERT large
    {kVit, 768, 3072, 12, 12, 64, 0, 197},             // ViT-B/16
    {kVit, 1280, 5120, 16, 16, 80, 0, 257},            // ViT-H/14
    {kVit, 768, 3072, 12, 12, 64, 0, 1500},            // Whisper small, the encoder
    {kGpt, 1280, 5120, 20, 20, 64, 51866, 448, 1500},  // Whisper large, the decoder
    {kVit, 320, 1280, 8, 8, 40, 0, 4096, 77},          // Stable Diffusion's U-Net, at three depths
    {kVit, 640, 2560, 8, 8, 80, 0, 1024, 77},
    {kVit, 1280, 5120, 8, 8, 160, 0, 256, 77},
});

struct ConvolutionLayer {
  uint32_t features;
  int64_t in, out, window, stride, padding, groups;
  /// Of its input, at the model's usual resolution.
  int64_t side;
};

constexpr uint32_t kResNet = kImage | kBatchNorm;
constexpr uint32_t kConvNext = kImage | kChannelNorm;
constexpr uint32_t kUNet = kImage | kGroupNorm;

constexpr auto kConvolutionLayers = std::to_array<ConvolutionLayer>({
    // ResNet-50
    {kResNet, 3, 64, 7, 2, 3, 1, 224},
    {kResNet, 64, 64, 3, 1, 1, 1, 56},
    {kResNet, 64, 256, 1, 1, 0, 1, 56},
    {kResNet, 128, 128, 3, 2, 1, 1, 56},
    {kResNet, 256, 512, 1, 2, 0, 1, 56},
    {kResNet, 256, 256, 3, 1, 1, 1, 14},
    {kResNet, 1024, 256, 1, 1, 0, 1, 14},
    {kResNet, 512, 512, 3, 1, 1, 1, 7},
    // MobileNet V2 and V3
    {kResNet, 3, 32, 3, 2, 1, 1, 224},
    {kResNet, 96, 96, 3, 2, 1, 96, 112},
    {kResNet, 24, 144, 1, 1, 0, 1, 56},
    {kResNet, 120, 120, 5, 1, 2, 120, 28},
    {kResNet, 576, 96, 1, 1, 0, 1, 14},
    {kResNet, 960, 960, 3, 1, 1, 960, 7},
    // ConvNeXt-T
    {kConvNext, 3, 96, 4, 4, 0, 1, 224},
    {kConvNext, 96, 96, 7, 1, 3, 96, 56},
    {kConvNext, 192, 384, 2, 2, 0, 1, 28},
    {kConvNext, 768, 768, 7, 1, 3, 768, 7},
    // The patches of ViT-B/16 and ViT-H/14
    {kImage, 3, 768, 16, 16, 0, 1, 224},
    {kImage, 3, 1280, 14, 14, 0, 1, 224},
    // Stable Diffusion's U-Net and image decoder
    {kUNet, 4, 320, 3, 1, 1, 1, 64},
    {kUNet, 320, 320, 3, 2, 1, 1, 64},
    {kUNet, 960, 640, 3, 1, 1, 1, 32},
    {kUNet, 1280, 1280, 3, 1, 1, 1, 16},
    {kUNet, 2560, 1280, 1, 1, 0, 1, 8},
    {kUNet, 512, 512, 3, 1, 1, 1, 128},
    {kUNet, 128, 128, 3, 1, 1, 1, 512},
    // Whisper
    {kAudio, 80, 768, 3, 1, 1, 1, 3000},
    {kAudio, 128, 1280, 3, 1, 1, 1, 3000},
    {kAudio, 768, 768, 3, 2, 1, 1, 3000},
    {kAudio, 1280, 1280, 3, 2, 1, 1, 3000},
    // wav2vec 2.0, on ten seconds
    {kAudio, 1, 512, 10, 5, 0, 1, 160000},
    {kAudio, 512, 512, 3, 2, 0, 1, 31999},
    {kAudio, 768, 768, 128, 1, 64, 16, 499},
});

template <class Row, size_t kRows>
Row pick_with(uint32_t features, const std::array<Row, kRows>& table, RandomKey key) {
  std::vector<Row> fitting;
  for (const Row& row : table) {
    if ((row.features & features) == features) fitting.push_back(row);
  }
  return key.pick(fitting);
}

int64_t log_uniform(int64_t lowest, int64_t highest, RandomKey key) {
  const double ratio = static_cast<double>(highest) / static_cast<double>(lowest);
  return std::llround(static_cast<double>(lowest) * std::pow(ratio, key.unit()));
}

/// Training takes a power of two. Inference takes one request, or however many are waiting.
int64_t draw_batch(bool is_training, int64_t most, RandomKey key) {
  most = std::clamp<int64_t>(most, 1, 256);
  const int64_t any = log_uniform(1, most, key);
  if (is_training) return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(any)));
  return key.with("alone").below(3) == 0 ? 1 : any;
}

/// A text has any length, unless it is padded.
int64_t draw_tokens(const TransformerModel& model, RandomKey key) {
  if (model.vocabulary == 0) return model.context;
  const int64_t step = key.with("padding").pick(std::array{1, 1, 1, 8, 64, 128});
  return std::min((log_uniform(8, model.context, key) + step - 1) / step * step, model.context);
}

ModelSetting transformer_workload(const TransformerModel& model, bool is_training, RandomKey key) {
  const bool is_decoder = (model.features & kDecoder) != 0;
  const bool is_decoding = is_decoder && !is_training && key.with("phase").below(2) == 0;
  const bool is_cross = model.cross_keys > 0 && key.with("cross").below(2) == 0;
  const int64_t tokens = draw_tokens(model, key.with("tokens"));
  const int64_t length = is_decoding ? 1 : tokens;

  const int64_t queries = model.heads * model.head_width;
  const int64_t keys = model.key_heads * model.head_width;
  std::vector<std::pair<int64_t, int64_t>> projections{{model.hidden, queries},
                                                       {model.hidden, keys},
                                                       {model.hidden, queries + 2 * keys},
                                                       {queries, model.hidden},
                                                       {model.hidden, model.feed_forward},
                                                       {model.feed_forward, model.hidden}};
  if (model.vocabulary > 0) projections.emplace_back(model.hidden, model.vocabulary);
  const auto [in, out] = key.with("projection").pick(projections);

  return {{{"batch", draw_batch(is_training, kBatchTokens / length, key.with("batch"))},
           {"length", length},
           {"keys", is_cross ? model.cross_keys : tokens},
           {"hidden", model.hidden},
           {"feed_forward", model.feed_forward},
           {"group", model.heads / model.key_heads},
           {"heads", model.key_heads},
           {"half_width", model.head_width / 2},
           {"width", model.head_width},
           {"value_width", model.head_width},
           {"vocabulary", model.vocabulary},
           {"candidates", key.with("candidates").pick(std::array{1, 5, 20, 40, 50})},
           {"in", in},
           {"out", out}},
          {{"causal", is_decoder && !is_decoding && !is_cross ? "true" : "false"},
           // Heads that are split from one projection leave gaps between their rows.
           {"split", key.with("split").below(2) == 0 ? "padded256" : "dense"}}};
}

ModelSetting convolution_workload(const ConvolutionLayer& layer, bool is_training, RandomKey key) {
  const auto side = [&](std::string_view name) {
    return key.with("resized").below(2) == 0
               ? layer.side
               : log_uniform(layer.side / 2, layer.side * 2, key.with(name));
  };
  const int64_t height = (layer.features & kImage) != 0 ? side("height") : 1;
  const int64_t width = side("width");
  const int64_t elements = std::max(layer.in, layer.out / layer.stride) * height * width;
  return {{{"batch", draw_batch(is_training, kBatchElements / elements, key.with("batch"))},
           {"groups", layer.groups},
           {"in", layer.in / layer.groups},
           {"out", layer.out / layer.groups},
           {"window", layer.window},
           {"stride", layer.stride},
           {"padding", layer.padding},
           {"height", height},
           {"width", width},
           // Of the layer's output, which norms, activations and pools get.
           {"channels", layer.out},
           {"norm_groups", 32},
           {"group_channels", layer.out / 32},
           {"rows", std::max<int64_t>(height / layer.stride, 1)},
           {"columns", width / layer.stride}},
          {{"format", key.with("format").below(2) == 0 ? "channels_last" : "dense"}}};
}

}  // namespace

ModelSetting draw_workload(uint32_t features, bool is_backward, RandomKey key) {
  const bool is_training = is_backward || key.with("training").below(3) == 0;
  ModelSetting workload =
      (features & kTransformer) != 0
          ? transformer_workload(pick_with(features, kTransformerModels, key), is_training, key)
          : convolution_workload(pick_with(features, kConvolutionLayers, key), is_training, key);
  workload.words["training"] = is_training ? "true" : "false";
  // Under mixed precision, a norm's parameters stay in float32.
  workload.words["mixed"] = key.with("mixed").below(2) == 0 ? "float32" : "";
  return workload;
}

}  // namespace opconform
