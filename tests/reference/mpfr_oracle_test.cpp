#include <gtest/gtest.h>

#include "reference/numbers/special_functions.hpp"
#include "reference/numbers/vector_functions.hpp"
#include "support/precise_functions.hpp"
#include "support/reference_calls.hpp"
#include "support/vector_widths.hpp"

namespace opconform::test {
namespace {

constexpr double kLargest = std::numeric_limits<double>::max();

struct Oracle {
  const char* label;
  const char* op;
  Precise (*value)(const Precise&);
  double lowest = -kLargest;
  double highest = kLargest;
  double relative_error = 1e-15;
  std::vector<Attributes::Entry> attributes = {};
  /// Near an inner zero, the error is relative to this instead.
  double least_magnitude = 0;
};

std::ostream& operator<<(std::ostream& out, const Oracle& oracle) { return out << oracle.label; }

const auto label_of = [](const auto& info) { return info.param.label; };

template <int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)>
Oracle same_as(const char* op) {
  return {op, op, [](const Precise& x) { return x.apply(function); }};
}

Oracle with_zeros(const char* op, Precise (*value)(const Precise&)) {
  return {.label = op, .op = op, .value = value, .least_magnitude = 0.01};
}

std::vector<double> samples(const Oracle& oracle) {
  std::vector<double> xs{kLargest, -kLargest};
  for (int exponent = -1074; exponent < 1023; exponent += 7)
    xs.insert(xs.end(), {std::ldexp(1.37, exponent), std::ldexp(-1.81, exponent)});
  for (int i = -300; i <= 300; ++i)
    xs.insert(xs.end(), {i * 0.00331, i * 0.0337, i * 0.1013, i * 2.37991, 1 + i * 0x1p-30});
  for (int exponent = -53; exponent < 0; ++exponent) {
    const double gap = std::ldexp(1.0, exponent);
    xs.insert(xs.end(), {1 - gap, gap - 1, 0.5 + gap, -3 - gap, 1000 + 1024 * gap});
  }
  std::erase_if(xs, [&](double x) { return x == 0 || x < oracle.lowest || x > oracle.highest; });
  return xs;
}

bool is_close(double value, double truth, double relative_error, double least_magnitude = 0) {
  if (!std::isfinite(truth)) return value == truth || (std::isnan(value) && std::isnan(truth));
  return std::abs(value - truth) <=
         relative_error * std::max(std::abs(truth), least_magnitude) + 1e-320;
}

Answer in_float64(const char* op, const Call& arguments) {
  return evaluate(*find_op(op), arguments, precision(DType::float64, {}, true));
}

class MpfrOracle : public testing::TestWithParam<Oracle> {};

TEST_P(MpfrOracle, ValueIsAccurateAndTheFloat64BallHoldsTheTruth) {
  const Oracle& oracle = GetParam();
  const std::vector<double> xs = samples(oracle);
  ASSERT_GT(xs.size(), 500U);
  const Answer answer =
      in_float64(oracle.op, call({tensor(xs, {-1}, DType::float64)}, oracle.attributes));
  const Admission admission(answer.results[0], false, {});
  for (size_t i = 0; i < xs.size(); ++i) {
    const double truth = oracle.value(xs[i]).rounded();
    const double value = answer.results[0].reals[i].value;
    ASSERT_TRUE(is_close(value, truth, oracle.relative_error, oracle.least_magnitude))
        << "at " << xs[i] << ": " << value << " against " << truth;
    ASSERT_TRUE(admission.admits(i, Ball(truth))) << "at " << xs[i];
  }
}

TEST_P(MpfrOracle, ValueForFloat32IsFarMoreAccurateThanFloat32) {
  const Oracle& oracle = GetParam();
  std::vector<double> xs = samples(oracle);
  for (double& x : xs) x = as_stored(x, DType::float32);
  std::erase_if(xs, [&](double x) { return x == 0 || x < oracle.lowest || x > oracle.highest; });
  ASSERT_GT(xs.size(), 500U);
  const Answer answer = evaluate(*find_op(oracle.op), call({tensor(xs)}, oracle.attributes),
                                 precision(DType::float32, {}, true));
  for (size_t i = 0; i < xs.size(); ++i) {
    const double truth = oracle.value(xs[i]).rounded();
    const double value = answer.results[0].reals[i].value;
    ASSERT_TRUE(is_close(value, truth, 1e-12, oracle.least_magnitude))
        << "at " << xs[i] << ": " << value << " against " << truth;
  }
}

using VectorFunctions = WithEachVectorWidth;
INSTANTIATE_TEST_SUITE_P(, VectorFunctions, kVectorWidths, name_of_width);

TEST_P(VectorFunctions, AreAsAccurateAsTheBoundsAssumeOverAllFloat32) {
  if (vector_function("atan") == nullptr) GTEST_SKIP() << "no SLEEF, or no vectors";
  std::vector<double> xs{0.0, -0.0, 1, -1, kInfinity, -kInfinity, kNaN, 88.72283935546875};
  for (uint32_t i = 0; i < 4096; ++i) xs.push_back(std::bit_cast<float>(i * 1'048'573));
  for (const Oracle& oracle :
       {same_as<mpfr_sin>("sin"),     same_as<mpfr_cos>("cos"),     same_as<mpfr_tan>("tan"),
        same_as<mpfr_asin>("asin"),   same_as<mpfr_acos>("acos"),   same_as<mpfr_atan>("atan"),
        same_as<mpfr_sinh>("sinh"),   same_as<mpfr_cosh>("cosh"),   same_as<mpfr_tanh>("tanh"),
        same_as<mpfr_asinh>("asinh"), same_as<mpfr_acosh>("acosh"), same_as<mpfr_atanh>("atanh"),
        same_as<mpfr_exp>("exp"),     same_as<mpfr_exp2>("exp2"),   same_as<mpfr_expm1>("expm1"),
        same_as<mpfr_log>("log"),     same_as<mpfr_log2>("log2"),   same_as<mpfr_log10>("log10"),
        same_as<mpfr_log1p>("log1p"), same_as<mpfr_erf>("erf")}) {
    std::vector<double> ys = xs;
    vector_function(oracle.op)(ys);
    for (size_t i = 0; i < xs.size(); ++i) {
      const double truth = oracle.value(xs[i]).rounded();
      const double ulps = std::abs(ys[i] - truth) / format_of(DType::float64).ulp(truth);
      ASSERT_TRUE(std::isnan(truth) ? std::isnan(ys[i])
                                    : std::signbit(ys[i]) == std::signbit(truth) &&
                                          (ys[i] == truth || ulps <= kVectorFunctionUlps))
          << oracle.op << " of " << xs[i] << ": " << ys[i] << " against " << truth;
    }
  }
}

TEST(Trigamma, IsNearlyTheSameForFloat32AsForFloat64) {
  for (const double sample : samples(Oracle{.lowest = -1e38, .highest = 1e38})) {
    const auto in = [x = as_stored(sample, DType::float32)](DType dtype) {
      const ArithmeticScope scope(precision(dtype));
      return special::trigamma(x);
    };
    ASSERT_TRUE(is_close(in(DType::float32), in(DType::float64), 1e-12)) << "at " << sample;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Elementary, MpfrOracle,
    testing::Values(
        same_as<mpfr_sqrt>("sqrt"), same_as<mpfr_cbrt>("cbrt"), same_as<mpfr_exp>("exp"),
        same_as<mpfr_exp2>("exp2"), same_as<mpfr_expm1>("expm1"), same_as<mpfr_log>("log"),
        same_as<mpfr_log2>("log2"), same_as<mpfr_log10>("log10"), same_as<mpfr_log1p>("log1p"),
        same_as<mpfr_sin>("sin"), same_as<mpfr_cos>("cos"), same_as<mpfr_tan>("tan"),
        same_as<mpfr_asin>("asin"), same_as<mpfr_acos>("acos"), same_as<mpfr_atan>("atan"),
        same_as<mpfr_sinh>("sinh"), same_as<mpfr_cosh>("cosh"), same_as<mpfr_tanh>("tanh"),
        same_as<mpfr_asinh>("asinh"), same_as<mpfr_acosh>("acosh"), same_as<mpfr_atanh>("atanh"),
        same_as<mpfr_rec_sqrt>("rsqrt"), same_as<mpfr_sqr>("square"),
        Oracle{"reciprocal", "reciprocal", [](const Precise& x) { return 1 / x; }}),
    label_of);

INSTANTIATE_TEST_SUITE_P(
    Special, MpfrOracle,
    testing::Values(
        same_as<mpfr_erf>("erf"), same_as<mpfr_erfc>("erfc"),
        Oracle{"erfinv", "erfinv", inverse_erf, -1 + 0x1p-53, 1 - 0x1p-53},
        with_zeros("lgamma", log_gamma),
        with_zeros("digamma", [](const Precise& x) { return x.apply(mpfr_digamma); }),
        Oracle{"i0", "i0", [](const Precise& x) { return bessel_series(0, x); }, -720, 720},
        Oracle{"i1", "i1", [](const Precise& x) { return bessel_series(1, x); }, -720, 720},
        Oracle{"i0e", "i0e", [](const Precise& x) { return scaled_bessel(0, x); }},
        Oracle{"i1e", "i1e", [](const Precise& x) { return scaled_bessel(1, x); }}),
    label_of);

INSTANTIATE_TEST_SUITE_P(
    Activations, MpfrOracle,
    testing::Values(
        Oracle{"log_sigmoid", "log_sigmoid",
               [](const Precise& x) { return -1 * log_one_plus_exp(-1 * x); }},
        Oracle{"silu", "silu", [](const Precise& x) { return x * logistic(x); }},
        Oracle{"mish", "mish",
               [](const Precise& x) { return x * log_one_plus_exp(x).apply(mpfr_tanh); }},
        Oracle{"softsign", "softsign",
               [](const Precise& x) { return x / (1 + x.apply(mpfr_abs)); }},
        Oracle{"hardsigmoid", "hardsigmoid", ramp},
        Oracle{"hardswish", "hardswish", [](const Precise& x) { return x * ramp(x); }},
        Oracle{"logit", "logit", [](const Precise& x) { return (x / (1 - x)).apply(mpfr_log); }},
        Oracle{"selu", "selu",
               [](const Precise& x) { return x.apply(mpfr_expm1) * 1.7580993408473768599; },
               -kLargest, 0},
        Oracle{"sigmoid", "sigmoid", logistic}, Oracle{"softplus", "softplus", log_one_plus_exp},
        Oracle{"elu",
               "elu",
               [](const Precise& x) { return x.apply(mpfr_expm1) * 2.5; },
               -kLargest,
               0,
               1e-15,
               {{"alpha", 2.5}}},
        // Both forms of gelu are ill-conditioned far below zero, in proportion to x squared or
        // cubed.
        Oracle{"gelu",
               "gelu",
               [](const Precise& x) {
                 return x / 2 * (x / Precise(2).apply(mpfr_sqrt) * -1).apply(mpfr_erfc);
               },
               -12,
               kLargest,
               4e-14,
               {{"approximate", std::string("none")}}},
        Oracle{"tanh_gelu",
               "gelu",
               [](const Precise& x) {
                 const Precise scale =
                     (Precise(0.5) / Precise(1).apply(mpfr_atan)).apply(mpfr_sqrt);
                 return x * logistic(2 * scale * (x + Precise(44715) / 1e6 * x * x * x));
               },
               -12,
               kLargest,
               1e-13,
               {{"approximate", std::string("tanh")}}}),
    label_of);

template <class Truth>
void expect_accurate_pairs(const char* op, Truth truth_of, double least_magnitude = 0) {
  std::vector<double> xs;
  for (const double x : {1e-300, 1e-20, 0.013, 0.7, 1.0001, 2.0, 3.0, 41.5, 700.3, 1e30, 1e300})
    xs.insert(xs.end(), {x, -x});
  const Answer answer = in_float64(op, call({tensor(xs, {std::ssize(xs), 1}, DType::float64),
                                             tensor(xs, {-1}, DType::float64)}));
  const Admission admission(answer.results[0], false, {});
  for (size_t i = 0; i < xs.size() * xs.size(); ++i) {
    const double x = xs[i / xs.size()];
    const double y = xs[i % xs.size()];
    const double truth = truth_of(Precise(x), Precise(y)).rounded();
    EXPECT_TRUE(is_close(answer.results[0].reals[i].value, truth, 1e-15, least_magnitude) &&
                admission.admits(i, Ball(truth)))
        << op << " of " << x << " and " << y;
  }
}

TEST(MpfrOracleOfPairs, ValueIsAccurateAndTheFloat64BallHoldsTheTruth) {
  for (const auto& [op, function] : {std::pair{"pow", &mpfr_pow},
                                     {"atan2", &mpfr_atan2},
                                     {"hypot", &mpfr_hypot},
                                     {"fmod", &mpfr_fmod}}) {
    expect_accurate_pairs(
        op, [apply = function](const Precise& x, const Precise& y) { return x.apply(apply, y); });
  }
  expect_accurate_pairs("remainder", [](const Precise& x, const Precise& y) {
    const Precise rest = x.apply(mpfr_fmod, y);
    return rest.rounded() != 0 && (rest.rounded() < 0) != (y.rounded() < 0) ? rest + y : rest;
  });
  expect_accurate_pairs(
      "logaddexp",
      [](const Precise& x, const Precise& y) {
        return x.apply(mpfr_max, y) + log_one_plus_exp(-1 * (x - y).apply(mpfr_abs));
      },
      1);
}

TEST(Bessel, IsFiniteWhereverTheTrueValueIs) {
  const Answer answer =
      in_float64("i0", call({tensor({713.98, 713.99, -kInfinity, kNaN}, {-1}, DType::float64)}));
  const std::vector<Ball>& y = answer.results[0].reals;
  EXPECT_TRUE(y[0].is_finite());
  EXPECT_EQ(y[1].value, kInfinity);
  EXPECT_EQ(y[2].value, kInfinity);
  EXPECT_TRUE(std::isnan(y[3].value));
}

}  // namespace
}  // namespace opconform::test
