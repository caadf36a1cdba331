// A counter-based generator: each number depends on the seed and on its own position, and on
// nothing else. So any thread can make any of them, in any order.
#pragma once

#include <cstdint>

#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

class RandomWords {
 public:
  explicit RandomWords(int64_t seed)
      : first_key_(mixed(static_cast<uint64_t>(seed) + kStep)),
        second_key_(mixed(mixed(first_key_) + kStep)) {}

  // 64 bits. A position that needs more takes further turns. The second key keeps the words of one
  // seed from being those of another at other positions.
  OC_HOST_DEVICE uint64_t word(int64_t position, uint64_t turn = 0) const {
    const uint64_t once = mixed(static_cast<uint64_t>(position) * kStep + first_key_);
    return mixed(once ^ (second_key_ + turn * kStep));
  }

  // From 0 up to 1, with as many bits as T has.
  template <class T>
  OC_HOST_DEVICE T unit(int64_t position, uint64_t turn = 0) const {
    constexpr int kBits = sizeof(T) == 4 ? 24 : 53;
    constexpr T kSpacing = T{1} / static_cast<T>(int64_t{1} << kBits);
    return static_cast<T>(static_cast<int64_t>(word(position, turn) >> (64 - kBits))) * kSpacing;
  }

  // From 0 up to `count`, which is not 0. The words that would bias the remainder are passed over.
  OC_HOST_DEVICE uint64_t below(uint64_t count, int64_t position) const {
    for (uint64_t turn = 0;; ++turn) {
      const uint64_t bits = word(position, turn);
      const uint64_t remainder = bits % count;
      if (bits - remainder <= 0 - count) return remainder;
    }
  }

 private:
  static constexpr uint64_t kStep = 0xd1b54a32d192ed03;

  // One to one, and each bit of x changes about half of the result's.
  OC_HOST_DEVICE static uint64_t mixed(uint64_t x) {
    x = (x ^ x >> 33) * 0xff51afd7ed558ccd;
    x = (x ^ x >> 33) * 0xc4ceb9fe1a85ec53;
    return x ^ x >> 33;
  }

  uint64_t first_key_;
  uint64_t second_key_;
};

}  // namespace opconform::kernels
