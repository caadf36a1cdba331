// Each loop over a whole tensor gives what the code for one element does.

#include <gtest/gtest.h>

#include "harness/case/random.hpp"
#include "harness/data/poison.hpp"
#include "harness/modes/sweep/range_stats.hpp"
#include "reference/numbers/functions.hpp"
#include "support/awkward_balls.hpp"
#include "support/reference_calls.hpp"
#include "support/vector_widths.hpp"

namespace opconform::test {
namespace {

using VectorLoops = WithEachVectorWidth;
INSTANTIATE_TEST_SUITE_P(, VectorLoops, kVectorWidths, name_of_width);

const std::vector<DType> kFloats(kAllDTypes.begin() + 6, kAllDTypes.begin() + 12);

Result result_of(DType dtype, std::vector<Ball> balls) {
  return {{{dtype, {std::ssize(balls)}}, std::move(balls)}};
}

TEST_P(VectorLoops, AFunctionOfATensorEqualsItOfEachElement) {
  std::vector<Ball> exact;
  for (int round = 0; round < 20; ++round) {
    std::ranges::copy_if(awkward_balls(), std::back_inserter(exact), &Ball::is_exact);
  }
  const Relaxations loose =
      Relaxations().with(Relaxation::narrow_intermediates).with(Relaxation::approximate_math);
  for (const Precision& one :
       {precision(DType::float16, loose), precision(), precision(DType::float32, {}, true),
        precision(DType::float64), precision(DType::float64, {}, true)}) {
    const ArithmeticScope scope(one);
    for (const Function* f : {&real::exp, &real::log, &real::atan, &real::tan, &real::lgamma}) {
      for (const std::vector<Ball>& x : {exact, awkward_balls()}) {
        std::vector<Ball> y(x.size());
        (*f)(x, y);
        for (size_t i = 0; i < x.size(); ++i) {
          const Ball alone = (*f)(x[i]);
          // For narrow dtypes the tensor's values may come from another library.
          const bool is_as_good = one.storage != DType::float64 && x[i].is_exact() &&
                                  (as_stored(x[i].value, DType::float32) != x[i].value ||
                                   (y[i].low() <= alone.low() && y[i].high() >= alone.high() &&
                                    y[i].radius <= alone.radius * (1 + 1e-6)));
          ASSERT_TRUE(is_same(y[i], alone) || is_as_good) << x[i].value << " ± " << x[i].radius;
        }
      }
    }
  }
}

TEST_P(VectorLoops, TensorsAreRoundedEncodedAndDecodedAsTheirElementsAre) {
  for (const DType dtype : kFloats) {
    const FloatFormat& format = format_of(dtype);
    std::vector<Ball> values = awkward_balls();
    for (int i = 0; i < 3001; ++i) {
      const double x = format.decode(RandomKey(i).bits() >> (64 - format.bits));
      values.insert(values.end(), {x, x + format.ulp(x) / 2, x + format.ulp(x) / 3});
    }
    Tensor rounded = result_of(dtype, values);
    const Tensor decoded = decode(rounded, encode(rounded));
    round_to_dtype(rounded);
    for (size_t i = 0; i < values.size(); ++i) {
      const double want = as_stored(values[i].value, dtype);
      ASSERT_TRUE(is_same(rounded.reals[i].value, want) && is_same(decoded.reals[i], want))
          << name_of(dtype) << " " << values[i].value;
    }
  }
}

TEST_P(VectorLoops, WhatIsPlainlyAdmittedIsAdmitted) {
  // Long enough for a vector and a tail, and right but for one element.
  constexpr int64_t kLength = 11;
  for (const DType dtype : kFloats) {
    int64_t turn = 0;
    for (const Ball want : awkward_balls()) {
      for (const double value : {want.value, want.low(), want.high(), want.value * 1.001,
                                 -want.value, 0.0, -0.0, 1.0, kInfinity, -kInfinity, kNaN}) {
        const int64_t at = turn++ % kLength;
        Result result = result_of(dtype, std::vector<Ball>(kLength, 2.0));
        std::vector<Ball> got = result.reals;
        result.reals[at] = want;
        got[at] = as_stored(value, dtype);
        for (const bool signed_zeros : {false, true}) {
          const Admission admission(result, signed_zeros, {});
          const bool is_plain = admission.plainly_admits(0, got);
          const bool is_right = admission.admits_in_general(at, got[at]);
          // The sign of a zero, and NaN for an overflow, are left to the general rule.
          const bool is_subtle =
              (signed_zeros && got[at].value == 0) || dtype == DType::float8_e4m3fn;
          ASSERT_TRUE(is_plain == is_right || (is_right && is_subtle))
              << name_of(dtype) << " " << want.value << " ± " << want.radius << ", got " << value;
        }
      }
    }
  }
}

TEST_P(VectorLoops, PoisonIsAdmittedOnlyWhereAnythingIs) {
  for (const DType dtype : kFloats) {
    const Result result = result_of(dtype, awkward_balls());
    const Tensor poison = decode(result, poison_for(result));
    const Admission admission(result, false, {});
    for (int64_t i = 0; i < result.count(); ++i) {
      const bool nan_is_right = admission.admits_in_general(i, Ball(kNaN));
      ASSERT_EQ(std::isnan(poison.reals[i].value), !nan_is_right) << name_of(dtype) << " " << i;
    }
  }
}

TEST_P(VectorLoops, IntegerPoisonTellsADeviceNothingButThatItIsWrong) {
  Result result{Tensor::zeros({DType::uint8, {256}})};
  for (int64_t i = 0; i < 256; ++i) result.integers[i] = i;
  const Bytes poison = poison_for(result);
  for (int64_t i = 0; i < 256; ++i) ASSERT_GT(std::abs(poison[i] - i), 1);
  EXPECT_EQ(std::ranges::count(poison, poison[0]), 253);
}

TEST_P(VectorLoops, AStretchEqualsThePlainLoop) {
  for (const DType dtype : {DType::float16, DType::float32, DType::float64}) {
    const FloatFormat& format = format_of(dtype);
    Result want = result_of(dtype, std::vector<Ball>(1500));
    Tensor got = want;
    const std::vector<Ball> awkward = awkward_balls();
    for (int64_t i = 0; i < want.count(); ++i) {
      const RandomKey key(i);
      const double value = 8 * key.unit() - 4;
      want.reals[i] = key.with(1).below(50) == 0
                          ? key.pick(awkward)
                          : Ball(value, 3 * format.ulp(value) * key.with(2).unit());
      const double ulps = key.with(3).below(200) == 0 ? 40 * key.with(4).unit() : 0.5;
      got.reals[i] = as_stored(want.reals[i].value + ulps * format.ulp(want.reals[i].value), dtype);
      if (key.with(5).below(300) == 0) got.reals[i] = kNaN;
    }
    got.reals[700] = 1000;
    want.also_accept(700, Ball(1000));
    const Admission admission(want, true, {});

    for (const auto& [first, end] : {std::pair(0, 1500), {3, 4}, {255, 1027}, {690, 947}}) {
      int64_t wrong = 0;
      int64_t unconstrained = 0;
      WorstError worst;
      std::pair<double, int64_t> most_ulps;
      for (int64_t i = first; i < end; ++i) {
        const Ball ball = want.reals[i];
        wrong += admission.admits_in_general(i, got.reals[i]) ? 0 : 1;
        unconstrained += ball.is_unconstrained() ? 1 : 0;
        const double error = std::abs(got.reals[i].value - ball.value);
        if (!std::isfinite(error) || ball.reaches_zero() || i == 700) continue;
        const double ulps = error / format.ulp(ball.value);
        worst.add({error / (ball.radius + format.ulp(ball.reach()) / 2), ulps});
        if (ulps > most_ulps.first) most_ulps = {ulps, i};
      }
      const RangeStats stretch(want, got, admission, first, end);
      EXPECT_TRUE(wrong > 0 || end - first < 1000);
      EXPECT_EQ(stretch.wrong, wrong);
      EXPECT_EQ(stretch.unconstrained, unconstrained);
      EXPECT_EQ(std::pair(stretch.worst.share, stretch.worst.ulps),
                std::pair(worst.share, worst.ulps));
      EXPECT_EQ(std::pair(stretch.worst_ulp, stretch.worst_at), most_ulps);
    }
  }
}

TEST_P(VectorLoops, AUnitDrawIsTheTopBitsAsAFraction) {
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    const RandomKey key(seed);
    ASSERT_EQ(key.unit(), static_cast<double>(key.bits() >> 11) * 0x1p-53);
  }
}

}  // namespace
}  // namespace opconform::test
