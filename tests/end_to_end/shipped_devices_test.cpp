#include "end_to_end/program.hpp"

namespace {

using ShippedDevices = Program;

#define NEEDS_CPU() \
  if (!is_built("cpu")) GTEST_SKIP() << "built without oneDNN"

TEST_F(ShippedDevices, TheDefaultRunConformsAndTheNamedCasesPass) {
  NEEDS_CPU();
  ASSERT_EQ(opconform("run --tier smoke"), 0) << output;
  const Json result = report();
  std::map<std::string, std::set<std::string>> ops;
  for (const Json& cell : result["cells"]) {
    ops[cell["device"]].insert(cell.value("op", ""));
    EXPECT_TRUE(cell["direction"] == "forward" || cell["op"] == "graph" ||
                cell["numeric_gradient_cases"] > 0)
        << cell;
  }
  EXPECT_EQ(ops["cpu"].size(), result["ops"].size());
  EXPECT_FALSE(ops["xpu_sim"].contains("i0") || ops["ipu_sim"].contains("nonzero"));
  for (const Json& device : result["devices"])
    EXPECT_TRUE(device["available"] == true ||
                (device["name"] == "cuda" && !device.value("reason", "").empty()))
        << device;

  std::set<std::string> passed;
  for (const Json& record : cases()) {
    const std::string id = record["id"];
    if (id.find("/case=") == std::string::npos ||
        !std::set<std::string>{"i0", "atan", "logical_and", "logical_or", "size", "squeeze"}
             .contains(record["op"]))
      continue;
    EXPECT_TRUE(record["verdict"] == "pass" ||
                id.find("backward/case=infinities") != std::string::npos)
        << record;
    passed.insert(record.value("device", "") + " " + record.value("mode", "") + " " + id +
                  (record.contains("numeric_gradient") ? " numeric" : ""));
  }
  for (const char* expected :
       {"cpu graph i0/float64/backward/case=first_integers/x=5:data=0,1,2,3,4 numeric",
        "cpu eager i0/float32/forward/case=above_eight/x=10x20:range=8,16",
        "xpu_sim eager atan/float16/backward/case=matrix/x=15x6:range=0,1 numeric",
        "xpu_sim eager atan/float16/forward/case=empty/x=0x16x32",
        "ipu_sim graph logical_or/bool/forward/case=feature_map/x=1x3x5x5/y=1x3x5x5",
        "xpu_sim eager size/float64/forward/case=rank_4/x=6x56x8x55",
        "ipu_sim graph squeeze/float32/backward/case=scalar/x=scalar/axes=0 numeric"}) {
    EXPECT_TRUE(passed.contains(expected)) << expected;
  }
}

TEST_F(ShippedDevices, OneDnnServesTheOpsThatItHasPrimitivesFor) {
  NEEDS_CPU();
  // The primitive, for ops that have one in both directions and for those with a forward one only.
  const std::map<std::string, std::string> both{
      {"hardswish", "eltwise"},      {"prelu", "prelu"},
      {"log_softmax", "softmax"},    {"batch_norm", "batch_normalization"},
      {"addmm", "matmul"},           {"conv_transpose2d", "deconvolution"},
      {"conv1d", "convolution"},     {"avg_pool3d", "pooling"},
      {"interpolate", "resampling"}, {"flatten", "reorder"}};
  std::map<std::string, std::string> forward{
      {"greater", "binary"}, {"prod", "reduction"}, {"stack", "concat"}, {"quantize", "reorder"}};
  forward.insert(both.begin(), both.end());
  std::string selection = "run --device cpu --tier smoke --dtype float32 --dtype int8";
  for (const auto& [op, primitive] : forward) selection += " --op " + op;
  ASSERT_EQ(opconform(selection), 0) << output;

  std::map<std::string, Words> served;
  for (const Json& record : cases()) {
    if (record["verdict"] != "pass") continue;
    served[record.value("op", "") + " " + record.value("direction", "") + " " +
           record.value("mode", "")]
        .push_back(record.value("implementation", ""));
  }
  const auto expect_served = [&](const std::string& cell, const std::string& primitive) {
    for (const char* mode : {" eager", " graph"}) {
      EXPECT_THAT(served[cell + mode], testing::Contains(HasSubstr("onednn:" + primitive))) << cell;
    }
  };
  for (const auto& [op, primitive] : forward) expect_served(op + " forward", primitive);
  for (const auto& [op, primitive] : both) expect_served(op + " backward", primitive);
}

TEST_F(ShippedDevices, OneDnnSumsBytesIntoInt32) {
  NEEDS_CPU();
  // Small, even weights stay clear of its departures.
  ASSERT_EQ(opconform("run --device cpu --mode eager --no-known"
                      " --case matmul/int8/forward/x=3x40/y=40x5/out=int32"
                      " --case conv1d/int8/forward/x=2x1x9/weight=1x1x3:data=2,-40,6/out=int32"),
            0)
      << output;
  EXPECT_THAT(outcomes(), ElementsAre("pass", "pass"));
  for (const Json& record : cases()) {
    EXPECT_THAT(record.value("implementation", ""), HasSubstr("onednn:")) << record;
  }
}

TEST_F(ShippedDevices, OneDnnsDeparturesAreFoundAndKnown) {
  NEEDS_CPU();
  const std::string selection =
      "run --device cpu --strict --mode eager --dtype float32 --direction forward --op exp "
      "--op relu --op log --op sigmoid --op elu --op softplus --op mish --op greater";
  ASSERT_EQ(opconform(selection + " --no-known"), 1) << output;
  const Json findings = report()["findings"];
  std::set<std::string> found;
  for (const Json& finding : findings)
    found.insert(finding.value("op", "") + " " + finding.value("kind", ""));
  EXPECT_THAT(found, testing::IsSupersetOf({"exp special_value", "exp value", "relu special_value",
                                            "log value", "sigmoid value", "elu value",
                                            "softplus value", "mish value", "greater value"}));
  EXPECT_EQ(opconform(selection), 0) << output;
}

TEST_F(ShippedDevices, OneDnnChoosesTheInstructionSetUnlessOneIsPinned) {
  NEEDS_CPU();
  const auto in_use = [&](const std::string& limit, const std::string& device) {
    EXPECT_EQ(shell("ONEDNN_MAX_CPU_ISA=" + limit + " " + kProgram + " run --device " + device +
                    " --case neg/float32/forward/x=3"),
              0)
        << output;
    return report()["devices"][0].value("instruction_set", "");
  };
  EXPECT_EQ(in_use("ALL", "cpu"), in_use("ALL", "cpu:isa=all"));
  EXPECT_EQ(in_use("SSE41", "cpu"), "sse41");
  EXPECT_EQ(in_use("ALL", "cpu:isa=sse41"), "sse41");
}

TEST_F(ShippedDevices, OnlyBfloat16InstructionsMayFlushSubnormals) {
  NEEDS_CPU();
  const auto outcome = [&](const std::string& device, const std::string& dtype) {
    opconform("run --mode eager --no-known --device " + device + " --case neg/" + dtype +
              "/forward/x=1:data=1e-39");
    return outcomes();
  };
  EXPECT_THAT(outcome("cpu:isa=avx512_core_vnni", "bfloat16"), ElementsAre("pass"));
  EXPECT_THAT(report()["devices"][0]["relaxations"], testing::IsEmpty());
  EXPECT_THAT(outcome("cpu:onednn=off", "bfloat16"), ElementsAre("pass"));
  EXPECT_THAT(report()["devices"][0]["relaxations"], testing::IsEmpty());
  EXPECT_THAT(outcome("cpu:isa=avx512_core_bf16", "float32"), ElementsAre("pass"));
  const bool has_them = report()["devices"][0]["instruction_set"] == "avx512_core_bf16";
  EXPECT_THAT(outcome("cpu:isa=avx512_core_bf16", "bfloat16"),
              ElementsAre(has_them ? "relaxed" : "pass"));
}

TEST_F(ShippedDevices, CpuConvolvesNarrowImagesWithTheBestInstructionsToo) {
  NEEDS_CPU();
  EXPECT_EQ(
      opconform(
          "run --device cpu:isa=all --no-known"
          " --case conv1d/bfloat16/backward/x=1x520x1/weight=127x520x3/stride=2/padding=1"
          " --case conv2d/bfloat16/backward/x=2x64x127x2/weight=3x64x3x3/stride=2,3/padding=1,1"
          " --case conv_transpose2d/bfloat16/backward/x=1x32x128x1/weight=32x1x1x1/stride=1,3"),
      0)
      << output;
  EXPECT_EQ(opconform("run --device cpu:isa=all --tier smoke --op 'conv*' --dtype int8,bfloat16"),
            0)
      << output;
}

TEST_F(ShippedDevices, ThePortableKernelsPassStrictly) {
  NEEDS_CPU();
  // The default run has them on the other dtypes.
  EXPECT_EQ(opconform("run --device cpu:onednn=off --tier smoke --strict --no-known --mode eager "
                      "--dtype float32 --dtype int8 --dtype bool"),
            0)
      << output;
}

class Simulator : public Program, public testing::WithParamInterface<const char*> {};

TEST_P(Simulator, ConformsAndNeedsEveryRelaxationThatItDeclares) {
  const std::string selection =
      std::string("run --tier smoke --op matmul --op add --op sum --op cast --device ") +
      GetParam();
  ASSERT_EQ(opconform(selection), 0) << output;
  const Json result = report();
  std::set<std::string> needed;
  for (const Json& cell : result["cells"]) {
    for (const auto& relaxation : cell["relaxations"].items()) needed.insert(relaxation.key());
  }
  EXPECT_EQ(needed, result["devices"][0]["relaxations"].get<std::set<std::string>>());
  ASSERT_EQ(opconform(selection + " --strict"), 1);
  // A case whose relaxed bound would accept zeros is unconstrained, and fails strictly too.
  const Json strict = report()["totals"];
  const auto count = [](const Json& totals, const char* verdict) {
    return totals.value(verdict, 0);
  };
  EXPECT_EQ(count(strict, "fail") + count(strict, "unconstrained"),
            count(result["totals"], "relaxed") + count(result["totals"], "unconstrained"));
}

INSTANTIATE_TEST_SUITE_P(Options, Simulator,
                         testing::Values("xpu_sim", "xpu_sim:gemm=int16", "xpu_sim:gemm=fp32",
                                         "ipu_sim", "ipu_sim:partials=half",
                                         "ipu_sim:stochastic_rounding=on"),
                         [](const auto& info) {
                           std::string name = info.param;
                           std::ranges::replace_if(
                               name, [](char c) { return c == ':' || c == '='; }, '_');
                           return name;
                         });

}  // namespace
