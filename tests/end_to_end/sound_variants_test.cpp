// The variants that model production kernels, on calls that span several of their tiles.
#include "end_to_end/program.hpp"

namespace {

class SoundVariants : public Program {
 protected:
  Words outcomes_on(const std::string& variant, const Words& ids) {
    std::string arguments = "run --jobs 1 --device faulty:variant=" + variant;
    for (const std::string& id : ids) arguments += " --case " + id;
    EXPECT_EQ(opconform(arguments), 0) << output;
    return outcomes();
  }

  // For each subject: causal with grouped heads, a mask that hides some rows wholly, and a mask
  // that is broadcast.
  static Words tiled_attention(const Words& subjects) {
    Words ids;
    for (const std::string& subject : subjects) {
      for (const char* call : {"/q=1x4x70x8/k=1x2x150x8/v=1x2x150x5/causal=true",
                               "/q=1x2x40x4/k=1x1x70x4/v=1x1x70x3/mask=40x1:bool",
                               "/q=2x2x3x8/k=2x2x300x8/v=2x2x300x17/mask=2x1x1x300/scale=-0.125"})
        ids.push_back("attention/" + subject + call);
    }
    return ids;
  }
};

TEST_F(SoundVariants, ProductsOverManyTilesNeedNoRelaxation) {
  const Words ids{"matmul/float16/forward/x=2x5x300:permuted/y=300x19",
                  "addmm/float16/backward/c=3/x=140x6/y=6x3",
                  "conv2d/float16/forward/x=1x20x5x5/weight=3x20x3x3",
                  "attention/float16/forward/q=1x2x5x40/k=1x1x140x40/v=1x1x140x3"};
  for (const char* variant :
       {"tiled_split_k", "matrix_unit_volta", "matrix_unit_ampere", "matrix_unit_hopper"})
    EXPECT_EQ(outcomes_on(variant, ids), Words(4, "pass")) << variant;
}

TEST_F(SoundVariants, FlashKernelsNeedNoRelaxationInWideFloats) {
  const Words both = tiled_attention({"float32/forward", "float32/backward", "float64/backward"});
  EXPECT_EQ(outcomes_on("flash_attention", both), Words(9, "pass"));
  EXPECT_EQ(outcomes_on("flash_decoding", tiled_attention({"float32/forward", "float64/forward"})),
            Words(6, "pass"));
}

TEST_F(SoundVariants, FlashKernelsRoundTheirWeightsInHalves) {
  EXPECT_EQ(
      outcomes_on("flash_attention", tiled_attention({"float16/forward", "bfloat16/backward"})),
      Words(6, "relaxed"));
  EXPECT_EQ(outcomes_on("flash_decoding", tiled_attention({"bfloat16/forward"})),
            Words(3, "relaxed"));
}

TEST_F(SoundVariants, WinogradAltersOnlyThreeByThreeWindowsAtStrideOne) {
  const std::string call = "conv2d/float32/forward/x=2x2x9x14/weight=4x1x3x3/bias=4";
  EXPECT_THAT(outcomes_on("winograd", {call + "/padding=1,3/groups=2"}), ElementsAre("relaxed"));
  EXPECT_THAT(
      outcomes_on("winograd", {call + "/stride=1,2/groups=2", call + "/dilation=2,1/groups=2",
                               "conv2d/float32/forward/x=1x1x9x9/weight=2x1x3x2"}),
      ElementsAre("pass", "pass", "pass"));
}

}  // namespace
