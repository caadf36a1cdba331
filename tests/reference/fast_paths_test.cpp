// Each short cut gives, bit for bit, what the general code does.

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "reference/families/ranking.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/functions.hpp"
#include "reference/numbers/logistic.hpp"
#include "support/awkward_balls.hpp"
#include "support/reference_calls.hpp"
#include "support/vector_widths.hpp"

namespace opconform::test {
namespace {

TEST(FastPaths, BallOperatorsEqualTheGeneralOnes) {
  for (const DType dtype : {DType::float16, DType::float32, DType::float64}) {
    for (const int variant : {0, 1, 2, 3}) {
      const Relaxations narrow = Relaxations().with(Relaxation::narrow_intermediates);
      const ArithmeticScope scope(
          precision(dtype, variant == 1 ? narrow : Relaxations(), variant == 2), variant == 3);
      for (const Ball x : awkward_balls()) {
        for (const Ball y : awkward_balls()) {
          ASSERT_TRUE(is_same(x + y, general_sum(x, y)) && is_same(x * y, general_product(x, y)) &&
                      is_same(x / y, general_quotient(x, y)) &&
                      is_same(max(x, y), general_max(x, y)) &&
                      ties_with(x, y) == ties_with<Ball>(x, y))
              << x.value << " ± " << x.radius << " and " << y.value << " ± " << y.radius;
        }
      }
    }
  }
}

TEST(FastPaths, StridedPositionsAreIndicesTimesStrides) {
  const Shape strides{-40, 0, 3};
  for (const Shape& shape : {Shape{1, 1, 1}, {2, 0, 3}, {5, 3, 7}, {8, 1, 9}, {3, 17, 1}}) {
    IndexMap plain(element_count(shape));
    for (int64_t i = 0; i < std::ssize(plain); ++i) {
      const Shape index = unravel(i, shape);
      plain[i] = std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{500});
    }
    EXPECT_EQ(strided_positions(shape, strides, 500), plain) << describe(shape);
  }
}

TEST(FastPaths, WholeNumbersAreThoseThatTruncationKeeps) {
  std::vector<Ball> balls = awkward_balls();
  balls.insert(balls.end(), {0.5, 0x1p51 + 0.5, 0x1p52 - 0.5, 0x1p52 + 1, 0x1p53 - 1});
  for (const Ball x : balls)
    EXPECT_EQ(is_whole(x.value), std::trunc(x.value) == x.value) << x.value;
}

TEST(FastPaths, AProductThatIsNotFiniteEntersASumAsTheOperatorGivesIt) {
  const ArithmeticScope scope(precision());
  for (const Ball x : awkward_balls()) {
    for (const Ball y : awkward_balls()) {
      if (x.is_finite() && y.is_finite()) continue;
      Sum<> fused;
      fused.add_product(x, y);
      Sum<> plain;
      plain.add(x.reaches_zero() || y.reaches_zero() ? unconstrained(x.value * y.value) : x * y);
      ASSERT_TRUE(is_same(fused.total(), plain.total()))
          << x.value << " ± " << x.radius << " and " << y.value << " ± " << y.radius;
    }
  }
}

TEST(FastPaths, SoftplusEqualsItsTwoFormulasWrittenOut) {
  const ArithmeticScope scope(precision());
  const auto plain = [](Ball x) {
    const Ball y = max(x, 0) + real::log1p(real::exp(-abs(x)));
    const Ball direct = real::log1p(real::exp(x));
    return direct.is_finite() ? hull(y, direct) : y;
  };
  for (const Ball x : awkward_balls()) {
    const SoftplusPair pair(x);
    EXPECT_TRUE(is_same(softplus(x), plain(x)) && is_same(pair.of_x, plain(x)) &&
                is_same(pair.of_minus_x, plain(-x)))
        << x.value << " ± " << x.radius;
  }
}

TEST(FastPaths, ExpAndLogReachJustToTheEndsOfABall) {
  const ArithmeticScope scope(precision());
  const std::array<std::pair<const Function*, long double (*)(long double)>, 3> functions{
      {{&real::exp, std::exp}, {&real::log, std::log}, {&real::log1p, std::log1p}}};
  for (const auto& [function, precisely] : functions) {
    for (const double centre : {0.003, 0.7, 1.9, 61.0}) {
      for (const double radius : {1e-8, 7e-7, 1.6e-4, 2.4e-4, 2.5e-4, 2e-3}) {
        const long double x = centre;
        const auto spread = static_cast<double>(
            std::max(precisely(x + radius) - precisely(x), precisely(x) - precisely(x - radius)));
        const double added = (*function)({centre, radius}).radius - (*function)(centre).radius;
        EXPECT_NEAR(added / spread, 1, 1e-6) << centre << " ± " << radius;
      }
    }
  }
  EXPECT_TRUE(real::log({1e-9, 2e-9}).is_unconstrained());
  EXPECT_TRUE(real::log({-1, 1e-9}).is_exact() && std::isnan(real::log({-1, 1e-9}).value));
  EXPECT_TRUE(real::exp({88.7228, 1e-4}).is_unconstrained());
}

template <class Number>
void expect_stable_sort(const std::vector<Number>& x) {
  for (const bool descending : {false, true}) {
    IndexMap order = strided_positions({std::ssize(x)}, {1});
    std::ranges::stable_sort(order, [&](int64_t i, int64_t j) {
      return descending ? precedes(x[j], x[i]) : precedes(x[i], x[j]);
    });
    Ranking<Number> ranking(descending);
    ranking.rank(x);
    for (int64_t i = 0; i < std::ssize(x); ++i)
      ASSERT_EQ(ranking.position(i), order[i]) << "rank " << i << " of " << x.size();
  }
}

TEST(FastPaths, RankingEqualsAStableSort) {
  std::mt19937_64 random(3);
  const std::vector<Ball> balls = awkward_balls();
  for (const size_t length : {0, 1, 7, 32, 33, 1000}) {
    std::vector<Ball> reals(length);
    std::vector<Integer> integers(length);
    for (Ball& x : reals) x = balls[random() % balls.size()];
    for (Integer& x : integers) {
      const auto bits = static_cast<int64_t>(random());
      x = bits >> (random() % 64);
    }
    expect_stable_sort(reals);
    expect_stable_sort(integers);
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

using ContractionPaths = WithEachVectorWidth;
INSTANTIATE_TEST_SUITE_P(, ContractionPaths, kVectorWidths, name_of_width);

TEST_P(ContractionPaths, MatrixProductsEqualTheirSumsTermByTerm) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const auto extent = [&](int most) { return static_cast<int64_t>(1 + random() % most); };
    const auto [rows, depth, columns] = std::array{extent(40), extent(140), extent(40)};
    const DType dtype = trial % 2 == 0 ? DType::float32 : DType::float64;
    Tensor x = mixed_tensor({2, rows, depth}, dtype, trial % 3, random);
    Tensor y = mixed_tensor({2, depth, columns}, dtype, trial / 3 % 3, random);
    // A product that underflows is no term.
    if (trial % 10 == 9) x.reals[0] = y.reals[0] = 0x1p-600;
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
      // Magnitudes are rounded up, so that their products are exact.
      ASSERT_EQ(product.reals[i].value, sum.total().value)
          << "trial " << trial << ", element " << i;
      ASSERT_GE(product.reals[i].radius, sum.total().radius);
      ASSERT_LE(product.reals[i].radius, sum.total().radius * (1 + 1e-7));
    }
  }
}

TEST_P(ContractionPaths, ConvolutionsEqualThoseOnTheGeneralPath) {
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

TEST(FastPaths, PlanesPooledInBatchesEqualPlanesPooledAlone) {
  constexpr int64_t kPlanes = 250;
  std::mt19937 random(4);
  const Tensor x = mixed_tensor({1, kPlanes, 6, 7}, DType::float32, 1, random);
  const Tensor cotangent = mixed_tensor({1, kPlanes, 4, 4}, DType::float32, 0, random);
  const auto plane_of = [](const Tensor& all, int64_t plane) {
    const int64_t area = all.shape[2] * all.shape[3];
    return Tensor{{all.dtype, {1, 1, all.shape[2], all.shape[3]}},
                  {all.reals.begin() + plane * area, all.reals.begin() + (plane + 1) * area}};
  };
  for (const char* name : {"max_pool2d", "avg_pool2d"}) {
    const auto pooled = [&](const Tensor& input, const Tensor& g) {
      const Call pool = call({input}, {{"kernel", Shape{2, 3}},
                                       {"stride", Shape{2, 2}},
                                       {"padding", Shape{1, 1}},
                                       {"ceil_mode", false}});
      return std::array<Tensor, 2>{
          evaluate(*find_op(name), pool, precision()).results[0],
          differentiate(*find_op(name), pool, {g}, precision()).results[0]};
    };
    const auto together = pooled(x, cotangent);
    for (int64_t plane = 0; plane < kPlanes; ++plane) {
      const auto alone = pooled(plane_of(x, plane), plane_of(cotangent, plane));
      for (const size_t i : {0, 1}) {
        ASSERT_TRUE(std::ranges::equal(plane_of(together[i], plane).reals, alone[i].reals, is_same))
            << name << ", plane " << plane;
      }
    }
  }
}

}  // namespace
}  // namespace opconform::test
