// A composed op hands its later steps balls, and a device may hold any value inside them.

#include <gtest/gtest.h>

#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

Tensor blurred(const std::vector<double>& values, double radius) {
  Tensor made = tensor(values);
  for (Ball& element : made.reals) element.radius = radius;
  return made;
}

Answer forward_of_inexact(const char* op, const Call& arguments) {
  return evaluate(*find_op(op), arguments, precision());
}

const std::vector<Attributes::Entry> kAscending{{"axis", int64_t{0}}, {"descending", false}};
const std::vector<Attributes::Entry> kOverAll{{"axes", Null{}}, {"keepdims", false}};

TEST(InexactInputs, OnlyElementsThatOverlapMayChangePlaces) {
  const Call arguments = call({blurred({1.125, 5, 1}, 0.25)}, kAscending);
  const Answer order = forward_of_inexact("argsort", arguments);
  EXPECT_TRUE(accepts(order, {{2, 0, 1}}));
  EXPECT_TRUE(accepts(order, {{0, 2, 1}}));
  EXPECT_FALSE(accepts(order, {{2, 1, 0}}));

  const Answer gradient =
      differentiate(*find_op("sort"), arguments, {tensor({1, 2, 3})}, precision());
  EXPECT_TRUE(accepts(gradient, {{2, 3, 1}}));
  EXPECT_TRUE(accepts(gradient, {{1, 3, 2}}));
  EXPECT_FALSE(accepts(gradient, {{3, 2, 1}}));
}

TEST(InexactInputs, AWideBallMayTakeTheRankOfAnExactElement) {
  Tensor x = tensor({1, 2});
  x.reals[0].radius = 4;
  const Answer sorted = forward_of_inexact("sort", call({x}, kAscending));
  EXPECT_TRUE(accepts(sorted, {{2, 5}}));
  EXPECT_TRUE(accepts(sorted, {{-3, 2}}));
  EXPECT_FALSE(accepts(sorted, {{2, 6}}));
}

TEST(InexactInputs, AnyElementThatMayBeTheSmallestMayWin) {
  const Tensor x = blurred({1.125, 5, 1}, 0.25);
  const Answer position =
      forward_of_inexact("argmin", call({x}, {{"axis", Null{}}, {"keepdims", false}}));
  EXPECT_TRUE(accepts(position, {{0}}) && accepts(position, {{2}}));
  EXPECT_FALSE(accepts(position, {{1}}));

  const Answer gradient =
      differentiate(*find_op("min"), call({x}, kOverAll), {tensor({3}, {})}, precision());
  EXPECT_TRUE(accepts(gradient, {{3, 0, 0}}) && accepts(gradient, {{0, 0, 3}}));
  EXPECT_FALSE(accepts(gradient, {{0, 3, 0}}));
}

TEST(InexactInputs, ABallThatReachesZeroMayBeFalse) {
  const Answer in_doubt = forward_of_inexact("all", call({blurred({0.125, 5}, 0.25)}, kOverAll));
  EXPECT_TRUE(accepts(in_doubt, {{0}}) && accepts(in_doubt, {{1}}));
  EXPECT_FALSE(accepts(forward_of_inexact("all", call({blurred({1, 5}, 0.25)}, kOverAll)), {{0}}));
  EXPECT_FALSE(
      accepts(forward_of_inexact("any", call({blurred({0.125, 5}, 0.25)}, kOverAll)), {{0}}));
}

TEST(InexactInputs, ASearchMayEndOnEitherSideOfAnElementThatItReaches) {
  const Answer found = forward_of_inexact(
      "searchsorted", call({tensor({1, 2, 3}), blurred({2.125, 2.5}, 0.25)}, {{"right", false}}));
  EXPECT_TRUE(accepts(found, {{1, 2}}) && accepts(found, {{2, 2}}));
  EXPECT_FALSE(accepts(found, {{3, 2}}));
  EXPECT_FALSE(accepts(found, {{2, 1}}));
}

}  // namespace
}  // namespace opconform::test
