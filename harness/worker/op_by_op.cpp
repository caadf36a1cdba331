#include "harness/worker/op_by_op.hpp"

#include <array>

namespace opconform::worker {
namespace {

/// One element, which stands for all of a tensor's.
constexpr std::array<uint8_t, 8> kZero{};

}  // namespace

OpByOp::OpByOp(const Plugin& plugin, const wire::Request& request)
    : plugin_(plugin),
      request_(request),
      graph_(*request.graph),
      operands_(graph_.values.size()),
      buffers_(graph_.values.size()) {
  for (int32_t i = 0; i < std::ssize(request.inputs); ++i)
    place(i, *request.inputs[i], wire::Role::input, i);
  for (size_t i = 0; i < request.cotangents.size(); ++i) {
    if (request.cotangents[i])
      place(graph_.cotangents[i], *request.cotangents[i], wire::Role::cotangent, i);
  }
  for (size_t i = 0; i < request.results.size(); ++i) {
    if (request.results[i]) place(graph_.results[i], *request.results[i], wire::Role::result, i);
  }
  for (size_t i = 0; i < graph_.steps.size(); ++i) {
    for (const wire::ValueIds* ids : {&graph_.steps[i].cotangents, &graph_.steps[i].results}) {
      for (const int32_t id : *ids) {
        if (id == OC_ABSENT) continue;
        const wire::Value& value = graph_.values[id];
        wire::Operand& operand = intermediates_.emplace_back(dense_operand(value.type));
        if (value.is_zero) operand.data = std::span(kZero).first(OC_DTYPE_BYTES(value.type.dtype));
        place(id, operand, wire::Role::intermediate, i);
      }
    }
  }
}

void OpByOp::place(int32_t value, const wire::Operand& operand, wire::Role role, size_t index) {
  if (buffers_[value]) return;
  operands_[value] = &operand;
  buffers_[value].emplace(plugin_, operand, role, index);
}

void OpByOp::run() {
  for (const wire::Step& step : graph_.steps) {
    try {
      run(step);
    } catch (const PluginError& error) {
      throw PluginError(error.status(), step.op + ": " + error.what());
    }
  }
}

void OpByOp::run(const wire::Step& step) {
  wire::Request& request =
      requests_.emplace_back(wire::Request{.op = step.op,
                                           .direction = step.direction,
                                           .dtype = step.dtype,
                                           .claim = step.claim,
                                           .attributes = step.attributes,
                                           .variadic_count = step.variadic_count});
  HostCall::Placed placed;
  const auto refer = [&](const wire::ValueIds& ids, wire::Operands& operands) {
    operands.resize(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      if (ids[i] == OC_ABSENT) continue;
      operands[i] = wire::Operand{graph_.values[ids[i]].type};
      placed[&*operands[i]] = buffers_[ids[i]]->tensor();
    }
  };
  refer(step.inputs, request.inputs);
  void** saved = nullptr;
  refer(step.outputs, request.outputs);
  const uint32_t features = plugin_.description().claims.at(step.claim).features;
  if (step.direction == OC_BACKWARD && (features & OC_NEEDS_FORWARD) != 0) {
    saved = &saved_.emplace_back();
    wire::Request& forward = requests_.emplace_back(forward_of(request));
    refer(step.inputs, forward.inputs);
    call(forward, placed, saved);
  }
  refer(step.cotangents, request.cotangents);
  refer(step.results, request.results);
  call(request, std::move(placed), saved);
}

void OpByOp::call(const wire::Request& request, HostCall::Placed placed, void** saved) {
  const HostCall& made =
      calls_.emplace_back(plugin_, request, HostCall::Phase::run, saved, std::move(placed));
  checked(plugin_.api().run, plugin_.device(), made.get());
  for (size_t i = 0; i < request.results.size(); ++i) {
    const auto& wanted = request.results[i];
    if (wanted && (i >= made.reported().size() || made.reported()[i] != wanted->type))
      throw PluginError(
          OC_ERROR, "result " + std::to_string(i) + " is missing, or has the wrong dtype or shape");
  }
}

void OpByOp::collect(wire::Reply& reply) const {
  for (const HostCall& made : calls_) made.collect(reply);
  reply.implementation = "op by op";
  reply.results.clear();
  std::vector<wire::Bytes> elements;
  elements.reserve(buffers_.size());
  for (const auto& buffer : buffers_)
    elements.push_back(buffer ? buffer->inspect(reply) : wire::Bytes());
  if (reply.status != OC_OK) return;
  for (size_t i = 0; i < request_.results.size(); ++i) {
    auto& result = reply.results.emplace_back();
    if (!request_.results[i]) continue;
    const int32_t id = graph_.results[i];
    result = {graph_.values[id].type, std::move(elements[id])};
    // An input that is also an output has just been found unchanged, or else reported.
    if (operands_[id] != &*request_.results[i])
      result->data.assign(operands_[id]->data.begin(), operands_[id]->data.end());
  }
}

}  // namespace opconform::worker
