#include <fstream>

#include "end_to_end/program.hpp"

namespace {

class Power : public Program {
 protected:
  Json measure(const std::string& arguments, int status = 0) {
    EXPECT_EQ(opconform("power --json " + arguments), status) << output;
    return Json::parse(output);
  }

  static int64_t count(const Json& faults, const char* flag) {
    return std::ranges::count_if(faults,
                                 [&](const Json& fault) { return fault.value(flag, false); });
  }
};

TEST_F(Power, EveryNamedFaultIsCaughtShrunkAndDiagnosed) {
  const Json named = measure("--faults 0 --sound-seeds 0")["named"];
  const Json list = Json::parse(std::ifstream(SOURCE_DIR "/devices/faulty/faults.json"), nullptr,
                                /*allow_exceptions=*/true, /*ignore_comments=*/true);
  EXPECT_EQ(named.size(), list["faults"].size());
  EXPECT_GE(named.size(), 42U);
  // The sizes of two are left to the deep tier.
  EXPECT_LE(count(named, "deferred"), 2);
  EXPECT_EQ(count(named, "standard") + count(named, "deferred"), std::ssize(named));
  EXPECT_LT(count(named, "baseline"), count(named, "standard"));
}

TEST_F(Power, ASliceOfTheGenericFaultsIsCaught) {
  // Faults are drawn from the selected cells. With those named, a new op or dtype redraws none.
  const std::string cells =
      " --op gelu,prelu,add,pow,conv2d,one_hot,gather,scatter_nd_add,matmul,greater,cross_entropy,"
      "layer_norm,softmax,topk,max_pool2d,interpolate,sum,argmax,var,cumsum,where,cast,concat,"
      "transpose,attention,rope,exp,tanh --dtype bool,int8,int32,float16,bfloat16,float32,float64";
  const Json generic = measure("--no-named --faults 100 --sound-seeds 0" + cells)["generic"];
  EXPECT_EQ(generic.size(), 100U);
  // The one that survives is a wrapped index beyond 100,823 rows of scatter_nd_add's indices.
  EXPECT_GE(count(generic, "standard"), 99);
  EXPECT_GT(count(generic, "smoke"), count(generic, "baseline"));
}

TEST_F(Power, NoSoundVariantRaisesAnAlarm) {
  const Json report = measure("--no-named --faults 0 --tier smoke");
  EXPECT_GT(report["sound"]["cases"], 40'000);
  EXPECT_EQ(report["false_alarms"], Json::array());
}

TEST_F(Power, FailsWhenTheSuiteGetsWeaker) {
  folder.write("specs/exp.json",
               R"({"name": "exp", "family": "unary", "ulp": 3, "generators": ["shapes"]})");
  const Json report = measure("--specs specs --op exp --faults 20 --sound-seeds 0", 1);
  EXPECT_THAT(report["shortfalls"],
              ElementsAre("fewer than 99% of the generic faults were caught"));
  EXPECT_LT(count(report["generic"], "smoke"), 20);
}

TEST_F(Power, FailsWhenASoundVariantDoes) {
  folder.write("specs/log.json",
               R"({"name": "log", "family": "unary", "reference": "log2", "ulp": {"log": 3}})");
  const Json report = measure("--specs specs --op log --faults 0 --tier smoke", 1);
  EXPECT_THAT(report["shortfalls"], ElementsAre("a sound variant failed"));
}

TEST_F(Program, AStackedCallIsJudgedInEveryCopy) {
  const std::string stacked = "run --case abs/int8/forward/x=1x4099/stacked=9000 --device ";
  EXPECT_EQ(opconform(stacked + "faulty --device xpu_sim"), 0) << output;
  EXPECT_EQ(opconform(stacked + "faulty:mutation=size_threshold,form=1,axis=0,size=8999"), 1);
  EXPECT_THAT(output,
              HasSubstr("passes on one copy of its data, and fails on 36,891,000 elements"));
  // Only the last few of all its elements.
  EXPECT_EQ(opconform(stacked + "faulty:mutation=dropped_tail,form=2,size=64"), 1) << output;
  EXPECT_THAT(outcomes(), ElementsAre("fail value"));
  EXPECT_EQ(opconform(stacked + "faulty:mutation=overrun,size=64"), 1) << output;
  EXPECT_THAT(outcomes(), ElementsAre("fail out_of_bounds"));
  EXPECT_EQ(opconform("run --case cumsum/int8/forward/x=1x9/axis=0/stacked=9"), 2) << output;
}

}  // namespace
