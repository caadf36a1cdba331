// The cpu plugin calls oneDNN as its developer guide asks, whatever the layouts of the call.
#include "end_to_end/program.hpp"

namespace {

class OneDnnGuide : public Program {
 protected:
  void SetUp() override {
    if (!is_built("cpu")) GTEST_SKIP() << "built without oneDNN";
  }

  /// The implementations of these cases, which must pass with no known failure.
  Words implementations(const Words& ids) {
    std::string command = "run --device cpu --mode eager --no-known";
    for (const std::string& id : ids) command += " --case " + id;
    EXPECT_EQ(opconform(command), 0) << output;
    Words names;
    for (const Json& record : cases()) names.push_back(record.value("implementation", ""));
    EXPECT_EQ(names.size(), ids.size());
    return names;
  }

  void expect_optimised(const std::string& primitive, const Words& ids) {
    EXPECT_THAT(implementations(ids), testing::Each(testing::AllOf(HasSubstr("onednn:" + primitive),
                                                                   Not(HasSubstr(":ref")))));
  }
};

TEST_F(OneDnnGuide, MatmulGetsContiguousAxes) {
  expect_optimised(
      "matmul",
      {"matmul/float32/forward/x=3x4/y=4x5/out=permuted",
       "matmul/float32/forward/x=3x4/y=4x5/out=stepped",
       "matmul/float32/forward/x=3x4:stepped/y=4x5", "matmul/float32/forward/x=3x4/y=4x5:stepped",
       "matmul/float32/backward/x=3x4/y=4x5/transpose_y=false/out=permuted",
       "matmul/int8/forward/x=2x1:data=-11,0/y=1x1:data=45/out=int32:padded3"});
}

TEST_F(OneDnnGuide, ResamplingGetsOneFormat) {
  expect_optimised("resampling",
                   {"interpolate/float32/forward/x=1x3x2x2/size=4,4/out=channels_last",
                    "interpolate/float32/forward/x=1x3x2x2:channels_last/size=4,4",
                    "interpolate/float32/forward/x=1x3x2x2:stepped/size=4,4",
                    "interpolate/float32/forward/x=1x8x1x1/size=1,2/out=channels_last",
                    "interpolate/float32/backward/x=1x3x2x2/size=4,4/out=channels_last"});
}

TEST_F(OneDnnGuide, PoolingGetsOneFormat) {
  expect_optimised("pooling", {"avg_pool2d/float32/forward/x=1x3x4x4/kernel=2,2/out=channels_last",
                               "avg_pool2d/float32/backward/x=1x3x4x4/kernel=2,2/out=stepped",
                               "max_pool2d/float32/backward/x=1x3x4x4/kernel=2,2/out=padded3"});
}

TEST_F(OneDnnGuide, RanksAtAndBeyondItsLimitsAreServed) {
  expect_optimised("prelu", {"prelu/float32/forward/x=2x3x2x2x2x2/weight=3",
                             "prelu/float32/backward/x=2x3x2x2x2x2/weight=3"});
  EXPECT_THAT(implementations({"batch_norm/float32/forward/x=4x3/mean=3/variance=3",
                               "batch_norm/float32/forward/x=2x3x2x2x2x2/mean=3/variance=3"}),
              testing::Each(HasSubstr("onednn:batch_normalization")));
}

}  // namespace
