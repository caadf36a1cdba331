#pragma once

#include "harness/worker/device_memory.hpp"

namespace opconform::worker {

/// A huge dense tensor between guards, made of copies of an operand's data. It is written and read
/// in slices, so the worker never holds it twice.
class Stack {
 public:
  /// Borrows `plugin` and `operand`. Throws PluginError.
  Stack(const Plugin& plugin, const wire::Operand& operand, wire::Role role, size_t index);

  [[nodiscard]] const oc_tensor* tensor() const { return &tensor_; }

  /// Notes in `reply` what changed that should not have. For a result, returns the extremes of
  /// its copies, as ExtremeBits gives them.
  wire::Bytes inspect(wire::Reply& reply) const;

 private:
  /// Calls body(byte offset in the tensor, bytes) for each slice of whole copies.
  template <class Body>
  void for_each_slice(Body&& body) const;
  /// Reads the tensor, and calls body(byte offset in the tensor, bytes of the copy) for each copy.
  template <class Body>
  void for_each_copy(Body&& body) const;
  [[nodiscard]] wire::Bytes extremes() const;

  const wire::Operand& operand_;
  wire::Role role_;
  uint32_t index_;
  wire::Bytes guard_;
  int64_t bytes_;
  DeviceMemory memory_;
  oc_tensor tensor_;
};

}  // namespace opconform::worker
