#include <gtest/gtest.h>

#include <numbers>

#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

Answer gradients_of(const char* op, const std::vector<Tensor>& inputs, double cotangent,
                    Relaxations relaxations = {}) {
  const DType dtype = inputs[0].dtype;
  return differentiate(*find_op(op), call(inputs), {tensor({cotangent}, {1}, dtype)},
                       precision(dtype, relaxations, true));
}

TEST(ElementwiseBounds, TheCotangentMayMeetTheOutputBeforeASmallerFactor) {
  const float x = 127.75F;
  const auto accepts_overflow = [&](float cotangent) {
    return accepts(gradients_of("exp2", {tensor({x})}, cotangent), {{kInfinity}});
  };
  ASSERT_EQ(1.25F * std::exp2(x) * std::numbers::ln2_v<float>, kInfinity);
  EXPECT_TRUE(accepts_overflow(1.25F));
  EXPECT_FALSE(accepts_overflow(1));
}

TEST(ElementwiseBounds, ANarrowNumeratorMayUnderflowWithTheCotangentInIt) {
  const double tiny = 0x1p-24;
  const double cotangent = 1.4375;
  const auto half = [](double x) { return tensor({x}, {1}, DType::float16); };
  const double z = 0x1p-10;
  const double gradient = as_stored(cotangent * tiny, DType::float16) / z;
  const auto is_accepted = [&](Relaxations relaxations) {
    return accepts(gradients_of("hypot", {half(tiny), half(z)}, cotangent, relaxations),
                   {{gradient}, {cotangent}});
  };
  EXPECT_TRUE(is_accepted(Relaxations().with(Relaxation::narrow_intermediates)));
  EXPECT_FALSE(is_accepted({}));
}

TEST(ElementwiseBounds, GammaFunctionsHaveAnAbsoluteErrorAtTheirZeros) {
  for (const auto& [op, zero] : {std::pair{"lgamma", 2.0}, {"digamma", 1.46163214}}) {
    const Answer answer = evaluate(*find_op(op), call({tensor({zero})}), precision());
    EXPECT_TRUE(accepts(answer, {{2e-7}})) << op;
    EXPECT_FALSE(accepts(answer, {{2e-6}})) << op;
  }
}

TEST(ElementwiseBounds, TheSignOfANaNIsFree) {
  const Answer copied =
      evaluate(*find_op("copysign"), call({tensor({2}), tensor({kNaN, -0.0})}), precision());
  EXPECT_TRUE(accepts(copied, {{-2, -2}}));
  EXPECT_TRUE(accepts(copied, {{2, -2}}));
  EXPECT_FALSE(accepts(copied, {{2, 2}}));
  const Answer signs = evaluate(*find_op("signbit"), call({tensor({kNaN, -0.0})}), precision());
  EXPECT_TRUE(accepts(signs, {{1, 1}}));
  EXPECT_TRUE(accepts(signs, {{0, 1}}));
  EXPECT_FALSE(accepts(signs, {{0, 0}}));
}

TEST(ElementwiseBounds, QuantizeFixesATieOnlyIfTheScaleIsAPowerOfTwo) {
  const auto quantized = [](double x, double scale) {
    return evaluate(
        *find_op("quantize"),
        call({tensor({x}), tensor({scale}, {}), tensor({1}, {}, DType::int8)}, {{"axis", Null{}}}),
        precision());
  };
  EXPECT_TRUE(accepts(quantized(1.25, 0.5), {{3}}));
  EXPECT_FALSE(accepts(quantized(1.25, 0.5), {{4}}));
  EXPECT_TRUE(accepts(quantized(7.5, 3), {{3}}));
  EXPECT_TRUE(accepts(quantized(7.5, 3), {{4}}));
  EXPECT_FALSE(accepts(quantized(7.499, 3), {{4}}));
}

}  // namespace
}  // namespace opconform::test
