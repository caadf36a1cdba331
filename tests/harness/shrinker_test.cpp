#include <gmock/gmock.h>

#include "harness/case/case_id.hpp"
#include "harness/modes/explain/shrinking.hpp"
#include "support/scripted_target.hpp"

namespace opconform::test {
namespace {

struct ShrinkingAFailure : testing::Test {
  ScriptedTarget target;

  /// The first element is wrong in each call for which `trigger` holds.
  void fail_if(const std::function<bool(const CallCase&, const Call&)>& trigger) {
    target.spoil_results = [=](const CallCase& description, const PreparedCall& call,
                               std::vector<Tensor>& results) {
      if (trigger(description, call.call) && !results[0].reals.empty())
        results[0].reals[0].value = 2 * results[0].reals[0].value + 1000;
    };
  }

  [[nodiscard]] Case smallest(const std::string& id, Deadline deadline = Deadline::max()) const {
    const Case failing = case_of(id);
    Prober prober(builtin_specs(), 0, target, failing, Kind::value, 1, deadline);
    return shrink(failing, prober).smallest;
  }
};

TEST_F(ShrinkingAFailure, FindsTheLengthAtWhichItStartsAndDropsWhatDoesNotMatter) {
  fail_if([](const CallCase&, const Call& call) {
    return call.input(0).rank() > 0 && call.input(0).shape.back() >= 67;
  });
  EXPECT_EQ(case_id(smallest("atan/float32/forward/x=3x200:wide:stepped")),
            "atan/float32/forward/x=67");
}

TEST_F(ShrinkingAFailure, KeepsTheLayoutThatCausesIt) {
  fail_if([](const CallCase& call, const Call&) {
    return call.inputs[1]->layout.kind == Layout::reversed;
  });
  const CallCase call = smallest("add/float32/forward/x=40:stepped/y=40:reversed").calls.at(0);
  EXPECT_EQ(call.inputs[0]->layout, Layout{});
  EXPECT_EQ(call.inputs[1]->layout.kind, Layout::reversed);
  EXPECT_LE(element_count(call.inputs[1]->shape), 2);
}

TEST_F(ShrinkingAFailure, ShortensExtentsThatMustStayEqual) {
  fail_if([](const CallCase&, const Call& call) { return call.input(0).shape.back() >= 5; });
  const CallCase call = smallest("matmul/float32/forward/x=7x19/y=19x3").calls.at(0);
  EXPECT_EQ(element_count(call.inputs[0]->shape), 5);
  EXPECT_EQ(element_count(call.inputs[1]->shape), 5);
}

TEST_F(ShrinkingAFailure, CutsOutTheOneValueThatMatters) {
  target.spoil_results = [](const CallCase&, const PreparedCall& call,
                            std::vector<Tensor>& results) {
    for (int64_t i = 0; i < results[0].count(); ++i) {
      if (call.call.input(0).number(i) == 7) results[0].reals[i] = -1;
    }
  };
  const Operand x =
      *smallest("atan/float32/forward/x=9:data=1,2,3,4,5,6,7,8,9").calls.at(0).inputs[0];
  EXPECT_THAT(x.values.arguments, testing::ElementsAre(7));
}

TEST_F(ShrinkingAFailure, StaysWithinWhatTheTargetTakes) {
  fail_if([](const CallCase&, const Call&) { return true; });
  target.filter = [](const Case& test) { return test.elements() >= 50; };
  EXPECT_EQ(smallest("atan/float32/forward/x=300").elements(), 50);
}

TEST_F(ShrinkingAFailure, DoesNotSlipIntoAFailureOfAnotherKind) {
  fail_if([](const CallCase&, const Call& call) { return call.input(0).count() >= 50; });
  target.spoil_execution = [](Execution& execution) {
    if (execution.calls[0].results[0]->data.size() < 50 * sizeof(float))
      execution = {.death = Death{}};
  };
  EXPECT_EQ(smallest("atan/float32/forward/x=300").elements(), 50);
}

TEST_F(ShrinkingAFailure, GivesTheCaseBackWhenTimeHasRunOut) {
  fail_if([](const CallCase&, const Call&) { return true; });
  EXPECT_EQ(smallest("atan/float32/forward/x=300", Deadline::min()).elements(), 300);
  EXPECT_THAT(target.executed, testing::IsEmpty());
}

}  // namespace
}  // namespace opconform::test
