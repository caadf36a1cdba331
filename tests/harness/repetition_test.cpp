#include <gmock/gmock.h>

#include <cstring>

#include "harness/generate/suite.hpp"
#include "harness/judge/copies.hpp"
#include "support/scripted_target.hpp"

namespace opconform::test {
namespace {

using testing::HasSubstr;

Tensor whole_tensor(const Tensor& small, const Expansion& expansion) {
  return decode({small.dtype, expansion.shape}, expansion.apply(small, encode(small)));
}

/// Computes the whole call, and compares that with the repeated answer of its distinct slices.
void expect_slices_to_repeat(const PreparedCase& prepared) {
  const Subject& subject = prepared.test.subject;
  const PreparedCall& call = prepared.calls.front();
  Call whole = call.call;
  for (size_t i = 0; i < whole.inputs.size(); ++i) {
    if (whole.has(i)) whole.inputs[i] = whole_tensor(whole.input(i), *call.repetition->inputs[i]);
  }
  std::vector<Tensor> cotangents = call.cotangents;
  for (Tensor& cotangent : cotangents) cotangent = whole_tensor(cotangent, call.repetition->output);
  const Answer answer = answer_for(subject, whole, cotangents, {});
  ScriptedTarget target;
  target.spoil_execution = [&](Execution& execution) {
    CallOutcome& outcome = execution.calls.front();
    for (size_t i = 0; i < outcome.results.size(); ++i) {
      const Result& result = answer.results[i];
      if (outcome.results[i])
        outcome.results[i] = {{.dtype = result.dtype, .shape = result.shape}, encode(result)};
    }
    keep_extreme_copies(subject, call, outcome);
  };
  const Judgement judgement = run_one(prepared, target)->judgement;
  EXPECT_FALSE(is_failure(judgement.verdict)) << prepared.test.id << ": " << judgement.message();
}

TEST(SliceAxes, HoldForEveryOpThatNamesThem) {
  constexpr int64_t kMostCost = 90'000;
  constexpr size_t kCasesOfSubject = 12;
  std::set<std::string> ops;
  for (const Spec& spec : builtin_specs().specs()) {
    for (const Subject& subject : subjects_of(spec)) {
      if (!spec.op->slice_axes || spec.op->elementwise || subject.dtype != DType::float32) continue;
      std::vector<Case> cases = generate_cases(subject, Tier::standard);
      std::erase_if(cases, [&](const Case& test) {
        return test.invalid || bulk_cost_of(spec, test.calls[0]) > kMostCost ||
               !distinct_slices_of(test);
      });
      for (size_t i = 0; i < cases.size(); i += cases.size() / kCasesOfSubject + 1) {
        const PreparedCase prepared = prepare(cases[i], 0);
        if (!prepared.calls.at(0).repetition) continue;
        expect_slices_to_repeat(prepared);
        ops.insert(spec.name);
      }
    }
  }
  EXPECT_THAT(ops, testing::IsSupersetOf({"matmul", "addmm", "attention", "conv2d",
                                          "conv_transpose2d", "layer_norm", "batch_norm",
                                          "group_norm", "softmax", "sum", "cumsum", "avg_pool2d"}));
}

TEST(SliceAxes, HoldForBroadcastOperandsAndGroupedHeads) {
  for (const char* id :
       {"matmul/float32/forward/x=70x1x40x3/y=50x3x2",
        "matmul/int8/forward/x=9/y=90x80x9/transpose_y=true/out=int32",
        "matmul/float32/backward/x=700x40/y=40x30:unwanted",
        "addmm/float32/forward/c=300x1/x=300x5/y=5x200",
        "attention/float32/forward/q=1x210x40x2/k=1x70x3x2/v=1x70x3x40/mask=210x1x3",
        "attention/float32/backward/q=70x2x9x8/k=70x1x9x8/v=70x1x9x8/causal=true"}) {
    const PreparedCase prepared = prepare(case_of(id), 0);
    ASSERT_TRUE(prepared.calls.at(0).repetition) << id;
    expect_slices_to_repeat(prepared);
  }
}

struct RepeatedSlices : testing::Test {
  PreparedCase prepared = prepare(case_of("matmul/float32/forward/x=500x8/y=8x400"), 0);
  const PreparedCall& call = prepared.calls.front();
  Tensor whole = whole_tensor(call.answer.results[0], call.repetition->output);

  [[nodiscard]] Judgement judged(Relaxations relaxations = {}) const {
    ScriptedTarget target;
    target.spoil_execution = [&](Execution& execution) {
      execution.promises.relaxations = relaxations;
      execution.calls[0].results[0] = {{.dtype = whole.dtype, .shape = whole.shape}, encode(whole)};
      keep_extreme_copies(prepared.test.subject, call, execution.calls[0]);
    };
    return run_one(prepared, target)->judgement;
  }
};

TEST_F(RepeatedSlices, CostTheReferenceLittle) {
  EXPECT_LT(call.answer.results[0].count(), 10'000);
  EXPECT_EQ(judged().verdict, Verdict::pass);
}

TEST_F(RepeatedSlices, OneWrongElementFailsWhereverItIs) {
  for (const int64_t position : {0, 123'456, 199'999}) {
    for (const double error : {0.01, -0.01, kNaN}) {
      const Ball right = std::exchange(whole.reals[position], whole.reals[position].value + error);
      const Judgement judgement = judged();
      EXPECT_EQ(judgement.verdict, Verdict::fail);
      EXPECT_THAT(judgement.message(), HasSubstr("out" + describe(unravel(position, whole.shape))));
      whole.reals[position] = right;
    }
  }
}

TEST_F(RepeatedSlices, AnExcusedCopyDoesNotHideAWrongOne) {
  const Relaxations cut = Relaxations().with(Relaxation::matmul_bf16);
  whole.reals[0].value -= 1e-3;
  EXPECT_EQ(judged(cut).verdict, Verdict::relaxed);
  const auto& rows = call.repetition->output.sources[0];
  whole.reals[400 * (std::find(rows.begin() + 1, rows.end(), 0) - rows.begin())].value += 9;
  EXPECT_EQ(judged(cut).verdict, Verdict::fail);
}

TEST_F(RepeatedSlices, ASlipByAnyNumberOfRowsShows) {
  const auto& rows = call.repetition->output.sources[0];
  for (size_t slip = 1; slip <= 256; ++slip) {
    int64_t hidden = 0;
    for (size_t row = slip; row < rows.size(); ++row)
      hidden += rows[row] == rows[row - slip] ? 1 : 0;
    EXPECT_LE(hidden, slip == 1 ? 0 : 25) << slip;
  }
}

TEST_F(RepeatedSlices, TheShapeOfTheDistinctSlicesIsAWrongShape) {
  whole = call.answer.results[0];
  EXPECT_THAT(judged().message(), HasSubstr("want [500, 400]"));
}

TEST(HugeCases, AreSkippedWithTheReasonBeforeAnyMemoryIsTaken) {
  const PreparedCase prepared = prepare(case_of("sort/float64/forward/x=60000000000"), 0);
  EXPECT_THAT(prepared.skipped, HasSubstr("GiB of memory"));
  EXPECT_TRUE(prepared.calls.empty());
}

}  // namespace
}  // namespace opconform::test
