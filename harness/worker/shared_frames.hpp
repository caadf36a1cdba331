#pragma once

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <memory>

#include "harness/worker/wire.hpp"

namespace opconform::wire {

/// The descriptor on which a local worker finds the memory that it may share.
inline constexpr int kSharedDescriptor = 3;

inline constexpr std::array<uint8_t, sizeof(FrameLength)> kEmptyFrame{};

/// One direction of the memory that the harness and a worker share: frames as on the byte stream,
/// after a count of their bytes. It never holds more than the stream would, so no answers. An empty
/// frame on the stream tells the other side to look.
class SharedFrames {
 public:
  enum class Direction : uint8_t { requests, replies };

  static constexpr size_t kBytes = 4 << 20;
  static constexpr size_t kBytesOfFile = 2 * kBytes;

  /// Maps one half of the file, between pages that no stray write can cross. Empty if that fails.
  static std::optional<SharedFrames> map(int file, Direction direction, int protection) {
    void* const reserved =
        mmap(nullptr, kBytes + 2 * kGuard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED) return std::nullopt;
    SharedFrames frames(static_cast<uint8_t*>(reserved));
    const off_t offset = direction == Direction::requests ? 0 : kBytes;
    if (mmap(frames.start(), kBytes, protection, MAP_SHARED | MAP_FIXED, file, offset) ==
        MAP_FAILED)
      return std::nullopt;
    return frames;
  }

  void clear() { count().store(0, std::memory_order_release); }

  /// False if the frames do not fit after the first `used` bytes.
  bool append(BorrowedBytes frames, size_t used) {
    if (frames.size() > kRoom - used) return false;
    std::memcpy(start() + kHeader + used, frames.data(), frames.size());
    count().store(used + frames.size(), std::memory_order_release);
    return true;
  }

  /// The frames after the first `read` bytes. The other side may still change them, so nothing in
  /// them may be read twice. Throws Malformed.
  [[nodiscard]] BorrowedBytes after(size_t read) const {
    const uint64_t written = count().load(std::memory_order_acquire);
    if (written < read || written > kRoom) throw Malformed();
    return {start() + kHeader + read, written - read};
  }

 private:
  static constexpr size_t kGuard = 1 << 16;
  static constexpr size_t kHeader = 64;
  static constexpr size_t kRoom = kBytes - kHeader;

  struct Unmap {
    void operator()(uint8_t* reserved) const { munmap(reserved, kBytes + 2 * kGuard); }
  };

  explicit SharedFrames(uint8_t* reserved) : reserved_(reserved) {}

  [[nodiscard]] uint8_t* start() const { return reserved_.get() + kGuard; }
  [[nodiscard]] std::atomic_ref<uint64_t> count() const {
    return std::atomic_ref(*reinterpret_cast<uint64_t*>(start()));
  }

  std::unique_ptr<uint8_t, Unmap> reserved_;
};

/// Takes the first frame off `frames`. Throws Malformed.
inline BorrowedBytes take_frame(BorrowedBytes& frames) {
  FrameLength length = 0;
  if (frames.size() < sizeof length) throw Malformed();
  std::memcpy(&length, frames.data(), sizeof length);
  if (length > frames.size() - sizeof length) throw Malformed();
  return std::exchange(frames, frames.subspan(sizeof length + length))
      .subspan(sizeof length, length);
}

}  // namespace opconform::wire
