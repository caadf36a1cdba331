// Model-like calls, their traits, and the triggers that `power` draws from them.

#include "harness/modes/power/triggers.hpp"

#include <gmock/gmock.h>

#include "harness/case/case_id.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/generate/validity.hpp"
#include "harness/modes/power/traits.hpp"
#include "harness/modes/power/trigger_coverage.hpp"
#include "harness/pipeline/plan.hpp"
#include "support/builtin_specs.hpp"

namespace opconform::test::triggers {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;

Case case_named(const std::string& id) { return parse_case_id(builtin_specs(), id); }

std::vector<std::string> traits_in(const std::string& id) {
  const Case test = case_named(id);
  return all_traits(test.subject, test.calls[0]);
}

Subject forward_half(const std::string& op) { return {&builtin_specs().at(op), DType::float16}; }

TEST(Traits, AnExtentHasASizeClassAndRemainders) {
  const auto traits = traits_in("softmax/float32/forward/x=15x16x63x512");
  EXPECT_THAT(traits, IsSupersetOf({"in0.-4:2..15", "in0.-3:16..63", "in0.-2:16..63",
                                    "in0.-1:512..", "in0.-3:16n", "in0.-3:not32n", "in0.-2:near64n",
                                    "in0.-4:near16n", "in0.-1:128n"}));
  EXPECT_THAT(traits, Not(Contains("in0.-2:near128n")));
  EXPECT_THAT(traits_in("softmax/float32/forward/x=64"),
              IsSupersetOf({"in0.-1:64..511", "in0.-2:1", "in0.-4:1"}));
  EXPECT_THAT(traits_in("group_norm/float32/forward/x=1x64x2/groups=32"),
              IsSupersetOf({"in0.0:1", "in0.1:64..511", "in0.3:1", "groups:16..63"}));
}

TEST(Traits, AreThoseThatTheDeviceSees) {
  EXPECT_THAT(traits_in("matmul/float32/backward/x=1x3:permuted/y=3x4:permuted/grad=expanded1"),
              IsSupersetOf({"in0:dense", "in1:permuted", "grad:expanded"}));
  EXPECT_THAT(traits_in("add/float32/forward/x=2x3x4:channels_last/y=3x4:reversed"),
              IsSupersetOf({"in0:channels_last", "in1:strided"}));
  EXPECT_THAT(traits_in("abs/int8/forward/x=1x4/stacked=600"), Contains("in0.-2:512.."));
  EXPECT_THAT(traits_in("softmax/float32/forward/x=0x8"), IsEmpty());
}

TEST(Traits, NameAttributesAndOptionalInputs) {
  const auto traits = traits_in("layer_norm/float16/forward/x=2x3/weight=3:float32/axis=1");
  EXPECT_THAT(traits, IsSupersetOf({"in1:present", "in1:float32", "in2:absent", "axis:-1"}));
  EXPECT_THAT(traits, Not(Contains(StartsWith("epsilon"))));
  EXPECT_THAT(traits_in("addmm/float32/forward/c=1/x=1x1/y=1x1/alpha=2/beta=0"),
              IsSupersetOf({"alpha:other", "beta:0"}));
  EXPECT_THAT(traits_in("sum/float32/forward/x=2x3x4/axes=2,0"), Contains("axes:-3x-1"));
}

TEST(ModelCalls, MeetTheirTriggersAndCutDownToValidCasesThatStillDo) {
  std::set<std::string> ops;
  const Plan plan(builtin_specs(), {.dtypes = {DType::float16}});
  for (const Subject& subject : plan.subjects()) {
    if (model_family(subject).empty()) continue;
    ops.insert(subject.spec->name);
    for (uint64_t draw = 0; draw < 8; ++draw) {
      const RandomKey key =
          RandomKey(draw).with(subject.spec->name).with(name_of(subject.direction));
      const ModelCall model = draw_model_call(subject, key);
      const Trigger trigger = draw_trigger(model, 3, key.with("trigger"));
      SCOPED_TRACE(case_id({.subject = subject, .calls = {model.call()}}) + " " + trigger.text());
      EXPECT_EQ(trigger.traits.size(), 3U);
      EXPECT_TRUE(trigger.holds(subject, model.call()));
      if (draw > 1) continue;
      const Case witness =
          case_named(case_id({.subject = subject, .calls = {cut_down(model, trigger, 1)}}));
      EXPECT_TRUE(is_valid_call(subject, witness.calls[0]));
      EXPECT_TRUE(trigger.is_met_by(witness));
    }
  }
  EXPECT_THAT(ops,
              IsSupersetOf({"matmul", "addmm", "attention", "conv1d", "conv2d", "softmax",
                            "log_softmax", "layer_norm", "rms_norm", "group_norm", "batch_norm"}));
}

TEST(ModelCalls, IncludeDecodingAndPrefillWithGroupedHeads) {
  const Subject attention = forward_half("attention");
  bool decodes = false;
  bool prefills = false;
  for (uint64_t draw = 0; draw < 200; ++draw) {
    const CallCase call = draw_model_call(attention, RandomKey(draw)).call();
    const Shape& q = call.inputs[0]->shape;
    const Shape& k = call.inputs[1]->shape;
    if (q[1] == k[1] || k[2] < 512) continue;
    decodes |= q[2] == 1 && !call.attributes.flag("causal");
    prefills |= q[2] == k[2] && call.attributes.flag("causal");
  }
  EXPECT_TRUE(decodes);
  EXPECT_TRUE(prefills);
}

TEST(Triggers, KeepOnlyTheSizesThatTheyNeed) {
  const ModelCall model{.subject = forward_half("matmul"),
                        .arguments = {{"x", "rows,in"}, {"y", "in,out"}},
                        .workload = {.sizes = {{"rows", 1500}, {"in", 4096}, {"out", 14336}}}};
  const Trigger trigger{{"in0.-2:512..", "in0.-2:not8n", "in1.-2:32n"}};
  const auto cut = [&](int64_t least) {
    return case_id({.subject = model.subject, .calls = {cut_down(model, trigger, least)}});
  };
  EXPECT_EQ(cut(1), "matmul/float16/forward/x=513x32/y=32x1");
  EXPECT_EQ(cut(3), "matmul/float16/forward/x=513x32/y=32x3");
}

TEST(Triggers, NeedAllTheirTraitsInOneCall) {
  const Trigger trigger{{"in0.-1:64..511", "in0.-2:64..511"}};
  EXPECT_FALSE(trigger.is_met_by(case_named("softmax/float16/forward/x=64x2/then/x=2x64")));
  EXPECT_TRUE(trigger.is_met_by(case_named("softmax/float16/forward/x=2/then/x=64x64")));
}

TEST(TriggerCoverage, GrowsFromNoneWithoutCasesToNearlyAllOnModelsOwnCalls) {
  const Subject subject = forward_half("rms_norm");
  const auto measured = [&](const std::vector<Case>& cases) {
    return measure_triggers(subject, cases, 100, RandomKey(1));
  };
  EXPECT_EQ(measured({}).met, 0);

  const Case small = case_named("rms_norm/float16/forward/x=2x3/weight=3");
  const TriggerCoverage few = measured({small});
  EXPECT_GT(few.met, 0);
  EXPECT_LT(few.met, 20);
  EXPECT_THAT(few.unmet, Not(IsEmpty()));
  EXPECT_THAT(few.unmet[0].call, StartsWith("rms_norm/float16/forward/x="));

  std::vector<Case> real;
  for (uint64_t draw = 0; draw < 500; ++draw)
    real.push_back(
        {.subject = subject, .calls = {draw_model_call(subject, RandomKey(draw)).call()}});
  EXPECT_GE(measured(real).met, 90);
}

}  // namespace
}  // namespace opconform::test::triggers
