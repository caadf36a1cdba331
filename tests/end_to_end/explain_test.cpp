#include <filesystem>

#include "end_to_end/program.hpp"

namespace {

using testing::ContainsRegex;

class Explain : public Program {
 protected:
  int explain(const std::string& device, const std::string& id, const std::string& more = "") {
    return opconform("explain " + id + " --device faulty:" + device + " " + more);
  }
};

TEST_F(Explain, CutsTheOneValueThatMattersOutOfAFailingCase) {
  EXPECT_EQ(explain("fault=floor_subnormal", "floor/float32/forward/x=4632:wide", "--save saved"),
            1);
  EXPECT_THAT(output,
              ContainsRegex("smallest case +floor/float32/forward/x=1:data=-[0-9]e-(39|4[0-9])\n"));
  EXPECT_THAT(output, HasSubstr("matches flushed subnormals (the relaxation flush_subnormals"));
  EXPECT_TRUE(std::filesystem::exists(folder.path("saved/x.npy")));
  EXPECT_TRUE(std::filesystem::exists(folder.path("saved/smallest/actual_out.npy")));
}

struct Story {
  const char* name;
  const char* device;
  const char* id;
  const char* diagnosis;
};

std::ostream& operator<<(std::ostream& out, const Story& story) { return out << story.name; }

class Diagnosis : public Explain, public testing::WithParamInterface<Story> {};

TEST_P(Diagnosis, NamesWhatHoldsAndNothingElse) {
  EXPECT_EQ(explain(GetParam().device, GetParam().id), 1) << output;
  EXPECT_THAT(output, HasSubstr(std::string("diagnosis       ") + GetParam().diagnosis + "\n"));
}

INSTANTIATE_TEST_SUITE_P(
    Hypotheses, Diagnosis,
    testing::Values(
        Story{"dense", "mutation=ignored_layout,form=1,operand=1",
              "add/float32/forward/x=5x7:stepped/y=5x7:permuted", "passes when y is dense"},
        Story{"aligned", "mutation=ignored_layout,form=0", "tanh/float32/forward/x=5x7:offset3",
              "passes when x is aligned"},
        Story{"length", "mutation=size_threshold,form=2,size=300", "tanh/float32/forward/x=3x1000",
              "passes up to length 300 and fails from 301 on, in axis 0 of x"},
        Story{"tail", "mutation=dropped_tail,form=1,size=16", "exp/float32/forward/x=3x70",
              "only the last n mod 16 elements along axis 0 of x are wrong"},
        Story{"terms", "mutation=dropped_tail,form=0,size=8",
              "matmul/float32/forward/x=4x70/y=70x4",
              "fails only when the length of axis 0 of x is no multiple of 8"},
        Story{"history", "mutation=stale_cache,form=0,operand=1",
              "mul/float32/forward/x=9/y=9/then/x=9/y=9:draw1/again",
              "fails only after another call: each passes on its own"},
        Story{"tf32", "mutation=truncated_input,size=1", "matmul/float32/forward/x=8x8/y=8x8",
              "matches TF32 inputs (the relaxation matmul_tf32 would cover it)"},
        Story{"accumulator", "mutation=narrow_accumulator,size=1",
              "sum/float16/forward/x=5000:positive",
              "matches a float16 accumulator (the relaxation narrow_accumulate would cover it)"},
        Story{"truncation", "fault=cast_truncates", "cast/float32/forward/x=100/to=bfloat16",
              "matches truncation in place of rounding (the relaxation stochastic_rounding would "
              "cover it)"},
        // Each of these would fit inside a relaxation's bound, on the shrunk case alone.
        Story{"small_scale", "mutation=gradient_scale,size=4096",
              "matmul/float32/backward/x=8x8/y=8x8", "fails on its own in a fresh worker"},
        Story{"long_half_sum", "mutation=size_threshold,form=0,size=3000",
              "sum/float16/forward/x=5000:rare=0",
              "passes up to length 3,000 and fails from 3,001 on, in axis 0 of x"}),
    [](const auto& info) { return info.param.name; });

TEST_F(Explain, AFindingHasItsShrunkCaseAndAReplayThatFails) {
  EXPECT_EQ(
      opconform("run --device faulty:fault=mean_missing_sync --dtype float32 --direction forward"),
      1);
  const Json finding = report()["findings"].at(0);
  EXPECT_THAT(finding.value("case", ""), ContainsRegex("/x=(1024|2x512|32x32)$"));
  EXPECT_THAT(finding.value("diagnosis", ""), ContainsRegex("fails from (1,024|512|32) on"));
  EXPECT_EQ(shell("cd / && " + finding.value("replay", "")), 1) << output;
}

TEST_F(Explain, StaysInsideTheShapesOfAUsersSpec) {
  folder.write("specs/add.json", R"({"name": "add", "inputs": [
    {"name": "x", "shape": [4, "n"], "dtypes": ["float32"]}, {"name": "y", "shape": ["n"]}]})");
  EXPECT_EQ(
      explain("mutation=truncated_input,size=1", "add/float32/forward/x=4x9/y=9", "--specs specs"),
      1)
      << output;
  EXPECT_THAT(output, ContainsRegex("smallest case +add/float32/forward/x=4x1:data=[^/]*/y=1:"));
}

}  // namespace
