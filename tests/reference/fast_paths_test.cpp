// Each short cut gives, bit for bit, what the general code does.

#include <gtest/gtest.h>

#include <random>

#include "reference/numbers/accumulators.hpp"
#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

bool is_same(Ball a, Ball b) {
  const auto same = [](double x, double y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  return same(a.value, b.value) && same(a.radius, b.radius);
}

std::vector<Ball> awkward_balls() {
  std::vector<Ball> balls;
  for (const double value : {0.0, 0x1p-1074, 0x1p-149, 1e-20, 0.3, 1 - 0x1p-53, 1.0, 1 + 0x1p-52,
                             3.0, 65504.0, 0x1p64, 0x1.fffffep127, 1e308, kInfinity, kNaN}) {
    for (const double radius : {0.0, 1e-7, 2.0, kInfinity})
      balls.insert(balls.end(), {{value, radius}, {-value, radius}});
  }
  return balls;
}

TEST(FastPaths, BallOperatorsEqualTheGeneralOnes) {
  for (const DType dtype : {DType::float16, DType::float32, DType::float64}) {
    for (const int variant : {0, 1, 2, 3}) {
      const Relaxations narrow = Relaxations().with(Relaxation::narrow_intermediates);
      const ArithmeticScope scope(
          precision(dtype, variant == 1 ? narrow : Relaxations(), variant == 2), variant == 3);
      for (const Ball x : awkward_balls()) {
        for (const Ball y : awkward_balls()) {
          ASSERT_TRUE(is_same(x + y, general_sum(x, y)) && is_same(x * y, general_product(x, y)) &&
                      is_same(max(x, y), general_max(x, y)))
              << x.value << " ± " << x.radius << " and " << y.value << " ± " << y.radius;
        }
      }
    }
  }
}

TEST(FastPaths, AdmissionEqualsTheGeneralRule) {
  for (const DType dtype : {DType::float8_e4m3fn, DType::float16, DType::float32, DType::float64}) {
    const std::vector<Ball> balls = awkward_balls();
    const Result result{{{dtype, {std::ssize(balls)}}, balls}};
    for (const bool signed_zeros : {false, true}) {
      const Admission admission(result, signed_zeros, {});
      for (int64_t i = 0; i < result.count(); ++i) {
        for (const Ball other : balls) {
          const Ball got = as_stored(other.value, dtype);
          ASSERT_EQ(admission.admits(i, got), admission.admits_in_general(i, got))
              << balls[i].value << " ± " << balls[i].radius << ", got " << got.value;
        }
      }
    }
  }
}

/// Zeros and whole numbers among others, since they change a sum's bound.
Tensor mixed_tensor(const Shape& shape, DType dtype, int wholeness, std::mt19937& random) {
  std::vector<double> values(element_count(shape));
  for (double& value : values) {
    const double real = static_cast<double>(random()) / 0x1p29 - 4;
    value = random() % 4 == 0 ? 0
            : wholeness == 0  ? real
            : wholeness == 1  ? std::round(real)
                              : std::round(2 * real) / 2;
  }
  return tensor(values, shape, dtype);
}

TEST(FastPaths, MatrixProductsEqualTheirSumsTermByTerm) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const auto extent = [&] { return static_cast<int64_t>(1 + random() % 40); };
    const auto [rows, depth, columns] = std::array{extent(), extent(), extent()};
    const DType dtype = trial % 2 == 0 ? DType::float32 : DType::float64;
    const Tensor x = mixed_tensor({2, rows, depth}, dtype, trial % 3, random);
    const Tensor y = mixed_tensor({2, depth, columns}, dtype, trial / 3 % 3, random);
    const Result product =
        evaluate(*find_op("matmul"), call({x, y}, {{"transpose_x", false}, {"transpose_y", false}}),
                 precision(dtype))
            .results[0];
    const ArithmeticScope scope(precision(dtype));
    for (int64_t i = 0; i < product.count(); ++i) {
      const int64_t row = i / columns;
      Sum<> sum;
      for (int64_t k = 0; k < depth; ++k)
        sum.add_product(x.reals[row * depth + k],
                        y.reals[(row / rows * depth + k) * columns + i % columns]);
      ASSERT_TRUE(is_same(product.reals[i], sum.total())) << "trial " << trial << ", element " << i;
    }
  }
}

TEST(FastPaths, ConvolutionsEqualThoseOnTheGeneralPath) {
  std::mt19937 random(2);
  for (const int wholeness : {0, 1, 2}) {
    Call exact = call({mixed_tensor({3, 6, 7, 5}, DType::float32, wholeness, random),
                       mixed_tensor({10, 3, 3, 2}, DType::float32, wholeness, random)},
                      {{"stride", Shape{2, 1}},
                       {"padding", Shape{1, 2}},
                       {"dilation", Shape{1, 2}},
                       {"groups", int64_t{2}}});
    const Result fast = evaluate(*find_op("conv2d"), exact, precision()).results[0];
    // One NaN in the last image sends the whole call down the general path.
    exact.inputs[0]->reals.back() = kNaN;
    const Result general = evaluate(*find_op("conv2d"), exact, precision()).results[0];
    for (int64_t i = 0; i < fast.count() * 2 / 3; ++i)
      ASSERT_TRUE(is_same(fast.reals[i], general.reals[i])) << i;
  }
}

}  // namespace
}  // namespace opconform::test
