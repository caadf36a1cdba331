#include <gmock/gmock.h>

#include "harness/generate/suite.hpp"
#include "support/scripted_target.hpp"

namespace opconform::test {
namespace {

using testing::HasSubstr;

/// The valid cases of the smoke tier that have a result, in a wide and a narrow dtype.
std::vector<PreparedCase> smoke_cases_of_random_ops() {
  std::vector<PreparedCase> cases;
  for (const Spec& spec : builtin_specs().specs()) {
    for (const Subject& subject : spec.op->is_random ? subjects_of(spec) : std::vector<Subject>{}) {
      if (subject.dtype == DType::float16 || subject.dtype == DType::float64) continue;
      for (const Case& test : generate_cases(subject, Tier::smoke)) {
        if (test.invalid) continue;
        PreparedCase prepared = prepare(test, 0);
        if (prepared.calls.at(0).answer.results[0].count() > 0)
          cases.push_back(std::move(prepared));
      }
    }
  }
  return cases;
}

ScriptedTarget giving_only(int value) {
  ScriptedTarget target;
  target.spoil_results = [=](const CallCase&, const PreparedCall&, std::vector<Tensor>& results) {
    std::ranges::fill(results[0].reals, Ball(value));
    std::ranges::fill(results[0].integers, Integer(value));
  };
  return target;
}

ScriptedTarget writing_nothing() {
  ScriptedTarget target;
  target.spoil_results = [](const CallCase&, const PreparedCall& call,
                            std::vector<Tensor>& results) {
    results[0] = decode(results[0], call.poison[0]->bytes);
  };
  return target;
}

Judgement judged(const std::string& id, const ScriptedTarget& target) {
  return run_one(prepare(case_of(id), 0), target)->judgement;
}

TEST(RandomOps, NoConstantOrUnwrittenResultPassesUnlessItIsTheAnswer) {
  int64_t failures = 0;
  const std::vector<PreparedCase> cases = smoke_cases_of_random_ops();
  for (const PreparedCase& prepared : cases) {
    const Result& answer = prepared.calls[0].answer.results[0];
    EXPECT_FALSE(is_failure(run_one(prepared, ScriptedTarget())->judgement.verdict))
        << prepared.test.id;
    EXPECT_FALSE(conforms(run_one(prepared, writing_nothing())->judgement.verdict))
        << prepared.test.id;
    for (const int value : {0, 1}) {
      const Verdict verdict = run_one(prepared, giving_only(value))->judgement.verdict;
      failures += verdict == Verdict::fail ? 1 : 0;
      for (int64_t i = 0; i < answer.count() && conforms(verdict); ++i)
        ASSERT_EQ(answer.number(i), value) << prepared.test.id;
    }
  }
  EXPECT_GT(failures, std::ssize(cases) * 3 / 2);
}

TEST(RandomOps, PoisonIsNoSampleEvenIfEveryValueIsPossible) {
  const std::string draws = "randint/int8/forward/shape=64/low=";
  for (const char* range : {"-128/high=128", "-100/high=100", "0/high=5"}) {
    const Judgement judgement = judged(draws + range, writing_nothing());
    ASSERT_EQ(judgement.verdict, Verdict::fail) << range;
    EXPECT_EQ(judgement.failures[0].kind, Kind::unwritten) << range;
  }
}

TEST(RandomOps, TooFewDrawsProveNothing) {
  EXPECT_EQ(judged("bernoulli/float32/forward/p=20:range=0.5,0.5", {}).verdict,
            Verdict::unconstrained);
  EXPECT_EQ(judged("bernoulli/float32/forward/p=80:range=0.5,0.5", {}).verdict, Verdict::pass);
}

TEST(RandomOps, TheSameSeedMustGiveTheSameBits) {
  ScriptedTarget target;
  int calls = 0;
  target.spoil_results = [&](const CallCase&, const PreparedCall&, std::vector<Tensor>& results) {
    if (calls++ > 0) std::ranges::reverse(results[0].reals);
  };
  const Judgement judgement = judged("uniform/float32/forward/shape=50/again", target);
  ASSERT_EQ(judgement.failures.size(), 1U);
  EXPECT_EQ(judgement.failures[0].kind, Kind::nondeterministic);
}

TEST(RandomOps, AreNeverComputedFromRepeatedSlicesOrStacked) {
  EXPECT_FALSE(prepare(case_of("dropout/float32/forward/x=700x64"), 0).calls.at(0).repetition);
  EXPECT_THAT(complaint([] { case_of("dropout/float32/forward/x=2x64/stacked=9"); }),
              HasSubstr("can be stacked"));
}

TEST(RandomOps, AnIdNamesConsecutiveSeedsAndTheRunsSeedMovesThem) {
  const std::string id = "randperm/int32/forward/n=5/seed=4/seeds=3";
  EXPECT_EQ(case_of("randperm/int32/forward/n=5/seed=4/then/n=5/seed=5/then/n=5/seed=6").id, id);
  const auto last_seed = [&](uint64_t of_run) {
    return prepare(case_of(id), of_run).calls.at(2).call.attributes.integer("seed");
  };
  EXPECT_EQ(last_seed(0), 6);
  EXPECT_NE(last_seed(1), 6);
  EXPECT_LE(last_seed(1), INT32_MAX);
  EXPECT_THAT(complaint([] { case_of("randperm/int32/forward/n=5/seeds=0"); }),
              HasSubstr("from 1 to 4096"));
}

TEST(RandomOps, TopPMayKeepAnyOfTheTokensThatTieWithItsLast) {
  // The chances are 0.4, 0.2, 0.2, 0.2 and nearly 0, so two tokens reach 0.5.
  const std::string id =
      "sample_top_k_top_p/float32/forward/logits=5:data=0.6931472,0,0,0,-9/top_p=0.5/samples=3000";
  const auto with_second = [&](int64_t token) {
    ScriptedTarget target;
    target.spoil_results = [=](const CallCase&, const PreparedCall&, std::vector<Tensor>& results) {
      for (Integer& drawn : results[0].integers) drawn = drawn.value == 0 ? 0 : token;
    };
    return judged(id, target).verdict;
  };
  EXPECT_EQ(with_second(1), Verdict::pass);
  EXPECT_EQ(with_second(3), Verdict::pass);
  EXPECT_EQ(with_second(4), Verdict::fail);
  EXPECT_EQ(with_second(0), Verdict::fail);
}

}  // namespace
}  // namespace opconform::test
