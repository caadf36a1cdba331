// Models of NVIDIA's matrix units, on float16 factors of which some are subnormal.

#include <gtest/gtest.h>

#include "support/float_kernels.hpp"

namespace opconform::test {
namespace {

using Reals = std::vector<double>;

/// Aligns a group of exact products and the accumulator to their largest exponent, and truncates.
struct MatrixUnit {
  const char* name;
  int fraction_bits;
  size_t group;

  [[nodiscard]] double dot(const Reals& x, const Reals& y) const {
    const auto exponent = [](double factor) { return std::max(std::ilogb(factor), -14); };
    double total = 0;
    for (size_t first = 0; first < x.size(); first += group) {
      const size_t end = std::min(first + group, x.size());
      int largest = total == 0 ? -126 : std::ilogb(total);
      for (size_t i = first; i < end; ++i) {
        if (x[i] * y[i] != 0) largest = std::max(largest, exponent(x[i]) + exponent(y[i]));
      }
      total = cut(total, largest - fraction_bits);
      for (size_t i = first; i < end; ++i) total += cut(x[i] * y[i], largest - fraction_bits);
      if (total != 0) total = cut(total, std::ilogb(total) - 23);
    }
    return total;
  }

  static double cut(double x, int last_bit) {
    return std::ldexp(std::trunc(std::ldexp(x, -last_bit)), last_bit);
  }
};

constexpr std::array<MatrixUnit, 3> kUnits{
    {{"Volta", 23, 4}, {"Ampere", 24, 8}, {"Hopper", 25, 16}}};

Tensor halves(const Reals& values, Shape shape) {
  return tensor(values, std::move(shape), DType::float16);
}

/// Before it is rounded to float16, which would hide most of what a unit loses.
void expect_inside(double value, Ball bound) {
  EXPECT_LE(std::abs(value - bound.value), bound.radius);
}

Ball output_of(const char* op, const Call& arguments) {
  return evaluate(*find_op(op), arguments, precision(DType::float16)).results[0].reals[0];
}

const std::vector<Attributes::Entry> kUnitNoTranspose{{"transpose_x", false},
                                                      {"transpose_y", false}};

/// One large factor meets a subnormal, beside products that are far smaller.
template <class Check>
void for_each_dot(Check check) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    const size_t depth = 2 + seed % 6 * (seed % 4);
    Reals x;
    Reals y;
    for (const float draw : random_floats(depth, 1e-4F, 2e-3F, seed)) x.push_back(draw);
    for (const float draw : random_floats(depth, 1e-7F, 1e-4F, seed + 50)) y.push_back(draw);
    x[seed % depth] = -5260;
    y[seed % depth] = -2e-7;
    for (Reals* factors : {&x, &y}) {
      for (double& factor : *factors) factor = as_stored(factor, DType::float16);
    }
    if (seed % 2 == 1) std::swap(x, y);
    for (const MatrixUnit& unit : kUnits) {
      SCOPED_TRACE(testing::Message() << unit.name << ", seed " << seed);
      check(x, y, std::ssize(x), unit.dot(x, y));
    }
  }
}

TEST(MatrixUnits, MayCutProductsBesideASubnormalFactorInEveryContraction) {
  for_each_dot([](const Reals& x, const Reals& y, int64_t n, double dot) {
    expect_inside(dot,
                  output_of("matmul", call({halves(x, {n}), halves(y, {n, 1})}, kUnitNoTranspose)));
    expect_inside(3 * dot,
                  output_of("addmm", call({halves({0}, {1}), halves(x, {1, n}), halves(y, {n, 1})},
                                          {{"alpha", 3.0}, {"beta", 1.0}})));
    const std::vector<Attributes::Entry> window{{"stride", Shape{1, 1}},
                                                {"padding", Shape{0, 0}},
                                                {"output_padding", Shape{0, 0}},
                                                {"dilation", Shape{1, 1}},
                                                {"groups", int64_t{1}}};
    const Tensor image = halves(x, {1, n, 1, 1});
    expect_inside(dot, output_of("conv2d", call({image, halves(y, {1, n, 1, 1})}, window)));
    expect_inside(dot,
                  output_of("conv_transpose2d", call({image, halves(y, {n, 1, 1, 1})}, window)));
  });
}

TEST(MatrixUnits, MayCutThemInGradients) {
  for_each_dot([](const Reals& x, const Reals& y, int64_t n, double dot) {
    const Answer gradients = differentiate(
        *find_op("matmul"), call({halves({1}, {1}), halves(y, {1, n})}, kUnitNoTranspose),
        {halves(x, {n})}, precision(DType::float16));
    expect_inside(dot, gradients.results[0].reals[0]);
  });
}

TEST(MatrixUnits, MayCutThemInTheScoresOfAttention) {
  static constexpr double kScale = 1024;
  for_each_dot([](const Reals& x, Reals y, int64_t n, double dot) {
    y.resize(2 * n);
    const Call two_keys =
        call({halves(x, {1, 1, 1, n}), halves(y, {1, 1, 2, n}), halves({0, 1}, {1, 1, 2, 1})},
             {{"causal", false}, {"scale", kScale}});
    expect_inside(1 / (1 + std::exp(kScale * dot)), output_of("attention", two_keys));
  });
}

TEST(MatrixUnits, MayNotFlushASubnormalFactor) {
  const Ball bound = output_of(
      "matmul", call({halves({-5260, 1}, {2}), halves({-0x1p-24, 1}, {2})}, kUnitNoTranspose));
  EXPECT_GT(bound.low(), 1.0003);
}

}  // namespace
}  // namespace opconform::test
