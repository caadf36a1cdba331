#include "harness/worker/stack.hpp"

#include <algorithm>

#include "harness/worker/buffer.hpp"
#include "harness/worker/extreme_bits.hpp"

namespace opconform::worker {
namespace {

constexpr int64_t kSliceBytes = 16 << 20;

wire::Bytes guard_for(const Plugin& plugin, wire::Role role, oc_dtype dtype) {
  if (plugin.description().moves_whole_tensors)
    throw PluginError(OC_UNSUPPORTED, "a huge tensor cannot be moved whole");
  return wire::Bytes(guard_bytes(plugin), poison_byte(role, dtype));
}

}  // namespace

template <class Body>
void Stack::for_each_slice(Body&& body) const {
  const int64_t copy = std::ssize(operand_.data);
  const int64_t slice = (kSliceBytes / copy + 1) * copy;
  for (int64_t first = 0; first < bytes_; first += slice)
    body(first, std::min(slice, bytes_ - first));
}

template <class Body>
void Stack::for_each_copy(Body&& body) const {
  const int64_t copy = std::ssize(operand_.data);
  wire::Bytes slice;
  for_each_slice([&](int64_t first, int64_t bytes) {
    slice.resize(bytes);
    memory_.read(std::ssize(guard_) + first, slice);
    for (int64_t at = 0; at < bytes; at += copy)
      body(first + at, std::span<const uint8_t>(slice).subspan(at, copy));
  });
}

Stack::Stack(const Plugin& plugin, const wire::Operand& operand, wire::Role role, size_t index)
    : operand_(operand),
      role_(role),
      index_(index),
      guard_(guard_for(plugin, role, operand.type.dtype)),
      bytes_(operand.copies * std::ssize(operand.data)),
      memory_(plugin, bytes_ + 2 * guard_.size()),
      tensor_(signature_of(plugin, operand)) {
  tensor_.data = memory_.tensor_data(std::ssize(guard_));
  memory_.write(0, guard_);
  memory_.write(guard_.size() + bytes_, guard_);
  wire::Bytes slice;
  for_each_slice([&](int64_t first, int64_t bytes) {
    while (std::ssize(slice) < bytes)
      slice.insert(slice.end(), operand.data.begin(), operand.data.end());
    memory_.write(guard_.size() + first, std::span(slice).first(bytes));
  });
}

wire::Bytes Stack::inspect(wire::Reply& reply) const {
  const int64_t guard = std::ssize(guard_);
  wire::Bytes now(guard);
  for (const int64_t start : {-guard, bytes_}) {
    memory_.read(guard + start, now);
    if (now == guard_) continue;
    reply.damage.push_back({role_, index_, false,
                            start + (std::ranges::mismatch(now, guard_).in1 - now.begin()),
                            bytes_});
    reply.is_last = true;
  }

  if (role_ == wire::Role::result) return extremes();
  bool is_changed = false;
  for_each_copy([&](int64_t first, std::span<const uint8_t> copy) {
    if (is_changed || std::memcmp(copy.data(), operand_.data.data(), copy.size()) == 0) return;
    is_changed = true;
    reply.damage.push_back({role_, index_, true, first, bytes_});
  });
  return {};
}

wire::Bytes Stack::extremes() const {
  wire::Bytes first(operand_.data.size());
  memory_.read(std::ssize(guard_), first);
  ExtremeBits extremes(std::move(first), OC_DTYPE_BYTES(operand_.type.dtype));
  for_each_copy([&](int64_t, std::span<const uint8_t> copy) { extremes.add(copy); });
  return extremes.copies();
}

}  // namespace opconform::worker
