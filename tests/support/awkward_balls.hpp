#pragma once

#include <vector>

#include "reference/numbers/ball.hpp"

namespace opconform::test {

inline bool is_same(Ball a, Ball b) {
  const auto same = [](double x, double y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  return same(a.value, b.value) && same(a.radius, b.radius);
}

inline std::vector<Ball> awkward_balls() {
  std::vector<Ball> balls;
  for (const double value : {0.0, 0x1p-1074, 0x1p-149, 1e-20, 0.3, 1 - 0x1p-53, 1.0, 1 + 0x1p-52,
                             3.0, 65504.0, 0x1p64, 0x1.fffffep127, 1e308, kInfinity, kNaN}) {
    for (const double radius : {0.0, 1e-7, 2.0, kInfinity})
      balls.insert(balls.end(), {{value, radius}, {-value, radius}});
  }
  return balls;
}

}  // namespace opconform::test
