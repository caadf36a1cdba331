#include "harness/worker/host_call.hpp"

#include <algorithm>

namespace opconform::worker {
namespace {

/// Beyond these, a request for a result or for scratch memory is taken for garbage.
constexpr double kMostResultBytes = 1 << 28;
constexpr double kMostCompiledBytes = 0x1p62;
constexpr uint64_t kMostScratchBytes = uint64_t{1} << 32;

bool is_plausible(const wire::Type& type, HostCall::Phase phase) {
  const bool compiling = phase == HostCall::Phase::compile;
  const uint32_t width = OC_DTYPE_BYTES(type.dtype);
  double bytes = width;
  for (const int64_t extent : type.shape) {
    if (extent < 0 && !(compiling && extent == OC_DYNAMIC)) return false;
    bytes *= static_cast<double>(std::max<int64_t>(extent, 1));
  }
  return bytes > 0 && bytes <= (compiling ? kMostCompiledBytes : kMostResultBytes);
}

}  // namespace

HostCall::HostCall(const Plugin& plugin, const wire::Request& request, Phase phase, void** saved,
                   Placed placed)
    : plugin_(plugin),
      request_(request),
      phase_(phase),
      placed_(std::move(placed)),
      attributes_(request.attributes) {
  inputs_ = stage_all(request.inputs, wire::Role::input);
  outputs_ = stage_all(request.outputs, wire::Role::output);
  cotangents_ = stage_all(request.cotangents, wire::Role::cotangent);
  stage_results();
  wanted_.reserve(request.results.size());
  for (const auto& result : request.results) wanted_.push_back(result ? 1 : 0);

  call_ = {
      .struct_size = OC_CALL_SIZE,
      .op = request.op.c_str(),
      .direction = request.direction,
      .dtype = request.dtype,
      .claim = plugin.claim(request.claim),
      .input_count = inputs_.size(),
      .inputs = inputs_.data(),
      .attribute_count = attributes_.size(),
      .attributes = attributes_.data(),
      .output_count = outputs_.size(),
      .outputs = outputs_.data(),
      .cotangents = cotangents_.data(),
      .wanted = request.direction == OC_BACKWARD ? wanted_.data() : nullptr,
      .saved = saved,
      .result = [](const oc_call* call, size_t index, oc_dtype dtype, int32_t rank,
                   const int64_t* shape) { return of(call).result(index, dtype, rank, shape); },
      .staged_result = [](const oc_call* call,
                          size_t index) { return of(call).staged_result(index); },
      .scratch =
          [](const oc_call* call, uint64_t bytes) {
            const bool possible = of(call).phase_ == Phase::run && bytes <= kMostScratchBytes;
            return possible ? of(call).stage_extra({OC_UINT8, {static_cast<int64_t>(bytes)}},
                                                   wire::Role::scratch, 0)
                            : nullptr;
          },
      .name_implementation =
          [](const oc_call* call, const char* name) {
            of(call).implementation_ =
                name == nullptr ? "" : std::string(name, strnlen(name, wire::kLongestText));
          },
      .host = this,
      .variadic_count = request.variadic_count,
      .graph = request.graph ? graph_.emplace(request).get() : nullptr};
}

const oc_tensor* HostCall::stage(const wire::Operand& operand, wire::Role role, size_t index) {
  if (const auto placed = placed_.find(&operand); placed != placed_.end()) return placed->second;
  if (phase_ == Phase::compile) return &signatures_.emplace_back(signature_of(plugin_, operand));
  if (operand.copies > 1) return stacks_.emplace_back(plugin_, operand, role, index).tensor();
  Buffer& buffer = buffers_.emplace_back(plugin_, operand, role, index);
  if (operand.is_state) buffer.allow_writes();
  return buffer.tensor();
}

std::vector<const oc_tensor*> HostCall::stage_all(const wire::Operands& operands, wire::Role role) {
  std::vector<const oc_tensor*> tensors;
  tensors.reserve(operands.size());
  for (const auto& operand : operands)
    tensors.push_back(operand ? stage(*operand, role, tensors.size()) : nullptr);
  return tensors;
}

void HostCall::stage_results() {
  for (const auto& result : request_.results) {
    if (!result || !result->in_place_of) {
      staged_.push_back(result ? stage(*result, wire::Role::result, staged_.size()) : nullptr);
      continue;
    }
    staged_.push_back(inputs_.at(*result->in_place_of));
    for (Buffer& buffer : buffers_) {
      if (buffer.tensor() == staged_.back()) buffer.allow_writes();
    }
    if (result->is_state) staged_result(staged_.size() - 1);
  }
}

const oc_tensor* HostCall::stage_extra(wire::Type type, wire::Role role, size_t index) noexcept {
  try {
    return stage(extra_operands_.emplace_back(dense_operand(std::move(type))), role, index);
  } catch (const std::exception&) {
    return nullptr;
  }
}

const oc_tensor* HostCall::result(size_t index, oc_dtype dtype, int32_t rank,
                                  const int64_t* shape) noexcept {
  if (index >= wire::kMostResults || rank < 0 || rank > OC_MAX_RANK ||
      (rank > 0 && shape == nullptr))
    return nullptr;
  reported_.resize(std::max(reported_.size(), index + 1));
  handed_over_.resize(reported_.size());
  const wire::Type type{dtype, {shape, shape + rank}};
  if (reported_[index] == type) return handed_over_[index];
  reported_[index] = type;

  // A device that is wrong about a type still gets a tensor, so that it can finish its call.
  const bool expected =
      index < staged_.size() && staged_[index] != nullptr && request_.results[index]->type == type;
  return handed_over_[index] = expected ? staged_[index]
                               : is_plausible(type, phase_)
                                   ? stage_extra(type, wire::Role::result, index)
                                   : nullptr;
}

const oc_tensor* HostCall::staged_result(size_t index) noexcept {
  if (index >= staged_.size() || staged_[index] == nullptr) return nullptr;
  const uint32_t features = plugin_.description().claims[request_.claim].features;
  if ((features & OC_HOST_SHAPES) == 0 && !request_.results[index]->is_state) return nullptr;
  return result(index, staged_[index]->dtype, staged_[index]->rank, staged_[index]->shape);
}

void HostCall::collect(wire::Reply& reply) const {
  reply.implementation = implementation_;
  // If a download fails, the reply has no results, rather than results without their data.
  reply.results.clear();
  std::vector<std::optional<wire::Returned>> results;
  results.reserve(reported_.size());
  for (const auto& type : reported_)
    results.push_back(type ? std::optional(wire::Returned{*type}) : std::nullopt);
  size_t unexpected_bytes = 0;
  const auto inspect = [&](const auto& buffer) {
    wire::Bytes elements = buffer.inspect(reply);
    const auto handed = std::ranges::find(handed_over_, buffer.tensor());
    if (handed == handed_over_.end()) return;
    const bool expected = std::ranges::count(staged_, buffer.tensor()) != 0;
    if (!expected) unexpected_bytes += elements.size();
    if (expected || unexpected_bytes <= wire::kMostUnexpectedBytes)
      results[handed - handed_over_.begin()]->data = std::move(elements);
  };
  std::ranges::for_each(buffers_, inspect);
  std::ranges::for_each(stacks_, inspect);
  reply.results = std::move(results);
}

wire::Request forward_of(const wire::Request& backward) {
  wire::Request forward = backward;
  forward.direction = OC_FORWARD;
  forward.results.clear();
  for (const auto& output : backward.outputs)
    forward.results.emplace_back(dense_operand(output->type));
  forward.outputs.clear();
  forward.cotangents.clear();
  return forward;
}

}  // namespace opconform::worker
