// How sharp the bounds are at the sizes of models, on the data that an id gets by default.

#include <gmock/gmock.h>

#include "harness/judge/sensitivity.hpp"
#include "support/scripted_target.hpp"

namespace opconform::test {
namespace {

struct LongSums : testing::TestWithParam<const char*> {
  ScriptedTarget target;

  [[nodiscard]] PreparedCase prepared(const std::string& op, const std::string& rest) const {
    return prepare(case_of(op + "/" + GetParam() + "/" + rest), 0);
  }
  [[nodiscard]] Verdict verdict_on(const PreparedCase& test) const {
    return run_one(test, target)->judgement.verdict;
  }

  void scale_by(double factor) {
    target.spoil_results = [=](const CallCase&, const PreparedCall&, std::vector<Tensor>& results) {
      for (Ball& x : results[0].reals) x.value *= factor;
    };
  }

  /// Multiplies the first two inputs. `add` gives a sum after term k.
  void multiply_with(const std::function<double(double sum, double term, int64_t k)>& add) {
    target.spoil_results = [=](const CallCase&, const PreparedCall& call,
                               std::vector<Tensor>& results) {
      const Ball* x = call.call.input(0).reals.data();
      const Ball* y = call.call.input(1).reals.data();
      const int64_t depth = call.call.input(0).shape[1];
      const int64_t columns = results[0].shape[1];
      for (int64_t i = 0; i < results[0].count(); ++i) {
        double sum = 0;
        for (int64_t k = 0; k < depth; ++k)
          sum = add(sum, x[i / columns * depth + k].value * y[k * columns + i % columns].value, k);
        results[0].reals[i] = sum;
      }
    };
  }
};

constexpr const char* kLongProduct = "forward/x=16x14336/y=14336x16";

TEST_P(LongSums, AProductThatTruncatesAfterEveryTermPasses) {
  multiply_with([](double sum, double term, int64_t) {
    return std::bit_cast<double>(std::bit_cast<uint64_t>(sum + term) >> 29 << 29);
  });
  EXPECT_EQ(verdict_on(prepared("matmul", kLongProduct)), Verdict::pass);
}

TEST_P(LongSums, AProductIsCaughtWithOnePercentOneTermOrAHalfAccumulator) {
  const PreparedCase product = prepared("matmul", kLongProduct);
  scale_by(1.01);
  EXPECT_EQ(verdict_on(product), Verdict::fail);
  multiply_with([](double sum, double term, int64_t k) { return k == 7000 ? sum : sum + term; });
  EXPECT_EQ(verdict_on(product), Verdict::fail);
  multiply_with([](double sum, double term, int64_t k) {
    return k % 16 == 15 ? as_stored(sum + term, DType::float16) : sum + term;
  });
  EXPECT_EQ(verdict_on(product), Verdict::fail);
}

TEST_P(LongSums, AGradientIsCaughtWithOnePercent) {
  scale_by(1.01);
  EXPECT_EQ(verdict_on(prepared("matmul", "backward/x=16x16/y=16x14336:unwanted")), Verdict::fail);
}

TEST_P(LongSums, TermsOfOneSignKeepTheBoundThatHoldsForAnyData) {
  const PreparedCase positive = prepared("matmul", "forward/x=1x14336:positive/y=14336x1:positive");
  const Ball sum = positive.calls[0].answer.results[0].reals[0];
  EXPECT_GT(sum.radius / sum.value, 14336 * 0x1p-23 * 0.99);
}

TEST_P(LongSums, ASoftmaxOverAVocabularyIsCaughtWithOnePercent) {
  scale_by(1.01);
  EXPECT_EQ(verdict_on(prepared("softmax", "forward/x=1x128256")), Verdict::fail);
}

TEST_P(LongSums, AttentionOverManyKeysIsCaughtWithTwoPercentOrALostTile) {
  const PreparedCase attention =
      prepared("attention", "forward/q=1x4x1x128/k=1x1x32768x128/v=1x1x32768x128");
  target.leniency.assumed = Relaxations().with(Relaxation::narrow_probabilities);
  scale_by(1.02);
  EXPECT_EQ(verdict_on(attention), Verdict::fail);
  target.spoil_results = [&](const CallCase&, const PreparedCall& call,
                             std::vector<Tensor>& results) {
    Call shorter = call.call;
    for (const size_t input : {1, 2}) {
      Tensor& tensor = *shorter.inputs[input];
      tensor.shape[2] -= 32;
      tensor.reals.resize(tensor.count());
    }
    results[0] = answer_for(attention.test.subject, shorter, {}, {}).results[0];
  };
  EXPECT_EQ(verdict_on(attention), Verdict::fail);
  scale_by(1.02);
  EXPECT_EQ(
      verdict_on(prepared(
          "attention", "forward/q=1x4x1x64:positive/k=1x1x32768x64:rare_rows=-30/v=1x1x32768x64")),
      Verdict::fail);
}

TEST_P(LongSums, TheErrorThatIsSaidToBeCaughtIs) {
  const PreparedCase product = prepared("matmul", kLongProduct);
  const Relaxations cut = Relaxations().with(Relaxation::matmul_int16);
  const double strict = smallest_error_caught(product.test.subject, product.calls[0], {});
  const double relaxed = smallest_error_caught(product.test.subject, product.calls[0], cut);
  EXPECT_LT(strict, 0.01);
  EXPECT_GE(relaxed, strict);
  scale_by(1 + strict);
  EXPECT_EQ(verdict_on(product), Verdict::fail);
  scale_by(1 + strict / 100);
  EXPECT_EQ(verdict_on(product), Verdict::pass);
  target.leniency.assumed = cut;
  scale_by(1 + relaxed);
  EXPECT_EQ(verdict_on(product), Verdict::fail);
}

INSTANTIATE_TEST_SUITE_P(ModelDTypes, LongSums, testing::Values("float16", "bfloat16", "float32"));

TEST(MasksOfModels, TheLowestFloatHidesAKeyAndLeavesTheRestBounded) {
  for (const char* direction : {"forward", "backward"}) {
    const PreparedCase masked =
        prepare(case_of(std::string("attention/float32/") + direction +
                        "/q=1x1x3x4/k=1x1x9x4/v=1x1x9x4/mask=3x9:leading=0.5,-1e39,0"),
                0);
    for (const Ball x : masked.calls.at(0).answer.results[0].reals) EXPECT_LT(x.radius, 1e-3);
  }
}

}  // namespace
}  // namespace opconform::test
