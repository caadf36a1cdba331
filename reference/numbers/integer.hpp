#pragma once

#include <algorithm>
#include <cstdint>

namespace opconform {

/// An exact integer that wraps at 64 bits. Results are wrapped to their dtype at the end.
struct Integer {
  int64_t value = 0;

  Integer() = default;
  Integer(int64_t value) : value(value) {}
};

inline Integer operator+(Integer x, Integer y) {
  return static_cast<int64_t>(static_cast<uint64_t>(x.value) + static_cast<uint64_t>(y.value));
}

inline Integer operator*(Integer x, Integer y) {
  return static_cast<int64_t>(static_cast<uint64_t>(x.value) * static_cast<uint64_t>(y.value));
}

inline Integer abs(Integer x) { return x.value < 0 ? x * -1 : x; }
inline Integer max(Integer x, Integer y) { return std::max(x.value, y.value); }
inline Integer min(Integer x, Integer y) { return std::min(x.value, y.value); }

}  // namespace opconform
