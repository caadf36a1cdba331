#include <gmock/gmock.h>

#include "support/scripted_target.hpp"

namespace opconform::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Judging : testing::Test {
  static constexpr const char* kExp = "exp/float32/forward/x=5";

  ScriptedTarget target;

  [[nodiscard]] Judgement judged(const std::string& id = kExp) const {
    return run_one(prepare(case_of(id), 0), target)->judgement;
  }

  [[nodiscard]] std::vector<Kind> kinds(const std::string& id = kExp) const {
    std::vector<Kind> found;
    for (const Failure& failure : judged(id).failures) found.push_back(failure.kind);
    return found;
  }

  void scale_element(int64_t position, double factor) {
    target.spoil_results = [=](const CallCase&, const PreparedCall&, std::vector<Tensor>& results) {
      results[0].reals[position].value *= factor;
    };
  }

  void spoil_outcome(const std::function<void(CallOutcome&)>& spoil) {
    target.spoil_execution = [=](Execution& execution) { spoil(execution.calls.back()); };
  }

  void add_known(const std::string& members, const std::string& op = "exp") {
    const std::string entry = R"({"reason": "rough", "op": ")" + op + "\", " + members + "}";
    known.emplace(JsonNode::parse(entry, "known"), builtin_specs(), KnownFailureReport{});
    target.leniency.known = {&*known};
  }

  std::optional<KnownFailure> known;
};

TEST_F(Judging, TheRightAnswerPassesAndOneWrongElementFails) {
  EXPECT_EQ(judged().verdict, Verdict::pass);
  scale_element(3, 1 + 0x1p-23);
  EXPECT_EQ(judged().verdict, Verdict::pass);
  scale_element(3, 1 + 0x1p-19);
  EXPECT_EQ(judged().verdict, Verdict::fail);
  EXPECT_THAT(kinds(), ElementsAre(Kind::value));
  EXPECT_THAT(judged().message(), HasSubstr("out[3] got"));
  scale_element(3, kInfinity);
  EXPECT_THAT(kinds(), ElementsAre(Kind::special_value));
}

TEST_F(Judging, PoisonThatIsStillThereIsUnwritten) {
  const PreparedCase prepared = prepare(case_of(kExp), 0);
  spoil_outcome(
      [&](CallOutcome& call) { call.results[0]->data = prepared.calls[0].poison[0]->bytes; });
  EXPECT_THAT(kinds(), ElementsAre(Kind::unwritten));
}

TEST_F(Judging, AByteThatEqualsThePoisonMayHaveBeenComputed) {
  const std::string id = "neg/int8/forward/x=4:data=1,2,3,4";
  const uint8_t poison = prepare(case_of(id), 0).calls[0].poison[0]->bytes[0];
  const auto write = [&](size_t other_wrong_bytes) {
    spoil_outcome([=](CallOutcome& call) {
      Bytes& bytes = call.results[0]->data;
      bytes[0] = poison;
      std::fill_n(&bytes[1], other_wrong_bytes, 9);
    });
  };
  write(3);
  EXPECT_THAT(kinds(id), ElementsAre(Kind::value));
  write(0);
  EXPECT_THAT(kinds(id), ElementsAre(Kind::unwritten));
  EXPECT_EQ(judged(id).message(), "out[0] was not written, or got -91");
  add_known(R"("kind": "value", "max_error": {"absolute": 100})", "neg");
  EXPECT_EQ(judged(id).verdict, Verdict::known);
  add_known(R"("kind": "value", "max_error": {"absolute": 50})", "neg");
  EXPECT_EQ(judged(id).verdict, Verdict::fail);
}

TEST_F(Judging, AKnownWrongValueDoesNotExcuseAnUnwrittenFloat) {
  const PreparedCase prepared = prepare(case_of(kExp), 0);
  spoil_outcome(
      [&](CallOutcome& call) { call.results[0]->data = prepared.calls[0].poison[0]->bytes; });
  add_known(R"("kind": ["value", "special_value"], "max_error": "any")");
  EXPECT_EQ(judged().verdict, Verdict::fail);
}

TEST_F(Judging, TheWorstErrorsAreThoseThatMergedReportsWouldKeep) {
  scale_element(0, 1.0001);
  Accuracy together;
  std::map<int, ErrorBin> merged;
  for (int draw = 1; draw <= 300; ++draw) {
    const Accuracy one = judged("atan/float32/forward/x=1:draw" + std::to_string(draw)).accuracy;
    together.add(one);
    for (const ErrorBin& bin : one.by_magnitude()) {
      if (bin.is_worse_than(merged[bin.from])) merged[bin.from] = bin;
    }
    for (const ErrorBin& bin : together.by_magnitude())
      ASSERT_EQ(std::pair(bin.error, bin.bound),
                std::pair(merged[bin.from].error, merged[bin.from].bound));
  }
  EXPECT_GT(merged.size(), 1U);
}

TEST_F(Judging, AWrongTypeIsNamed) {
  spoil_outcome([](CallOutcome& call) { call.results[0]->type.shape = {1, 5}; });
  EXPECT_THAT(kinds(), ElementsAre(Kind::shape));
  spoil_outcome([](CallOutcome& call) { call.results[0]->type = {std::nullopt, "uint32", {5}}; });
  EXPECT_EQ(judged().message(), "out is uint32, want float32");
}

TEST_F(Judging, DamagedMemoryFailsRightValues) {
  spoil_outcome([](CallOutcome& call) { call.damage = {{false, "past the end"}}; });
  EXPECT_THAT(kinds(), ElementsAre(Kind::out_of_bounds));
  spoil_outcome([](CallOutcome& call) { call.damage = {{true, "x changed"}}; });
  EXPECT_THAT(kinds(), ElementsAre(Kind::input_modified));
}

TEST_F(Judging, EachStatusHasItsVerdictOnValidAndInvalidCalls) {
  const std::string invalid = "add/float32/forward/invalid/x=2/y=3";
  const std::vector<std::tuple<CallStatus, Verdict, Verdict>> expected{
      {CallStatus::invalid, Verdict::fail, Verdict::pass},
      {CallStatus::error, Verdict::fail, Verdict::pass},
      {CallStatus::unsupported, Verdict::unsupported, Verdict::unsupported},
      {CallStatus::broken, Verdict::fail, Verdict::fail}};
  EXPECT_THAT(kinds(invalid), ElementsAre(Kind::accepted_invalid));
  for (const auto& [status, if_valid, if_invalid] : expected) {
    spoil_outcome([given = status](CallOutcome& call) { call = {.status = given}; });
    EXPECT_EQ(judged().verdict, if_valid);
    EXPECT_EQ(judged(invalid).verdict, if_invalid);
  }
}

TEST_F(Judging, NoAnswerIsACrashATimeoutOrASkip) {
  target.spoil_execution = [](Execution& execution) {
    execution = {.death = Death{false, "SIGSEGV"}};
  };
  EXPECT_EQ(judged().verdict, Verdict::crash);
  target.spoil_execution = [](Execution& execution) { execution = {.death = Death{true, "60 s"}}; };
  EXPECT_EQ(judged().verdict, Verdict::timeout);
  target.spoil_execution = [](Execution& execution) { execution = {.skipped = "lost"}; };
  EXPECT_EQ(judged().verdict, Verdict::skipped);
}

TEST_F(Judging, ACompilerThatPromisesTypesMustReportThem) {
  target.spoil_execution = [](Execution& execution) {
    execution.promises.compilation_reports_types = true;
  };
  EXPECT_THAT(kinds(), ElementsAre(Kind::shape));
  target.spoil_execution = [](Execution& execution) {
    execution.promises.compilation_reports_types = true;
    execution.calls[0].compiled = {execution.calls[0].results[0]->type};
  };
  EXPECT_EQ(judged().verdict, Verdict::pass);
}

TEST_F(Judging, ARepeatedCallMustGiveTheSameBits) {
  spoil_outcome([](CallOutcome& call) { call.results[0]->data[0] ^= 1; });
  EXPECT_EQ(judged().verdict, Verdict::pass);
  EXPECT_THAT(kinds(std::string(kExp) + "/again"), ElementsAre(Kind::nondeterministic));
}

TEST_F(Judging, ARelaxationCountsOnlyIfDeclaredAndNotStrict) {
  const std::string id = "mul/float32/forward/x=2:data=1e-40,3/y=2:data=1,1";
  scale_element(0, 0);
  EXPECT_EQ(judged(id).verdict, Verdict::fail);
  target.spoil_execution = [](Execution& execution) {
    execution.promises.relaxations =
        Relaxations{}.with(Relaxation::flush_subnormals).with(Relaxation::finite_math);
  };
  EXPECT_EQ(judged(id).verdict, Verdict::relaxed);
  EXPECT_THAT(judged(id).relaxations.names(), ElementsAre("flush_subnormals"));
  target.leniency.strict = true;
  EXPECT_EQ(judged(id).verdict, Verdict::fail);
}

TEST_F(Judging, ABoundThatAcceptsZerosProvesNothing) {
  EXPECT_EQ(judged("sum/float32/forward/x=3:data=1e9,1,-1e9").verdict, Verdict::unconstrained);
}

TEST_F(Judging, AKnownFailureCoversItsKindUpToItsCeiling) {
  add_known(R"("kind": "value", "max_error": {"relative": 0.01})");
  scale_element(0, 1.005);
  EXPECT_EQ(judged().verdict, Verdict::known);
  scale_element(0, 1.02);
  EXPECT_THAT(judged().message(), HasSubstr("beyond the ceiling"));
  EXPECT_EQ(judged().verdict, Verdict::fail);
  scale_element(0, kNaN);
  EXPECT_EQ(judged().verdict, Verdict::fail);
}

TEST_F(Judging, TiedGradientsMayBeSharedInAnyWayThatAddsUp) {
  const std::string id = "max/float32/backward/x=2:data=1,1";
  const auto share = [&](double first, double second) {
    target.spoil_results = [=](const CallCase&, const PreparedCall& call,
                               std::vector<Tensor>& results) {
      const double cotangent = call.cotangents[0].reals[0].value;
      results[0].reals = {first * cotangent, second * cotangent};
    };
    return judged(id).verdict;
  };
  EXPECT_EQ(share(1, 0), Verdict::pass);
  EXPECT_EQ(share(0.25, 0.75), Verdict::pass);
  EXPECT_EQ(share(1, 1), Verdict::fail);
  EXPECT_EQ(share(0, 0), Verdict::fail);
}

TEST_F(Judging, ACheckSeesEveryCallOfItsCase) {
  PreparedCase prepared = prepare(case_of(std::string(kExp) + "/then/x=7/then/x=2"), 0);
  std::vector<int64_t> seen;
  prepared.calls[1].answer.checks.push_back({.run = [&](const CaseResults& results) {
    seen = {results.own[0].count()};
    for (const std::vector<Tensor>* call : results.calls)
      seen.push_back(call == nullptr ? -1 : call->front().count());
    return CheckResult{{{{0, 6}, "is out of line"}}};
  }});
  EXPECT_EQ(run_one(prepared, target)->judgement.message(), "call 2 of 3: out[6] is out of line");
  EXPECT_THAT(seen, ElementsAre(7, 5, 7, 2));
  spoil_outcome([](CallOutcome& call) { call.results.clear(); });
  run_one(prepared, target);
  EXPECT_THAT(seen, ElementsAre(7, 5, 7, -1));
}

TEST_F(Judging, ListsAsManyDiscrepanciesAsAskedFor) {
  target.detail.listed = 2;
  target.spoil_results = [](const CallCase&, const PreparedCall&, std::vector<Tensor>& results) {
    for (Ball& element : results[0].reals) element.value *= 2;
  };
  EXPECT_EQ(judged().discrepancies, 5);
  EXPECT_THAT(judged().listed, ElementsAre(testing::Pair(Kind::value, HasSubstr("out[0]")),
                                           testing::Pair(Kind::value, HasSubstr("out[1]"))));
}

}  // namespace
}  // namespace opconform::test
