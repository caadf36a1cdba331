#pragma once

#include "harness/worker/device_memory.hpp"

namespace opconform::worker {

/// A tensor in device memory. The guard bytes on both sides and the gaps between its elements hold
/// poison, so that a stray read or write shows.
class Buffer {
 public:
  /// Borrows `plugin` and `operand`. One without data is filled with poison. Throws PluginError.
  Buffer(const Plugin& plugin, const wire::Operand& operand, wire::Role role, size_t index);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] const oc_tensor* tensor() const { return &tensor_; }
  [[nodiscard]] const wire::Type& type() const { return type_; }

  /// Lets the device write the elements of an input.
  void allow_writes() { writable_ = true; }

  /// Downloads the buffer, notes in `reply` what changed that should not have, and returns the
  /// elements of a writable tensor in row-major order.
  wire::Bytes inspect(wire::Reply& reply) const;

 private:
  /// Calls body(offset in the image, offset in dense data, bytes) for each run of elements.
  template <class Body>
  void for_each_run(Body&& body) const;
  [[nodiscard]] bool is_dense() const;
  [[nodiscard]] int64_t size() const { return end_ + guard_; }
  void lay_out(uint8_t* image) const;
  /// What the buffer held before the call.
  [[nodiscard]] const wire::Bytes& image() const;
  void upload();
  [[nodiscard]] bool is_dense_and_intact(wire::BorrowedBytes now) const;
  [[nodiscard]] wire::Bytes download() const;
  [[nodiscard]] wire::Bytes inspect_bytes(wire::Reply& reply) const;

  const Plugin& plugin_;
  const wire::Type& type_;
  const std::vector<int64_t>& strides_;
  /// What `data_` refers to, if the elements share bytes.
  wire::Bytes packed_;
  wire::BorrowedBytes data_;
  wire::Role role_;
  uint32_t index_;
  bool writable_;
  int64_t width_;
  int64_t guard_ = 0;
  /// Byte offsets in the image: of the element at index zero, the lowest one, and past the highest.
  int64_t origin_ = 0;
  int64_t first_ = 0;
  int64_t end_ = 0;
  /// Made when first needed, which for a dense tensor on the host is only if it is damaged.
  mutable wire::Bytes image_;
  /// Empty for a device that moves whole tensors.
  std::optional<DeviceMemory> memory_;
  oc_tensor tensor_{};
};

/// The size of the guard on each side of a tensor, and the byte that fills it.
int64_t guard_bytes(const Plugin& plugin);
uint8_t poison_byte(wire::Role role, oc_dtype dtype);

/// A row-major operand without data.
wire::Operand dense_operand(wire::Type type);

/// What a device sees of an operand when it compiles. Borrows `operand`.
oc_tensor signature_of(const Plugin& plugin, const wire::Operand& operand);

}  // namespace opconform::worker
