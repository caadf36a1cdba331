#pragma once

#include "harness/worker/host_call.hpp"

namespace opconform::worker {

/// A graph on an eager device. Each call reads the very tensors that earlier calls wrote, and
/// nothing waits or downloads between them.
class OpByOp {
 public:
  /// Borrows its arguments, and places every value in device memory. Throws PluginError.
  OpByOp(const Plugin& plugin, const wire::Request& request);

  /// Throws PluginError, which names the op.
  void run();
  /// Adds to `reply` the results, and any damage to memory.
  void collect(wire::Reply& reply) const;

 private:
  void place(int32_t value, const wire::Operand& operand, wire::Role role, size_t index);
  void run(const wire::Step& step);
  void call(const wire::Request& request, HostCall::Placed placed, void** saved);

  const Plugin& plugin_;
  const wire::Request& request_;
  const wire::Graph& graph_;
  std::list<wire::Operand> intermediates_;
  /// What each value was placed from, and where it is.
  std::vector<const wire::Operand*> operands_;
  std::vector<std::optional<Buffer>> buffers_;
  /// Queued work may use a call's scratch memory until the graph has ended.
  std::list<wire::Request> requests_;
  std::list<void*> saved_;
  std::list<HostCall> calls_;
};

}  // namespace opconform::worker
