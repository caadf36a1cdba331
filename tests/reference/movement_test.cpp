#include <gmock/gmock.h>

#include "reference/numeric_gradient.hpp"
#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

using testing::Pointwise;

/// NaN where the differences abstain.
std::vector<double> differences(const char* op, const Call& arguments,
                                const std::vector<Tensor>& cotangents) {
  std::vector<double> slopes;
  for (const Ball slope : numeric_gradient(*find_op(op), arguments, cotangents, 0, figures(), 1000))
    slopes.push_back(slope.is_finite() ? slope.value : kNaN);
  return slopes;
}

auto are(const std::vector<double>& values) {
  return Pointwise(testing::NanSensitiveDoubleNear(1e-9), values);
}

Call split_after_one(const std::vector<double>& x) {
  return call({tensor(x, {2, 3})}, {{"sizes", Shape{1, 2}}, {"axis", int64_t{1}}});
}

const std::vector<Tensor> kSplitCotangents{tensor({1, 2}, {2, 1}), tensor({3, 4, 5, 6}, {2, 2})};

TEST(Movement, DifferencesFollowOutputsOfUnequalShapes) {
  EXPECT_THAT(differences("split", split_after_one({1, 2, 3, 4, 5, 6}), kSplitCotangents),
              are({1, 3, 4, 2, 5, 6}));
}

TEST(Movement, NaNInALaterOutputFreesOnlyItsOwnGradient) {
  const Answer answer = differentiate(*find_op("split"), split_after_one({1, kNaN, 3, 4, 5, 6}),
                                      kSplitCotangents, precision());
  EXPECT_TRUE(accepts(answer, {{1, kNaN, 4, 2, 5, 6}}));
  EXPECT_FALSE(accepts(answer, {{kNaN, 3, 4, 2, 5, 6}}));
}

TEST(Movement, DifferencesAbstainWhereTheyWouldChangeAShape) {
  const Call arguments = call({tensor({3, 1, 3})});
  const std::vector<Result> outputs = evaluate(*find_op("unique"), arguments, precision()).results;
  EXPECT_THAT(differences("unique", arguments, {tensor({5, 7}), outputs[1], outputs[2]}),
              are({kNaN, 5, kNaN}));
}

TEST(Movement, ThePaddingRowOfAnEmbeddingGetsNoGradient) {
  const Call arguments = call({tensor({1, 2}, {2, 1}), tensor({0, 1}, {2}, DType::int64)},
                              {{"padding_index", int64_t{-1}}});
  const Tensor cotangent = tensor({5, 7}, {2, 1});
  EXPECT_THAT(differences("embedding", arguments, {cotangent}), are({5, kNaN}));
  const Answer answer = differentiate(*find_op("embedding"), arguments, {cotangent}, precision());
  EXPECT_TRUE(answer.results[0].reals[1].is_exactly(0));
}

TEST(Movement, PaddingWiderThanTheAxisKeepsReflecting) {
  const Call arguments = call({tensor({1, 2, 3})}, {{"before", Shape{5}},
                                                    {"after", Shape{3}},
                                                    {"mode", std::string("reflect")},
                                                    {"value", 0.0}});
  EXPECT_TRUE(accepts(evaluate(*find_op("pad"), arguments, precision()),
                      {{2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2}}));
}

TEST(Creation, ARangeIsExactOnlyOnAPowerOfTwoGrid) {
  const auto last_of = [](double step) {
    const Call arguments =
        call({}, {{"start", -1.0}, {"stop", 99.99}, {"step", step}, {"dtype", DType::float32}});
    return evaluate(*find_op("arange"), arguments, precision()).results[0].reals.back();
  };
  EXPECT_TRUE(last_of(0.25).is_exactly(99.75));
  const Ball inexact = last_of(0.1);
  EXPECT_NEAR(-1 + 1009 * 0.1F, inexact.value, inexact.radius);
  float added_up = -1;
  for (int i = 0; i < 1009; ++i) added_up += 0.1F;
  EXPECT_GT(std::abs(added_up - inexact.value), inexact.radius);
}

}  // namespace
}  // namespace opconform::test
