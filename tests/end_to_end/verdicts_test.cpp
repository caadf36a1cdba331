#include "end_to_end/program.hpp"

namespace {

using Verdicts = Program;

TEST_F(Verdicts, ASoundPluginConforms) {
  ASSERT_EQ(run("flawed", ""), 0) << output;
  EXPECT_GT(report()["totals"]["pass"], 500);
  EXPECT_EQ(report()["findings"], Json::array());
}

struct Bug {
  const char* name;
  const char* outcome;
  const char* message;
};

std::ostream& operator<<(std::ostream& out, const Bug& bug) { return out << bug.name; }

class OneBadCase : public Program, public testing::WithParamInterface<Bug> {};

TEST_P(OneBadCase, GetsItsVerdictAndKindAndCostsNoOtherCase) {
  const Bug bug = GetParam();
  const std::string limit = bug.name == std::string("hang") ? " --timeout 2" : "";
  EXPECT_EQ(run(std::string("flawed:at=7,bug=") + bug.name, atan_cases({6, 7, 8}) + limit), 1)
      << output;
  EXPECT_THAT(outcomes(), ElementsAre("pass", bug.outcome, "pass"));
  const Json finding = report()["findings"].at(0);
  EXPECT_EQ(finding.value("verdict", "") + " " + finding.value("kind", ""), bug.outcome);
  EXPECT_EQ(finding["case"], "atan/float32/forward/x=7");
  EXPECT_THAT(finding.value("message", ""), HasSubstr(bug.message));
  EXPECT_EQ(finding["diagnosis"], "fails on its own in a fresh worker");
  EXPECT_EQ(shell("cd / && " + finding.value("replay", "")), 1) << output;
  EXPECT_THAT(output, HasSubstr(bug.outcome + std::string(bug.outcome).find(' ') + 1));
}

INSTANTIATE_TEST_SUITE_P(
    Bugs, OneBadCase,
    testing::Values(Bug{"value", "fail value", "out[0] got"},
                    Bug{"dtype", "fail dtype", "out is float64, want float32"},
                    Bug{"absurd_shape", "fail shape", "want [7]"},
                    Bug{"unwritten", "fail unwritten", "out[6] was not written"},
                    Bug{"no_result", "fail unwritten", "gave no out"},
                    Bug{"overrun", "fail out_of_bounds", "past the end of out"},
                    Bug{"underrun", "fail out_of_bounds", "4 bytes before the start of out"},
                    Bug{"scratch_overrun", "fail out_of_bounds", "past the end of scratch memory"},
                    Bug{"modifies_input", "fail input_modified", "x is read-only"},
                    Bug{"error", "fail device_error", "onerror"},
                    Bug{"fatal", "fail device_error", "sticky error"},
                    Bug{"crash", "crash crash", "killed by SIGSEGV"},
                    Bug{"exit", "crash crash", "exited with status 0"},
                    Bug{"hang", "timeout timeout", "no answer within 2 s"}),
    [](const auto& info) { return info.param.name; });

struct Search {
  const char* bug;
  const char* selection;
  const char* kind;
  /// Every failing case id must hold this.
  const char* trigger;
};

std::ostream& operator<<(std::ostream& out, const Search& search) { return out << search.bug; }

class GeneratedCases : public Program, public testing::WithParamInterface<Search> {};

TEST_P(GeneratedCases, FindTheBug) {
  const Search search = GetParam();
  ASSERT_EQ(run(std::string("flawed:bug=") + search.bug, search.selection), 1) << output;
  std::set<std::string> kinds;
  for (const Json& record : cases()) {
    if (record["verdict"] != "fail") continue;
    for (const Json& kind : record["kinds"]) kinds.insert(kind.get<std::string>());
    EXPECT_THAT(record.value("id", ""), testing::ContainsRegex(search.trigger));
  }
  EXPECT_THAT(kinds, testing::Contains(search.kind));
}

INSTANTIATE_TEST_SUITE_P(
    Bugs, GeneratedCases,
    testing::Values(
        Search{"gradient", "--op atan", "value", "/backward/"},
        Search{"modifies_cotangent", "--case atan/float32/backward/x=3", "input_modified",
               "/backward/"},
        Search{"lost_nan", "--op atan", "special_value", "nan|special|sprinkled"},
        Search{"zero_sign", "--op atan", "special_value", "/forward/"},
        Search{"overread", "--op atan --tier smoke", "special_value", "/forward/"},
        Search{"ignores_strides", "--op atan", "value", "stepped|permuted|channels_last|padded"},
        Search{"jitter", "--op atan", "nondeterministic", "/again"},
        Search{"folds_constants", "--op atan --mode graph", "value", "/forward/"},
        Search{"compiled_shape", "--op atan --mode graph --tier smoke", "shape", "/forward/"},
        Search{"max_from_zero", "--op softmax", "special_value",
               ":sunken|:wide|:hard|:rare|:band|:leading"},
        Search{"max_of_one_block", "--op softmax", "special_value",
               "[0-9]{4}.*:(spike|wide|hard|leading|band|rare)"},
        Search{"accepts_invalid", "--op squeeze --tier smoke", "accepted_invalid", "/invalid/"}),
    [](const auto& info) { return info.param.bug; });

TEST_F(Verdicts, ASqueezeThatKeepsOneAxisFailsTheNamedCasesWithKindShape) {
  ASSERT_EQ(run("flawed:bug=keeps_one_axis", "--op squeeze --tier smoke"), 1);
  std::map<std::string, std::string> messages;
  for (const Json& record : cases()) {
    if (record.value("kind", "") == "shape") messages[record["id"]] = record["message"];
  }
  for (const char* name :
       {"scalar/x=scalar/axes=0", "one_element/x=1", "one_by_one/x=1x1/axes=0,1"}) {
    EXPECT_EQ(messages[std::string("squeeze/float32/forward/case=") + name],
              "out has shape [1], want []");
  }
}

TEST_F(Verdicts, ARelaxationCoversOnlyItsOwnCornerAndStrictIgnoresIt) {
  const std::string subnormal = "--mode eager --case atan/float32/forward/x=2:data=1e-40,1";
  EXPECT_EQ(run("flawed:bug=flush", subnormal), 1);
  EXPECT_EQ(run("flawed:bug=flush,relaxation=unsigned_zero", subnormal), 1);
  EXPECT_EQ(run("flawed:bug=flush,relaxation=flush_subnormals", subnormal + " --strict"), 1);
  EXPECT_EQ(run("flawed:bug=value,relaxation=flush_subnormals", subnormal), 1);
  EXPECT_EQ(run("flawed:bug=flush,relaxation=unsigned_zero flush_subnormals", subnormal), 0);
  EXPECT_THAT(outcomes(), ElementsAre("relaxed"));
  EXPECT_EQ(cases()[0]["relaxations"], Json{"flush_subnormals"});
  EXPECT_EQ(run("flawed:bug=lost_nan,relaxation=finite_math", "--op atan"), 0) << output;
  EXPECT_EQ(run("flawed:bug=jitter,relaxation=nondeterministic", "--op atan"), 0) << output;
}

TEST_F(Verdicts, WhatWasNotVerifiedIsNotGreen) {
  EXPECT_EQ(run("flawed:bug=decline,at=7", atan_cases({6, 7})), 0);
  EXPECT_THAT(outcomes(), ElementsAre("pass", "unsupported"));
  EXPECT_EQ(run("flawed:bug=decline", atan_cases({6, 7})), 3);
  EXPECT_EQ(report()["cells"][0]["declined"], Json({{"not today", 2}}));
  EXPECT_EQ(run("flawed", "--case atan/float32/backward/x=1:data=nan"), 3);
  EXPECT_THAT(outcomes(), ElementsAre("unconstrained"));
  EXPECT_EQ(run("flawed", "--op exp"), 3);
  EXPECT_THAT(output, HasSubstr("no case ran"));
}

TEST_F(Verdicts, APassOfTheSameCaseElsewhereHidesNoFault) {
  const std::string sound_first =
      "run --mode graph --case atan/float32/forward/x=7 " + plugin_argument("flawed:label=a") + " ";
  for (const auto& [bug, outcome] : {std::pair{"value", "fail value"},
                                     {"dtype", "fail dtype"},
                                     {"overrun", "fail out_of_bounds"},
                                     {"modifies_input", "fail input_modified"},
                                     {"compiled_shape", "fail shape"},
                                     {"error", "fail device_error"},
                                     {"crash", "crash crash"},
                                     {"decline", "unsupported"}}) {
    opconform(sound_first + plugin_argument(std::string("flawed:label=b,bug=") + bug));
    EXPECT_THAT(outcomes(), ElementsAre("pass", outcome)) << bug;
  }
}

TEST_F(Verdicts, TheSameResultsGetNoOtherDevicesRelaxation) {
  opconform("run " + plugin_argument("flawed:label=a,bug=flush,relaxation=flush_subnormals") + " " +
            plugin_argument("flawed:label=b,bug=flush") +
            " --mode eager --case atan/float32/forward/x=2:data=1e-40,1");
  EXPECT_THAT(outcomes(), ElementsAre("relaxed", "fail value"));
}

TEST_F(Verdicts, DoNotDependOnTheNumberOfJobs) {
  const std::string devices = plugin_argument("flawed:bug=crash,at=579") + " " +
                              plugin_argument("flawed:bug=value_above_two") +
                              " --device ipu_sim --op atan --op squeeze --op add --dtype float32";
  ASSERT_EQ(opconform("run --jobs 1 " + devices), 1) << output;
  const auto alone = verdicts();
  const Json first = report();
  ASSERT_EQ(opconform("run --jobs 2 " + devices), 1);
  EXPECT_TRUE(verdicts() == alone);
  EXPECT_EQ(report()["cells"], first["cells"]);
  EXPECT_EQ(report()["findings"], first["findings"]);
  for (const char* verdict : {"pass", "fail", "crash"})
    EXPECT_GT(first["totals"][verdict], 0) << verdict;
}

}  // namespace
