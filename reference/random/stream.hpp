#pragma once

#include <cstdint>
#include <random>

namespace opconform::draws {

/// The reference's own random numbers, which are the same on every platform.
class Stream {
 public:
  /// These keep the streams apart from each other, and from a device that has the same generator.
  enum Purpose : uint64_t { kAnswer = 0x6f8d3b1c52e7a049, kJudging = 0xc41a97e5083d6bf2 };

  Stream(int64_t seed, Purpose purpose) : words_(static_cast<uint64_t>(seed) ^ purpose) {}

  /// From 0 up to 1.
  double unit() { return static_cast<double>(static_cast<int64_t>(words_() >> 11)) * 0x1p-53; }

  /// From 0 up to `count`, which is not 0.
  uint64_t below(uint64_t count) {
    uint64_t word = words_();
    while (word < -count % count) word = words_();
    return word % count;
  }

 private:
  std::mt19937_64 words_;
};

}  // namespace opconform::draws
