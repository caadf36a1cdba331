#include "harness/modes/power/model_calls.hpp"

#include <algorithm>

#include "text/strings.hpp"

namespace opconform {
namespace {

/// How the models with some features call an op.
struct ModelLayer {
  /// Separated by spaces.
  std::string_view ops;
  uint32_t features;
  /// NAME=VALUE for inputs, attributes and `grad`, with `|` between alternatives. An input is a
  /// shape, then any dtype and layout after colons, or else `none`. The workload's sizes and words
  /// may stand in all of them.
  std::string_view arguments;
};

constexpr uint32_t kText = kTransformer | kVocabulary;
constexpr uint32_t kGenerative = kTransformer | kDecoder;
constexpr uint32_t kGated = kTransformer | kLlamaBlock;
constexpr uint32_t kBiased = kTransformer | kClassicBlock;

constexpr auto kModelLayers = std::to_array<ModelLayer>({
    {"matmul", kTransformer, "x=batch*length,in|batch,length,in y=out,in transpose_y=true"},
    {"matmul", kTransformer, "x=batch*length,in|batch,length,in y=in,out|in,out:permuted"},
    // A weight's gradient, as a framework asks for it.
    {"matmul", kTransformer, "x=batch*length,out y=batch*length,in transpose_x=true"},
    // Attention that is not fused.
    {"matmul", kTransformer,
     "x=batch,group*heads,length,width:split y=batch,group*heads,keys,width:split "
     "transpose_y=true"},
    {"matmul", kTransformer, "x=batch*group*heads,length,keys y=batch*group*heads,keys,width"},
    {"addmm", kBiased, "c=out x=batch*length,in y=in,out|in,out:permuted"},
    {"addmm", kTransformer, "c=batch*length,out x=batch*length,in y=in,out|in,out:permuted"},
    {"attention", kTransformer,
     "q=batch,group*heads,length,width:split k=batch,heads,keys,width:split "
     "v=batch,heads,keys,value_width:split causal=causal scale=null|0.125 grad=split"},
    {"attention", kText,
     "q=batch,group*heads,length,width:split k=batch,heads,keys,width:split "
     "v=batch,heads,keys,value_width:split scale=null|0.125 grad=split "
     "mask=batch,1,length,keys|batch,1,length,keys:bool|batch,1,1,keys|batch,1,1,keys:bool|"
     "batch,group*heads,length,keys:expanded1"},
    {"conv1d", kAudio,
     "x=batch,groups*in,width|batch,groups*in,width:format weight=groups*out,in,window "
     "bias=groups*out|none stride=stride padding=padding groups=groups"},
    {"conv2d", kImage,
     "x=batch,groups*in,height,width:format weight=groups*out,in,window,window:format "
     "bias=groups*out|none stride=stride padding=padding groups=groups grad=format"},
    {"softmax", kTransformer, "x=batch,group*heads,length,keys|batch*group*heads,length,keys"},
    {"softmax log_softmax", kText,
     "x=batch,vocabulary|batch*length,vocabulary|batch,length,vocabulary"},
    {"layer_norm", kBiased,
     "x=batch*length,hidden|batch,length,hidden weight=hidden:mixed bias=hidden:mixed"},
    {"layer_norm", kImage | kChannelNorm,
     "x=batch,rows,columns,channels weight=channels:mixed bias=channels:mixed epsilon=1e-6"},
    {"rms_norm", kGated,
     "x=batch*length,hidden|batch,length,hidden weight=hidden:mixed|none epsilon=1e-5|1e-6"},
    {"group_norm", kImage | kGroupNorm,
     "x=batch,norm_groups*group_channels,rows,columns:format groups=norm_groups grad=format "
     "weight=norm_groups*group_channels:mixed bias=norm_groups*group_channels:mixed"},
    {"batch_norm", kImage | kBatchNorm,
     "x=batch,channels,rows,columns:format mean=channels:mixed variance=channels:mixed "
     "weight=channels:mixed bias=channels:mixed training=training grad=format"},
    {"gelu", kBiased, "x=batch,length,feed_forward approximate=none|tanh"},
    {"silu", kGated, "x=batch,length,feed_forward|batch*length,feed_forward"},
    {"swiglu", kGated, "gate=batch,length,feed_forward:split x=batch,length,feed_forward:split"},
    {"rope", kGated,
     "x=batch,group*heads,length,2*half_width:split cos=length,half_width sin=length,half_width "
     "interleaved=false|true"},
    {"add mul", kTransformer, "x=batch,length,hidden y=batch,length,hidden|hidden"},
    {"add", kImage,
     "x=batch,channels,rows,columns:format "
     "y=batch,channels,rows,columns:format|batch,channels,1,1 grad=format"},
    {"relu hardswish", kImage | kBatchNorm, "x=batch,channels,rows,columns:format grad=format"},
    {"sum mean", kTransformer, "x=batch,length,hidden axes=-1|1|0,1 keepdims=false|true"},
    {"max_pool2d", kImage | kBatchNorm,
     "x=batch,channels,rows,columns:format kernel=3 stride=2 padding=1 grad=format"},
    {"adaptive_avg_pool2d", kImage | kBatchNorm, "x=batch,channels,rows,columns:format size=1"},
    {"topk", kGenerative, "x=batch,vocabulary k=candidates"},
    {"cumsum", kGenerative, "x=batch,vocabulary"},
    {"cross_entropy", kText,
     "logits=batch*length,vocabulary target=batch*length reduction=mean|sum|none "
     "label_smoothing=0|0.1"},
    {"embedding", kText, "weight=vocabulary,hidden indices=batch,length padding_index=null|0"},
});

std::vector<ModelLayer> layers_of(const Spec& spec) {
  std::vector<ModelLayer> layers;
  for (const ModelLayer& layer : kModelLayers) {
    if (std::ranges::count(split(layer.ops, ' '), spec.name) != 0) layers.push_back(layer);
  }
  return layers;
}

/// The size or word of this name, or else the text itself.
std::string substituted(const ModelSetting& workload, const std::string& text) {
  if (const auto size = workload.sizes.find(text); size != workload.sizes.end())
    return std::to_string(size->second);
  const auto word = workload.words.find(text);
  return word == workload.words.end() ? text : word->second;
}

Operand model_operand(const ModelCall& model, size_t input, const std::string& text) {
  const auto [extents, qualifiers] = split_once(text, ':');
  Operand operand = plain_operand(model.subject, input, {});
  for (const std::string& product : split(extents, ',')) {
    int64_t& extent = operand.shape.emplace_back(1);
    for (const std::string& factor : split(product, '*'))
      extent *= std::stoll(substituted(model.workload, factor));
  }
  for (const std::string& qualifier : split(qualifiers, ':')) {
    const std::string word = substituted(model.workload, qualifier);
    operand.dtype = dtype_named(word).value_or(operand.dtype);
    operand.layout = parse_layout(word).value_or(operand.layout);
  }
  operand.wanted &= has_gradient(operand.dtype);
  return operand;
}

}  // namespace

std::string_view model_family(const Subject& subject) {
  constexpr std::array kModelDTypes{DType::float16, DType::bfloat16, DType::float32};
  const Spec& spec = *subject.spec;
  if (!spec.is_builtin || std::ranges::count(kModelDTypes, subject.dtype) == 0 ||
      layers_of(spec).empty())
    return "";
  if (spec.family == "linear_algebra") return "matmul";
  if (spec.family == "normalisation") return "norms";
  if (spec.name == "attention") return "attention";
  return spec.name == "conv2d" ? "conv2d" : "others";
}

CallCase ModelCall::call() const {
  const Spec& spec = *subject.spec;
  CallCase made;
  made.inputs.resize(spec.inputs.size());
  for (const auto& [name, text] : arguments) {
    if (const AttributeSpec* attribute = spec.attribute(name)) {
      made.attributes.set(name, parse_attribute(*attribute, substituted(workload, text)));
    } else if (name == "grad") {
      if (subject.direction == Direction::backward)
        made.cotangent_layout = parse_layout(substituted(workload, text)).value_or(Layout{});
    } else if (text != "none") {
      const size_t input =
          std::ranges::find(spec.inputs, name, &InputSpec::name) - spec.inputs.begin();
      made.inputs.at(input) = model_operand(*this, input, text);
    }
  }
  made.attributes = with_defaults(spec.attributes, made.attributes);
  return made;
}

ModelCall draw_model_call(const Subject& subject, RandomKey key) {
  const ModelLayer layer = key.with("layer").pick(layers_of(*subject.spec));
  ModelCall model{
      .subject = subject,
      .workload = draw_workload(layer.features, subject.direction == Direction::backward,
                                key.with("workload"))};
  for (const std::string& argument : split(layer.arguments, ' ')) {
    const auto [name, alternatives] = split_once(argument, '=');
    model.arguments.emplace_back(name, key.with(name).pick(split(alternatives, '|')));
  }
  return model;
}

}  // namespace opconform
