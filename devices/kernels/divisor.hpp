// Division by a number that stays the same for a whole kernel, as a multiplication and a shift.
#pragma once

#include <cstdint>

#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

// Converts to its value. The dividend of / and % must not be negative.
class Divisor {
 public:
  Divisor() = default;

  // The multiplier is 2^(63 + shift) / value, rounded up: exact for every dividend below 2^63.
  explicit Divisor(int64_t value) : value_(value) {
    if (value <= 1) return;
    shift_ = 64 - __builtin_clzll(value - 1);
    multiplier_ = static_cast<uint64_t>(((__uint128_t{1} << (63 + shift_)) - 1) / value) + 1;
  }

  OC_HOST_DEVICE operator int64_t() const { return value_; }

  OC_HOST_DEVICE friend int64_t operator/(int64_t dividend, const Divisor& divisor) {
    const __uint128_t doubled = static_cast<uint64_t>(dividend) << 1;
    return static_cast<int64_t>(static_cast<uint64_t>(doubled * divisor.multiplier_ >> 64) >>
                                divisor.shift_);
  }

  OC_HOST_DEVICE friend int64_t operator%(int64_t dividend, const Divisor& divisor) {
    return dividend - dividend / divisor * divisor.value_;
  }

 private:
  int64_t value_ = 1;
  uint64_t multiplier_ = uint64_t{1} << 63;
  int shift_ = 0;
};

}  // namespace opconform::kernels
