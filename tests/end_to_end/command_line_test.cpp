#include "end_to_end/program.hpp"

namespace {

using CommandLine = Program;

TEST_F(CommandLine, BadUsageExitsWithTwoNamesTheCauseAndWritesNothing) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "subcommand is required"},
      {"rnu", "rnu"},
      {"run --op atna", R"(did you mean "atan"?)"},
      {"run --dtype flaot16", R"(did you mean "float16"?)"},
      {"run --device xpu-sim", R"(did you mean "xpu_sim"?)"},
      {"run --device ./none.so", "no such plugin file"},
      {"run --device xpu_sim:gem=fp32", "gem"},
      {"run --device xpu_sim:fast", "expected key=value"},
      {"run --device xpu_sim --device xpu_sim", "label="},
      {"run --device device.cpp", "build it"},
      {"run --tier quick", "smoke, standard, deep"},
      {"run --seed -1", "--seed"},
      {"run --jobs 0", "--jobs"},
      {"run --timeout soon", "--timeout"},
      {"run --timeout 5x", "such as 30s"},
      {"run --op ,", "--op: expected a name"},
      {"run --op atan,atna", R"(unknown op "atna")"},
      {"run -j0", "--jobs"},
      {"run --known none.json", "none.json: No such file"},
      {"run --specs nowhere", "nowhere: no such file or folder"},
      {"run --out /dev/null/report", "cannot create the folder"},
      {"describe sofmax", R"(did you mean "softmax"?)"},
      {"explain atan/float32/forward/x=3", "--device"},
      {"new-device 'a b'", "is not a device name"}};
  for (const auto& [arguments, cause] : mistakes) {
    EXPECT_EQ(opconform(arguments), 2) << arguments;
    EXPECT_THAT(output, HasSubstr(cause)) << arguments;
  }
  EXPECT_FALSE(std::filesystem::exists(folder.path("opconform-report")));
}

TEST_F(CommandLine, ListsAndDescribes) {
  ASSERT_EQ(opconform("list ops --json --op 'logical_*'"), 0);
  EXPECT_EQ(Json::parse(output)[2]["name"], "logical_or");
  ASSERT_EQ(opconform("list cases --json --op size --dtype bool --tier smoke"), 0);
  EXPECT_EQ(Json::parse(output)[0]["id"], "size/bool/forward/case=rank_4/x=6x56x8x55");
  ASSERT_EQ(opconform("list cells --device template"), 0);
  EXPECT_EQ(output, "atan float32 forward eager template\n");
  ASSERT_EQ(opconform("list devices --device xpu_sim:gemm=int16 --device ipu_sim:label=mine"), 0);
  EXPECT_THAT(output, testing::ContainsRegex("^xpu_sim:gemm=int16 .*matmul_int16.*\nmine .*graph"));
  ASSERT_EQ(opconform("describe topk"), 0);
  EXPECT_THAT(output, HasSubstr("topk(x; k, axis=-1, largest=true) -> values, indices"));
}

TEST_F(CommandLine, ValidatesTheShippedFilesAndReportsEveryBadSpec) {
  EXPECT_EQ(opconform("validate '" SOURCE_DIR "/op_specs' '" SOURCE_DIR "/devices/cpu/known.json'"),
            0)
      << output;
  folder.write("specs/a.json", R"({"name": "atan", "family": "unary", "ulps": 3})");
  folder.write("specs/b.json", R"({"name": 3})");
  EXPECT_EQ(opconform("validate specs"), 2);
  EXPECT_THAT(output, testing::ContainsRegex(
                          "a.json: /ulps: unknown key.*\nspecs/b.json: /name: expected a string"));
}

TEST_F(CommandLine, AReplacedSpecNeedsNoRebuildAndTheReportSaysSo) {
  folder.write("my specs/atan.json", R"({"name": "atan", "family": "unary", "ulp": 500})");
  EXPECT_EQ(run("flawed:bug=value", atan_cases({7}) + " --specs 'my specs'"), 0) << output;
  EXPECT_EQ(report()["run"]["replaced_specs"], Json{"atan"});
}

TEST_F(CommandLine, ARandomSeedIsPrintedAndCarriedByTheReplay) {
  ASSERT_EQ(run("flawed:bug=value", atan_cases({7}) + " --seed random"), 1);
  const Json result = report();
  EXPECT_THAT(output, testing::StartsWith("seed " + result["run"]["seed"].dump() + "\n"));
  ASSERT_EQ(shell(result["findings"][0]["replay"]), 1);
  EXPECT_THAT(output, HasSubstr(result["findings"][0].value("message", "")));
}

TEST_F(CommandLine, ProgressIsABarOnATerminalAndPlainInALog) {
  const std::string slow = kProgram + " run " + plugin_argument("flawed:compile_ms=1000") +
                           " --mode graph --case atan/float32/forward/x=3";
  folder.write("slow.sh", slow);
  ASSERT_EQ(shell("TERM=xterm script -qec 'sh slow.sh' /dev/null"), 0);
  EXPECT_THAT(output, HasSubstr("\r\x1b[K[########################] 100%"));
  ASSERT_EQ(shell(slow), 0);
  EXPECT_THAT(output, testing::StartsWith("100%  1 case, 0 failed"));
  EXPECT_EQ(output.find_first_of("\r\x1b"), std::string::npos);
}

TEST_F(CommandLine, TwoRunsCannotShareAFolder) {
  folder.write("opconform-report/cases.jsonl", "earlier\n");
  EXPECT_EQ(shell("flock opconform-report/.lock " + kProgram + " run --device template"), 2);
  EXPECT_THAT(output, HasSubstr("another run is writing"));
  EXPECT_EQ(folder.read("opconform-report/cases.jsonl"), "earlier\n");
}

}  // namespace
