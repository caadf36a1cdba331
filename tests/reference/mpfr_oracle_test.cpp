#include <gtest/gtest.h>
#include <mpfr.h>

#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

/// A 400-bit number.
class Precise {
 public:
  Precise(double x) {
    mpfr_init2(value_, 400);
    mpfr_set_d(value_, x, MPFR_RNDN);
  }
  Precise(const Precise& other) : Precise(0) { mpfr_set(value_, other.value_, MPFR_RNDN); }
  Precise& operator=(Precise other) {
    mpfr_swap(value_, other.value_);
    return *this;
  }
  ~Precise() { mpfr_clear(value_); }

  [[nodiscard]] double rounded() const { return mpfr_get_d(value_, MPFR_RNDN); }

  Precise apply(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) const {
    Precise result(0);
    function(result.value_, value_, MPFR_RNDN);
    return result;
  }

  friend Precise operator+(const Precise& x, const Precise& y) { return x.apply(mpfr_add, y); }
  friend Precise operator*(const Precise& x, const Precise& y) { return x.apply(mpfr_mul, y); }
  friend Precise operator/(const Precise& x, const Precise& y) { return x.apply(mpfr_div, y); }

 private:
  Precise apply(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t),
                const Precise& y) const {
    Precise result(0);
    function(result.value_, value_, y.value_, MPFR_RNDN);
    return result;
  }

  mpfr_t value_;
};

/// MPFR has no modified Bessel functions, but their power series has no cancellation.
Precise bessel_series(int order, const Precise& x) {
  Precise term = order == 0 ? Precise(1) : x / 2;
  Precise sum = term;
  for (int k = 1; k < 40 + std::abs(x.rounded()); ++k) {
    term = term * x * x / (4.0 * k * (k + order));
    sum = sum + term;
  }
  return sum;
}

Precise logistic(const Precise& x) { return 1 / (1 + (x * -1).apply(mpfr_exp)); }

struct Oracle {
  const char* label;
  const char* op;
  Precise (*value)(const Precise&);
  double lowest = -1e300;
  double highest = 1e300;
  double relative_error = 1e-15;
  std::vector<Attributes::Entry> attributes = {};
};

std::ostream& operator<<(std::ostream& out, const Oracle& oracle) { return out << oracle.label; }

std::vector<double> samples(const Oracle& oracle) {
  std::vector<double> xs;
  for (int exponent = -1020; exponent < 1000; exponent += 7)
    xs.insert(xs.end(), {std::ldexp(1.37, exponent), std::ldexp(-1.81, exponent)});
  for (int i = -300; i <= 300; ++i) xs.insert(xs.end(), {i * 0.0337, i * 2.37991, 1 + i * 0x1p-30});
  std::erase_if(xs, [&](double x) { return x < oracle.lowest || x > oracle.highest; });
  return xs;
}

class MpfrOracle : public testing::TestWithParam<Oracle> {};

TEST_P(MpfrOracle, ValueIsAccurateAndTheFloat64BallHoldsTheTruth) {
  const Oracle& oracle = GetParam();
  const std::vector<double> xs = samples(oracle);
  ASSERT_GT(xs.size(), 500U);
  const Answer answer =
      evaluate(*find_op(oracle.op), call({tensor(xs, {-1}, DType::float64)}, oracle.attributes),
               precision(DType::float64, {}, true));
  const Admission admission(answer.results[0], false, {});
  for (size_t i = 0; i < xs.size(); ++i) {
    const double truth = oracle.value(xs[i]).rounded();
    const double value = answer.results[0].reals[i].value;
    ASSERT_TRUE(value == truth ||
                std::abs(value - truth) <= oracle.relative_error * std::abs(truth) + 1e-322)
        << "at " << xs[i] << ": " << value << " against " << truth;
    ASSERT_TRUE(admission.admits(i, Ball(truth))) << "at " << xs[i];
  }
}

INSTANTIATE_TEST_SUITE_P(
    Functions, MpfrOracle,
    testing::Values(
        Oracle{"sqrt", "sqrt", [](const Precise& x) { return x.apply(mpfr_sqrt); }, 0},
        Oracle{"exp", "exp", [](const Precise& x) { return x.apply(mpfr_exp); }},
        Oracle{"log", "log", [](const Precise& x) { return x.apply(mpfr_log); }, 0},
        Oracle{"log1p", "log1p", [](const Precise& x) { return x.apply(mpfr_log1p); }, -1},
        Oracle{"atan", "atan", [](const Precise& x) { return x.apply(mpfr_atan); }},
        Oracle{"tanh", "tanh", [](const Precise& x) { return x.apply(mpfr_tanh); }},
        Oracle{"erf", "erf", [](const Precise& x) { return x.apply(mpfr_erf); }},
        Oracle{"i0", "i0", [](const Precise& x) { return bessel_series(0, x); }, -720, 720},
        Oracle{"i1", "i1", [](const Precise& x) { return bessel_series(1, x); }, -720, 720},
        Oracle{"sigmoid", "sigmoid", logistic},
        Oracle{"softplus", "softplus",
               [](const Precise& x) { return x.apply(mpfr_exp).apply(mpfr_log1p); }, -1e300, 1e6},
        Oracle{"elu",
               "elu",
               [](const Precise& x) { return x.apply(mpfr_expm1) * 2.5; },
               -1e300,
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
               1e300,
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
               1e300,
               1e-13,
               {{"approximate", std::string("tanh")}}}),
    [](const auto& info) { return info.param.label; });

TEST(Bessel, IsFiniteWhereverTheTrueValueIs) {
  const Answer answer = evaluate(
      *find_op("i0"), call({tensor({713.98, 713.99, -kInfinity, kNaN}, {-1}, DType::float64)}),
      precision(DType::float64, {}, true));
  const std::vector<Ball>& y = answer.results[0].reals;
  EXPECT_TRUE(y[0].is_finite());
  EXPECT_EQ(y[1].value, kInfinity);
  EXPECT_EQ(y[2].value, kInfinity);
  EXPECT_TRUE(std::isnan(y[3].value));
}

}  // namespace
}  // namespace opconform::test
