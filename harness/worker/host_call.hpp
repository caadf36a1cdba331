#pragma once

#include <list>
#include <map>

#include "harness/worker/buffer.hpp"
#include "harness/worker/host_graph.hpp"
#include "harness/worker/stack.hpp"

namespace opconform::worker {

/// The oc_call that a plugin is handed for a request, and the host's side of its callbacks.
class HostCall {
 public:
  enum class Phase { compile, run };

  /// The operands of a request that are in device memory already.
  using Placed = std::map<const wire::Operand*, const oc_tensor*>;

  /// Borrows `plugin` and `request`. To run, it places every other operand in device memory. Throws
  /// PluginError.
  HostCall(const Plugin& plugin, const wire::Request& request, Phase phase, void** saved = nullptr,
           Placed placed = {});
  HostCall(const HostCall&) = delete;
  HostCall& operator=(const HostCall&) = delete;

  [[nodiscard]] const oc_call* get() const { return &call_; }

  /// The result types that the device asked for.
  [[nodiscard]] const std::vector<std::optional<wire::Type>>& reported() const { return reported_; }

  /// Adds to `reply` the results, the implementation's name, and any damage to memory.
  void collect(wire::Reply& reply) const;

 private:
  static HostCall& of(const oc_call* call) { return *static_cast<HostCall*>(call->host); }

  std::vector<const oc_tensor*> stage_all(const wire::Operands& operands, wire::Role role);
  const oc_tensor* stage(const wire::Operand& operand, wire::Role role, size_t index);
  void stage_results();
  const oc_tensor* result(size_t index, oc_dtype dtype, int32_t rank,
                          const int64_t* shape) noexcept;
  const oc_tensor* staged_result(size_t index) noexcept;
  const oc_tensor* stage_extra(wire::Type type, wire::Role role, size_t index) noexcept;

  const Plugin& plugin_;
  const wire::Request& request_;
  Phase phase_;
  Placed placed_;

  std::list<Buffer> buffers_;
  std::list<Stack> stacks_;
  std::list<wire::Operand> extra_operands_;
  std::list<oc_tensor> signatures_;
  std::vector<const oc_tensor*> inputs_;
  std::vector<const oc_tensor*> outputs_;
  std::vector<const oc_tensor*> cotangents_;
  std::vector<const oc_tensor*> staged_;
  std::vector<const oc_tensor*> handed_over_;
  std::vector<std::optional<wire::Type>> reported_;
  std::vector<uint8_t> wanted_;
  HostAttributes attributes_;
  std::optional<HostGraph> graph_;
  std::string implementation_;
  oc_call call_{};
};

/// The call that precedes a backward one under OC_NEEDS_FORWARD.
wire::Request forward_of(const wire::Request& backward);

}  // namespace opconform::worker
