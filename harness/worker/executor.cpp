#include "harness/worker/executor.hpp"

#include <algorithm>

#include "harness/worker/op_by_op.hpp"

namespace opconform::worker {
namespace {

/// Enough for the calls A, B, A to reuse A's compilation, even if each also compiles its forward
/// call.
constexpr size_t kKeptCompilations = 4;
constexpr size_t kUsualKeyBytes = 512;

/// Writes a graph without its dynamic extents, and returns whether it has any.
bool write_graph(const wire::Request& request, wire::Writer& write) {
  bool is_dynamic = false;
  write(request.graph->steps, request.graph->outputs, request.graph->first_size);
  for (size_t i = 0; i < request.graph->values.size(); ++i) {
    wire::Value value = request.graph->values[i];
    for (size_t axis = 0; axis < value.type.shape.size(); ++axis) {
      if ((value.dynamic_axes >> axis & 1) != 0) value.type.shape[axis] = OC_DYNAMIC;
    }
    is_dynamic |= value.dynamic_axes != 0;
    write(value);
    if (value.is_constant) write(request.inputs[i]->data);
  }
  return is_dynamic;
}

wire::Bytes compilation_key(const wire::Request& request) {
  wire::Bytes key;
  key.reserve(kUsualKeyBytes);
  wire::Writer write(key);
  write(request.op, request.direction, request.claim, request.attributes);
  const bool is_dynamic = request.graph && write_graph(request, write);
  for (const wire::Operands* operands :
       {&request.inputs, &request.outputs, &request.cotangents, &request.results}) {
    write(operands->size());
    for (const auto& operand : *operands) {
      write(operand.has_value());
      if (operand && !is_dynamic)
        write(operand->type, operand->strides, operand->offset, operand->in_place_of);
    }
  }
  return key;
}

void note_failure(const PluginError& error, wire::Reply& reply) {
  reply.is_last |= error.status() == OC_FATAL;
  if (reply.status != OC_OK && error.status() != OC_FATAL) return;
  reply.status = error.status();
  reply.message = error.what();
}

template <class Body>
void attempt(wire::Reply& reply, Body&& body) {
  try {
    body();
  } catch (const PluginError& error) {
    note_failure(error, reply);
  }
}

}  // namespace

Executor::~Executor() {
  for (const Compilation& compilation : compilations_)
    plugin_.api().release(plugin_.device(), compilation.executable);
}

const Executor::Compilation& Executor::compiled(const wire::Request& request) {
  Compilation wanted{compilation_key(request)};
  if (const auto kept = std::ranges::find(compilations_, wanted.key, &Compilation::key);
      kept != compilations_.end()) {
    compilations_.splice(compilations_.begin(), compilations_, kept);
    return compilations_.front();
  }
  announce_(wire::Reply::Stage::compiling);
  const HostCall signature(plugin_, request, HostCall::Phase::compile);
  checked(plugin_.api().compile, plugin_.device(), signature.get(), &wanted.executable);
  announce_(wire::Reply::Stage::running);
  wanted.results = signature.reported();
  if (compilations_.size() == kKeptCompilations) {
    plugin_.api().release(plugin_.device(), compilations_.back().executable);
    compilations_.pop_back();
  }
  return compilations_.emplace_front(std::move(wanted));
}

void Executor::invoke(const wire::Request& request, const HostCall& call, wire::Reply& reply) {
  const oc_plugin& api = plugin_.api();
  attempt(reply, [&] {
    if (request.mode == OC_EAGER) return checked(api.run, plugin_.device(), call.get());
    const Compilation& compilation = compiled(request);
    reply.compiled = compilation.results;
    checked(api.execute, plugin_.device(), compilation.executable, call.get());
  });
  if (wait(reply)) call.collect(reply);
}

// Even a call that failed may have queued work on buffers that are about to be freed.
bool Executor::wait(wire::Reply& reply) const {
  if (plugin_.api().synchronize != nullptr)
    attempt(reply, [&] { checked(plugin_.api().synchronize, plugin_.device()); });
  return reply.status != OC_FATAL;
}

wire::Reply Executor::run(const wire::Request& request) {
  wire::Reply reply;
  attempt(reply, [&] {
    if (request.graph && request.mode == OC_EAGER) {
      OpByOp graph(plugin_, request);
      attempt(reply, [&] { graph.run(); });
      if (wait(reply)) graph.collect(reply);
      return;
    }
    const uint32_t features = plugin_.description().claims.at(request.claim).features;
    if (request.direction == OC_FORWARD || (features & OC_NEEDS_FORWARD) == 0) {
      return invoke(request, HostCall(plugin_, request, HostCall::Phase::run), reply);
    }
    void* saved = nullptr;
    const wire::Request forward = forward_of(request);
    const HostCall first(plugin_, forward, HostCall::Phase::run, &saved);
    invoke(forward, first, reply);
    reply.results.clear();
    if (reply.status == OC_OK)
      invoke(request, HostCall(plugin_, request, HostCall::Phase::run, &saved), reply);
  });
  return reply;
}

}  // namespace opconform::worker
