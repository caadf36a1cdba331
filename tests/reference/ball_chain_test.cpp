#include <gtest/gtest.h>

#include <random>

#include "reference/numbers/functions.hpp"
#include "support/precise.hpp"
#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

/// One number as a ball, in 400 bits, and as a device with correctly rounded steps has it.
struct Link {
  Ball ball;
  Precise truth;
  double device;
};

struct UnaryStep {
  const Function& on_balls;
  int (*precisely)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
};

class Chain {
 public:
  Chain(uint64_t seed, DType dtype) : random_(seed), format_(format_of(dtype)) {
    for (int i = 0; i < 3; ++i) links_.push_back(input());
  }

  /// Applies a random operation to earlier links, always to the last among them.
  const Link& extend() {
    const Link next = step(links_.back(), links_[random_() % links_.size()]);
    return links_.emplace_back(Link{next.ball, next.truth, format_.round(next.device)});
  }

 private:
  double signed_unit() { return static_cast<double>(random_() >> 11) * 0x1p-52 - 1; }

  /// Half are inexact, with the truth on one side of the middle and the device on the other.
  Link input() {
    const int exponent = static_cast<int>(random_() % 12) - 8;
    const double middle = format_.round(std::ldexp(signed_unit(), exponent));
    const double end = format_.round(middle * (1 + (random_() % 2 == 0 ? 0 : signed_unit() / 64)));
    return {Ball(middle, std::abs(end - middle)), 2 * middle - end, end};
  }

  Link step(const Link& x, const Link& y) {
    static const std::vector<UnaryStep> functions{
        {real::sqrt, mpfr_sqrt}, {real::exp, mpfr_exp},     {real::expm1, mpfr_expm1},
        {real::log, mpfr_log},   {real::log1p, mpfr_log1p}, {real::sin, mpfr_sin},
        {real::cos, mpfr_cos},   {real::tan, mpfr_tan},     {real::atan, mpfr_atan},
        {real::cosh, mpfr_cosh}, {real::tanh, mpfr_tanh},   {real::erf, mpfr_erf}};
    switch (random_() % 8) {
      case 0:
        return {x.ball + y.ball, x.truth + y.truth, x.device + y.device};
      case 1:
        return {x.ball - y.ball, x.truth - y.truth, x.device - y.device};
      case 2:
        return {x.ball * y.ball, x.truth * y.truth, x.device * y.device};
      case 3:
        return {x.ball / y.ball, x.truth / y.truth, x.device / y.device};
      case 4:
        return {max(x.ball, y.ball), x.truth.apply(mpfr_max, y.truth),
                std::max(x.device, y.device)};
      default:
        const UnaryStep& function = functions[random_() % functions.size()];
        return {function.on_balls(x.ball), x.truth.apply(function.precisely),
                Precise(x.device).apply(function.precisely).rounded()};
    }
  }

  std::mt19937_64 random_;
  const FloatFormat& format_;
  std::vector<Link> links_;
};

/// Radii are themselves rounded, so an end of a ball may be off in its last digits.
bool holds(Ball ball, const Precise& x) {
  return std::abs((x - ball.value).rounded()) <=
         ball.radius * (1 + 0x1p-40) + 0x1p-52 * ball.reach();
}

TEST(BallChains, HoldTheTrueValueAndASoundDevicesAtEveryStep) {
  constexpr int kChains = 1000;
  constexpr int kSteps = 12;
  for (const DType dtype : {DType::float32, DType::float64}) {
    const ArithmeticScope scope(precision(dtype));
    int tight = 0;
    for (int seed = 0; seed < kChains; ++seed) {
      Chain chain(seed, dtype);
      for (int step = 0; step < kSteps; ++step) {
        const Link& link = chain.extend();
        if (!link.ball.is_finite()) break;
        ASSERT_TRUE(holds(link.ball, link.truth) && holds(link.ball, link.device))
            << name_of(dtype) << ", seed " << seed << ", step " << step << ": " << link.ball.value
            << " ± " << link.ball.radius << " against " << link.truth.rounded() << " and "
            << link.device;
        tight += link.ball.radius < 1e-4 * std::abs(link.ball.value) ? 1 : 0;
      }
    }
    EXPECT_GT(tight, kChains);
  }
}

}  // namespace
}  // namespace opconform::test
