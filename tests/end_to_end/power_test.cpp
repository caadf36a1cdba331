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

TEST_F(Power, OurNamedFaultsAreCaughtShrunkAndDiagnosed) {
  const Json named = measure("--faults 0 --sound-seeds 0 --triggers 0")["named"];
  const Json list = Json::parse(std::ifstream(SOURCE_DIR "/devices/faulty/faults.json"), nullptr,
                                /*allow_exceptions=*/true, /*ignore_comments=*/true);
  EXPECT_EQ(named.size(), list["faults"].size());
  EXPECT_GE(count(named, "standard"), 40);
  EXPECT_LT(count(named, "baseline"), count(named, "standard"));
  int64_t small = 0;
  for (const Json& fault : named) {
    // The faults from public reports measure the suite, which may miss them.
    const bool is_caught = fault["caught"];
    EXPECT_TRUE(is_caught || fault["deferred"] == true || fault["source"] != "") << fault["device"];
    small += is_caught && fault["shrunk_size"] <= 2 * fault.value("witness_size", 0) ? 1 : 0;
  }
  EXPECT_GE(small, 39);
  EXPECT_GE(count(named, "got_expected"), 12);
}

TEST_F(Power, ASliceOfTheGenericFaultsIsMeasured) {
  // Faults are drawn from the selected cells. With those named, a new op or dtype redraws none.
  const std::string cells =
      " --op gelu,prelu,add,pow,conv2d,one_hot,gather,scatter_nd_add,matmul,greater,cross_entropy,"
      "layer_norm,softmax,topk,max_pool2d,interpolate,sum,argmax,var,cumsum,where,cast,concat,"
      "transpose,attention,rope,exp,tanh --dtype bool,int8,int32,float16,bfloat16,float32,float64";
  const Json generic =
      measure("--no-named --faults 100 --sound-seeds 0 --triggers 0" + cells)["generic"];
  Json mutations;
  Json triggered;
  for (const Json& fault : generic)
    (fault["kind"] == "triggered" ? triggered : mutations).push_back(fault);
  EXPECT_EQ(mutations.size(), 60U);
  // The one that survives is a wrapped index beyond 100,823 rows of scatter_nd_add's indices.
  EXPECT_GE(count(mutations, "standard"), 59);
  EXPECT_GT(count(mutations, "smoke"), count(mutations, "baseline"));
  // None is dropped, and the plugin finds each trigger in the witness that was made for it.
  EXPECT_EQ(triggered.size(), 40U);
  EXPECT_EQ(count(triggered, "witness_works"), 40);
  EXPECT_GT(count(triggered, "standard"), count(triggered, "baseline"));
}

TEST_F(Power, CountsTheTriggersThatATierMeetsWithoutRunningIt) {
  const auto triggers = [&](const std::string& tier) {
    return measure(
        "--faults 0 --no-named --sound-seeds 0 --triggers 100 --op matmul,addmm,exp "
        "--dtype float16,int8 --direction forward --tier " +
        tier)["triggers"];
  };
  const Json smoke = triggers("smoke");
  ASSERT_EQ(smoke["families"].size(), 1U);
  EXPECT_EQ(smoke["families"][0]["drawn"], 200);
  EXPECT_THAT(smoke["cells"][0]["unmet"][0].value("trigger", ""), HasSubstr("+"));
  EXPECT_GT(triggers("standard")["families"][0]["met"], smoke["families"][0]["met"]);
  EXPECT_EQ(opconform("power --faults 0 --no-named --sound-seeds 0 --triggers 0"), 3) << output;
}

TEST_F(Power, ATriggeredFaultNeedsEveryTrait) {
  const auto expect = [&](const std::string& trigger, const std::string& hit, const Words& misses) {
    std::string cases = " --case " + hit;
    for (const std::string& miss : misses) cases += " --case " + miss;
    EXPECT_EQ(opconform("run --mode eager --device faulty:trigger=" + trigger + cases), 1)
        << output;
    EXPECT_EQ(this->cases().size(), misses.size() + 1);
    for (const Json& record : this->cases())
      EXPECT_EQ(record["verdict"], record["id"] == hit ? "fail" : "pass") << record["id"];
  };
  const std::string matmul = "matmul/float32/forward/";
  expect("in0.-2:2..15+in0.-1:near16n+in1:permuted,effect=lost_tile,tile=16",
         matmul + "x=2x17/y=17x3:permuted",
         {matmul + "x=17/y=17x3:permuted", matmul + "x=2x18/y=18x3:permuted",
          matmul + "x=2x17/y=17x3", matmul + "x=2x17/y=17x1:permuted"});
  const std::string norm = "layer_norm/float32/backward/x=2x8/weight=8";
  expect("axis:-1+in2:absent+grad:strided+in0.1:8n,effect=last_row", norm + "/axis=1/grad=stepped",
         {norm + "/bias=8/grad=stepped", norm,
          "layer_norm/float32/backward/x=2x8/axis=0/grad=stepped"});
  const std::string conv = "conv2d/float32/forward/x=2x2x3x3";
  expect("in0:channels_last+stride:2x2+in1.0:not8n,ppm=5000",
         conv + ":channels_last/weight=3x2x1x1/stride=2,2",
         {conv + ":permuted/weight=3x2x1x1/stride=2,2", conv + ":channels_last/weight=3x2x1x1",
          conv + ":channels_last/weight=8x2x1x1/stride=2,2"});
}

TEST_F(Power, RefusesATriggerThatItCannotRead) {
  for (const std::string trait : {"", "in0", "in0.-1:big", "in0.x:1", "in0.0:0n", "in0:sideways"}) {
    EXPECT_NE(opconform("run --op atan --device faulty:trigger=in0:dense+" + trait), 0);
    EXPECT_THAT(output, HasSubstr('"' + trait + "\" is not a trait"));
  }
}

TEST_F(Power, NoSoundVariantRaisesAnAlarm) {
  const Json report = measure("--no-named --faults 0 --triggers 0 --tier smoke");
  EXPECT_GT(report["sound"]["cases"], 40'000);
  EXPECT_EQ(report["false_alarms"], Json::array());
}

TEST_F(Power, ListsTheSurvivorsOfAWeakerSuite) {
  folder.write("specs/exp.json",
               R"({"name": "exp", "family": "unary", "ulp": 3, "generators": ["shapes"]})");
  EXPECT_EQ(opconform("power --specs specs --op exp --faults 20 --sound-seeds 0"), 0) << output;
  EXPECT_THAT(output, HasSubstr("survived   faulty:mutation=ignored_layout,op=exp"));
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
