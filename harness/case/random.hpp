#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace opconform {

/// A counter-based generator. A key is derived from names and numbers, and its draws depend on
/// nothing else: not on order, platform or standard library.
class RandomKey {
 public:
  explicit constexpr RandomKey(uint64_t seed = 0) : state_(scramble(seed)) {}

  [[nodiscard]] constexpr RandomKey with(uint64_t counter) const {
    return RandomKey(state_ + kGoldenRatio * (counter + 1));
  }

  [[nodiscard]] constexpr RandomKey with(std::string_view name) const {
    uint64_t state = state_;
    for (const char letter : name) state = (state ^ static_cast<unsigned char>(letter)) * kFnvPrime;
    return RandomKey(state);
  }

  [[nodiscard]] constexpr uint64_t bits() const { return state_; }
  [[nodiscard]] constexpr int64_t below(uint64_t count) const {
    return static_cast<int64_t>(state_ % count);
  }
  /// From `lowest` to `highest`, both included.
  [[nodiscard]] constexpr int64_t between(int64_t lowest, int64_t highest) const {
    const uint64_t span = static_cast<uint64_t>(highest) - lowest + 1;
    return static_cast<int64_t>(lowest + (span == 0 ? state_ : state_ % span));
  }
  /// In [0, 1).
  [[nodiscard]] constexpr double unit() const {
    // The top 53 bits as a fraction, in a way that is vectorised.
    const double last = (state_ & 1 << 11) != 0 ? 0x1p-53 : 0;
    return std::bit_cast<double>(state_ >> 12 | std::bit_cast<uint64_t>(1.0)) - 1 + last;
  }

  template <class Items>
  [[nodiscard]] const auto& pick(const Items& items) const {
    return items[below(items.size())];
  }

 private:
  static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  static constexpr uint64_t kFnvPrime = 0x100000001b3;

  /// SplitMix64's finaliser.
  static constexpr uint64_t scramble(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  uint64_t state_;
};

}  // namespace opconform
