#include "end_to_end/program.hpp"

namespace {

using Contract = Program;

TEST_F(Contract, LimitsOperandDtypesHostShapesAndSavedTensorsAllHold) {
  ASSERT_EQ(run("contract", ""), 0) << output;
  const Json cells = report()["cells"];
  Words claimed;
  for (const Json& cell : cells) {
    claimed.push_back(cell.value("op", "") + " " + cell.value("direction", ""));
    EXPECT_GT(cell["counts"]["pass"], 0);
    EXPECT_EQ(cell["checks_off"], cell["op"] == "reshape" || cell["op"] == "graph"
                                      ? Json{"shape_inference"}
                                      : Json::array());
  }
  EXPECT_THAT(claimed,
              ElementsAre("elu forward", "gather forward", "graph forward", "reshape forward",
                          "sqrt forward", "tanh backward", "tanh forward"));
}

TEST_F(Contract, ADeviceGetsOneWorkerByDefault) {
  EXPECT_EQ(run("contract:lock=board", "--jobs 4"), 0) << output;
}

TEST_F(Contract, ACompilationIsExecutedOnSeveralDataAndMaxShapesLimitsThem) {
  const auto count = [&](const std::string& word) {
    shell("grep -c " + word + " log");
    return std::stoi(output);
  };
  ASSERT_EQ(run("contract:log=log", "--op sqrt --max-shapes 2"), 0) << output;
  EXPECT_EQ(count("compile"), 2);
  EXPECT_GT(count("execute"), 10);
  // The one shape has to be within the claim's narrow limits.
  EXPECT_EQ(run("contract", "--op elu --max-shapes 1"), 0) << output;
}

TEST_F(Contract, WholeTensorTransferWorksAndSaysWhichChecksAreOff) {
  ASSERT_EQ(run("blocked", ""), 0) << output;
  EXPECT_EQ(report()["cells"][0]["checks_off"], (Json{"input_guards", "output_guards"}));
  EXPECT_EQ(run("blocked:skip=1", atan_cases({5})), 1);
  EXPECT_EQ(cases()[0]["message"], "out[4] was not written");
}

TEST_F(Contract, APluginOfTheFirstReleaseStillPasses) {
  ASSERT_EQ(run("abi_1:mood=calm", ""), 0) << output;
  const Json result = report();
  EXPECT_EQ(result["cells"].size(), 4U);
  EXPECT_EQ(result["devices"][0]["libraries"], "frozen=1");
  EXPECT_EQ(result["devices"][0]["relaxations"], Json{"unsigned_zero"});
  EXPECT_GT(result["cells"][0]["implementations"]["elu"], 50);
}

TEST_F(Contract, FieldsPastAStructsSizeAreNotRead) {
  ASSERT_EQ(opconform("list devices --json " + plugin_argument("short_table")), 0);
  const Json device = Json::parse(output)[0];
  EXPECT_EQ(device["available"], true) << output;
  EXPECT_EQ(device["version"], "7.1");
}

TEST_F(Contract, APluginThatWillNotLoadGetsTheCause) {
  const std::vector<std::pair<std::string, std::string>> causes{
      {"no_entry_point", "does not export opconform_plugin"},
      {"wrong_abi", "built for ABI 99"},
      {"undersized", "oc_plugin.struct_size is 24"},
      {"no_run", "needs run, or compile"},
      {"missing_symbol", "undefined symbol: vendor_runtime_start"},
      {"missing_library", "libvendor_runtime.so: cannot open shared object file"},
      {"flawed:bug=unavailable", "no board is attached"},
      {"flawed:bug=crash_on_create", "killed by SIGABRT"},
      {"flawed:relaxation=flush_subnormal", R"(did you mean "flush_subnormals"?)"},
      {"contract:claim=exp,dtypes=flaot32", R"(its claim for exp: unknown dtype "flaot32")"}};
  for (const auto& [plugin, cause] : causes) {
    EXPECT_EQ(run(plugin, "--tier smoke"), 3) << plugin;
    EXPECT_THAT(output, HasSubstr(cause));
    EXPECT_EQ(report()["devices"][0]["available"], false);
  }
}

TEST_F(Contract, AClaimThatCannotRunIsNeverSilent) {
  EXPECT_EQ(run("contract:claim=atna", "--op tanh --tier smoke"), 0);
  EXPECT_EQ(run("contract:claim=atna", "--op '*a*' --tier smoke"), 3);
  EXPECT_THAT(output, HasSubstr(R"(unknown op "atna"; did you mean "atan"?)"));
  EXPECT_EQ(opconform("list ops " + plugin_argument("contract:claim=atna")), 0);
  EXPECT_THAT(output, HasSubstr("\natna "));
  EXPECT_EQ(run("contract:claim=exp", "--op tanh --op exp --tier smoke"), 3);
  EXPECT_THAT(output, HasSubstr("nothing was verified in 1 claimed cell, such as exp float32"));
}

TEST_F(Contract, PluginsOnThePathJoinADefaultRunAndABrokenOneLeavesNoVerdict) {
  ASSERT_EQ(shell("mkdir plugins && cp '" PLUGIN_DIR
                  "/flawed.so' plugins/libacme.so && cp '" PLUGIN_DIR "/wrong_abi.so' plugins/"),
            0);
  ASSERT_EQ(shell("OPCONFORM_PLUGIN_PATH=plugins " + kProgram + " run --op atan --tier smoke"), 3)
      << output;
  const Json devices = report()["devices"];
  std::map<std::string, std::string> conclusions;
  for (const Json& device : devices) conclusions[device["name"]] = device["conclusion"];
  EXPECT_EQ(conclusions["acme"], "conforms");
  EXPECT_EQ(conclusions["wrong_abi"], "unavailable");
  EXPECT_FALSE(conclusions.contains("template") || conclusions.contains("torch"));
}

}  // namespace
