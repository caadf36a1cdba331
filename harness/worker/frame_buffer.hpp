#pragma once

#include <optional>
#include <utility>

#include "harness/worker/wire.hpp"

namespace opconform {

/// Bytes as they arrive, handed out as whole frames. It grows only with what has arrived, whatever
/// length a frame announces.
class FrameBuffer {
 public:
  /// The space for the next read. Frames that were handed out become invalid.
  std::span<uint8_t> room() {
    if (first_ > 0 && (first_ == end_ || bytes_.size() - end_ < kLeastRoom)) {
      std::memmove(bytes_.data(), bytes_.data() + first_, end_ - first_);
      end_ -= std::exchange(first_, 0);
    }
    if (end_ == 0 && bytes_.size() > kMostKept) bytes_ = wire::Bytes();
    if (bytes_.size() - end_ < kLeastRoom) bytes_.resize(2 * end_ + kLeastRoom);
    return std::span(bytes_).subspan(end_);
  }
  void add(size_t count) { end_ += count; }

  /// Throws wire::Malformed, as soon as a frame announces more than `longest` bytes.
  std::optional<std::span<const uint8_t>> next(wire::FrameLength longest = wire::kLongestFrame) {
    wire::FrameLength length = 0;
    if (end_ - first_ < sizeof length) return std::nullopt;
    std::memcpy(&length, &bytes_[first_], sizeof length);
    if (length > longest) throw wire::Malformed();
    if (end_ - first_ - sizeof length < length) return std::nullopt;
    first_ += sizeof length + length;
    return std::span(bytes_).subspan(first_ - length, length);
  }

 private:
  static constexpr size_t kLeastRoom = 1 << 17;
  static constexpr size_t kMostKept = 1 << 28;

  wire::Bytes bytes_;
  size_t first_ = 0;
  size_t end_ = 0;
};

}  // namespace opconform
