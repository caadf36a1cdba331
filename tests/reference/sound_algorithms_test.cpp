// Algorithms that real libraries use and that lose no more than a few roundings. Each once fell
// outside a bound.

#include <gtest/gtest.h>

#include <fstream>
#include <numbers>
#include <regex>
#include <sstream>

#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

TEST(SoundAlgorithms, AProductsGradientMayDivideOutAFactorThatStandsAlone) {
  const std::vector<float> x{1.5F, 0.7F};
  const float update = 2;
  const float cotangent = 1.7F;
  const Call scatter =
      call({tensor({x[0], x[1]}), tensor({0}, {1}, DType::int64), tensor({update})},
           {{"axis", int64_t{0}}, {"reduce", std::string("mul")}});
  const Answer answer =
      differentiate(*find_op("put_along_axis"), scatter, {tensor({1, cotangent})}, precision());

  const float divided_out = cotangent * x[1] / x[1];
  ASSERT_NE(divided_out, cotangent);
  const Admission of_x(answer.results[0], false, {});
  EXPECT_TRUE(of_x.admits(1, Ball(divided_out)));
  EXPECT_FALSE(of_x.admits(1, Ball(cotangent * (1 + 0x1p-19F))));
}

/// i1(x) for x up to 8, in float: a Chebyshev series of exp(-x) i1(x) / x, by Clenshaw's
/// recurrence.
class ChebyshevI1 {
 public:
  ChebyshevI1() {
    for (int k = 0; k < kTerms; ++k) {
      long double sum = 0;
      for (int node = 0; node < kNodes; ++node) {
        const long double angle = std::numbers::pi_v<long double> * (node + 0.5L) / kNodes;
        const long double x = 4 * (1 + std::cos(angle));
        sum += std::exp(-x) * std::cyl_bessel_il(1, x) / x * std::cos(k * angle);
      }
      coefficients_[k] = static_cast<float>(2 * sum / kNodes);
    }
  }

  float operator()(float x) const {
    std::array<float, 3> b{};
    for (int k = kTerms; k-- > 0;) b = {(x / 2 - 2) * b[0] - b[1] + coefficients_[k], b[0], b[1]};
    return 0.5F * (b[0] - b[2]) * x * std::exp(x);
  }

 private:
  static constexpr int kTerms = 29;
  static constexpr int kNodes = 64;
  std::array<float, kTerms> coefficients_{};
};

double ulp_figure_in(const std::string& spec) {
  std::ostringstream text;
  text << std::ifstream(SOURCE_DIR "/op_specs/" + spec).rdbuf();
  const std::string json = text.str();
  std::smatch match;
  std::regex_search(json, match, std::regex(R"("ulp": ([0-9.]+))"));
  return std::stod(match[1]);
}

// Just below 8 the series alternates, and its sum is far smaller than its terms.
TEST(SoundAlgorithms, I1MayBeAChebyshevSeriesInFloat) {
  const ChebyshevI1 series;
  std::vector<double> inputs;
  std::vector<double> outputs;
  for (float x = 8; x > 7.97F; x = std::nextafter(x, 0.0F)) {
    inputs.push_back(x);
    outputs.push_back(series(x));
  }
  const auto is_within = [&](double ulps) {
    UlpFigures allowed;
    allowed.set("i1", ulps);
    return accepts(evaluate(*find_op("i1"), call({tensor(inputs)}), {DType::float32, &allowed}),
                   {outputs});
  };
  EXPECT_TRUE(is_within(ulp_figure_in("unary/i1.json")));
  EXPECT_FALSE(is_within(16));
}

/// `x` moved by some ULPs of float.
double off_by(double ulps, double x) { return x + ulps * format_of(DType::float32).ulp(x); }

TEST(SoundAlgorithms, GeluMayUseAnErfcOrASigmoidAtTheirLimits) {
  UlpFigures allowed = figures();
  allowed.set("erf", 0.5);
  allowed.set("tanh", 0.5);
  allowed.set("erfc", 16);
  allowed.set("exp", 16);
  const auto is_gelu = [&](double x, double y, const char* approximate) {
    const Call arguments = call({tensor({x})}, {{"approximate", std::string(approximate)}});
    return accepts(evaluate(*find_op("gelu"), arguments, {DType::float32, &allowed}), {{y}});
  };
  for (const double x : {-0.25, 0.125, 0.5}) {
    const double erfc = std::erfc(-x / std::numbers::sqrt2);
    EXPECT_TRUE(is_gelu(x, x * off_by(15.5, erfc) / 2, "none")) << x;
    EXPECT_FALSE(is_gelu(x, x * off_by(24, erfc) / 2, "none")) << x;
    const double z = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
    EXPECT_TRUE(is_gelu(x, x / (1 + off_by(15.5, std::exp(-2 * z))), "tanh")) << x;
  }
}

TEST(SoundAlgorithms, LogitMayUseAnAtanhAtItsLimit) {
  UlpFigures allowed = figures();
  allowed.set("atanh", 16);
  const Answer answer =
      evaluate(*find_op("logit"), call({tensor({0.9375})}), {DType::float32, &allowed});
  EXPECT_TRUE(accepts(answer, {{2 * off_by(15.5, std::atanh(0.875))}}));
}

TEST(SoundAlgorithms, SoftplusAndLogSigmoidMayTakeTheirGradientsFromTheirStoredOutputs) {
  for (const DType dtype : {DType::float16, DType::bfloat16, DType::float32}) {
    const auto is_slope = [&](double slope, double x) {
      const auto of = [&](const char* op, double at) {
        return accepts(differentiate(*find_op(op), call({tensor({at}, {1}, dtype)}),
                                     {tensor({1}, {1}, dtype)}, precision(dtype)),
                       {{slope}});
      };
      EXPECT_EQ(of("softplus", x), of("log_sigmoid", -x));
      return of("softplus", x);
    };
    for (int quarters = -80; quarters < 80; ++quarters) {
      const double x = quarters / 4.0;
      const double y = as_stored(std::log1p(std::exp(x)), dtype);
      EXPECT_TRUE(is_slope(std::exp(as_stored(x - y, DType::float32)), x)) << x;
      EXPECT_TRUE(is_slope(-std::expm1(-y), x)) << x;
    }
    // There y is x, so its coarse ULP excuses nothing.
    EXPECT_FALSE(is_slope(0.99, 30000));
  }
}

TEST(SoundAlgorithms, ARowThatHoldsInfinityMayGiveItsLimit) {
  const auto is_output = [](const char* op, const std::vector<double>& x,
                            const std::vector<double>& y) {
    return accepts(evaluate(*find_op(op), call({tensor(x)}, {{"axis", int64_t{0}}}), precision()),
                   {y});
  };
  EXPECT_TRUE(is_output("log_softmax", {kInfinity, 1}, {kNaN, kNaN}));
  EXPECT_TRUE(is_output("log_softmax", {kInfinity, 1}, {kNaN, -kInfinity}));
  EXPECT_TRUE(is_output("log_softmax", {kInfinity, 1}, {0, -kInfinity}));
  EXPECT_TRUE(is_output("softmax", {kInfinity, 1}, {1, 0}));
  EXPECT_FALSE(is_output("log_softmax", {kInfinity, 1}, {kNaN, -5}));
  EXPECT_FALSE(is_output("log_softmax", {kInfinity, kNaN}, {kNaN, -kInfinity}));
  EXPECT_FALSE(is_output("softmax", {kInfinity, kInfinity}, {1, 1}));

  const Call beside_the_target =
      call({tensor({kInfinity, 1}, {1, 2}), tensor({1}, {1}, DType::int64)},
           {{"reduction", std::string("mean")},
            {"ignore_index", int64_t{-100}},
            {"label_smoothing", 0.0}});
  EXPECT_TRUE(
      accepts(evaluate(*find_op("cross_entropy"), beside_the_target, precision()), {{kInfinity}}));
}

}  // namespace
}  // namespace opconform::test
