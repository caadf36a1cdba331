// Which places histogram, index_put and masked_scatter may send an element to.

#include <gtest/gtest.h>

#include "support/reference_calls.hpp"

namespace opconform::test::placement {
namespace {

Answer two_bins(const std::vector<double>& x, double max) {
  return evaluate(
      *find_op("histogram"),
      call({tensor(x)}, {{"bins", int64_t{2}}, {"min", 0.0}, {"max", max}, {"density", false}}),
      precision());
}

TEST(Histogram, AnElementWithinRoundingOfAnEdgeMayGoEitherWay) {
  const Answer answer = two_bins({1, std::nextafter(1.5F, 0.0F), 3}, 3);
  EXPECT_TRUE(accepts(answer, {{2, 1}, {0, 1.5, 3}}));
  EXPECT_TRUE(accepts(answer, {{1, 2}, {0, 1.5, 3}}));
  EXPECT_FALSE(accepts(answer, {{0, 3}, {0, 1.5, 3}}));
  EXPECT_FALSE(accepts(answer, {{2, 0}, {0, 1.5, 3}}));
}

TEST(Histogram, AnElementOnAnEdgeGoesRightIfTheWidthIsAPowerOfTwo) {
  const Answer answer = two_bins({0, 2, 4}, 4);
  EXPECT_TRUE(accepts(answer, {{1, 2}, {0, 2, 4}}));
  EXPECT_FALSE(accepts(answer, {{2, 1}, {0, 2, 4}}));
}

TEST(IndexPut, OneOfCollidingValuesWinsAndTheyShareItsGradient) {
  const Op& op = *find_op("index_put");
  const Call put = call({tensor({1, 2}), tensor({0, 0}, {2, 1}, DType::int64), tensor({5, 7})},
                        {{"accumulate", false}});
  const Answer answer = evaluate(op, put, precision());
  EXPECT_TRUE(accepts(answer, {{5, 2}}));
  EXPECT_TRUE(accepts(answer, {{7, 2}}));
  EXPECT_FALSE(accepts(answer, {{12, 2}}));

  const Answer gradients = differentiate(op, put, {tensor({3, 4})}, precision());
  EXPECT_TRUE(accepts(gradients, {{0, 4}, {0}, {3, 0}}));
  EXPECT_FALSE(accepts(gradients, {{0, 4}, {0}, {3, 3}}));
}

TEST(MaskedScatter, RefusesASourceWithTooFewElements) {
  const Call scatter = call({tensor({1, 2}), tensor({1, 1}, {2}, DType::boolean), tensor({5})});
  EXPECT_THROW(evaluate(*find_op("masked_scatter"), scatter, precision()), InvalidCall);
}

}  // namespace
}  // namespace opconform::test::placement
