#include <algorithm>
#include <array>
#include <functional>

#include "end_to_end/program.hpp"

namespace {

using Isolation = Program;

const std::string kGraphCase = "--mode graph --case atan/float32/forward/x=3";

/// A short time limit keeps a test quick, but on a busy machine it strikes sound steps too.
bool holds_with_some_limit(const std::function<bool(int milliseconds)>& holds) {
  return std::ranges::any_of(std::array{250, 1'000, 4'000, 16'000}, holds);
}

TEST_F(Isolation, WhatAPluginPrintsGoesWithItsCase) {
  ASSERT_EQ(run("flawed:bug=print,at=7", atan_cases({6, 7, 8})), 0) << output;
  EXPECT_FALSE(cases()[0].contains("output") || cases()[2].contains("output"));
  EXPECT_THAT(cases()[1].value("output", ""), HasSubstr("from 7 elements"));
  ASSERT_EQ(run("flawed:bug=crash,at=7", atan_cases({6, 7})), 1);
  EXPECT_EQ(report()["findings"][0]["output"], "last words\n");
}

TEST_F(Isolation, AChangedRoundingModeSpoilsNoLaterCase) {
  EXPECT_EQ(run("flawed:bug=rounding_mode", "--case add/float32/forward/x=99:wide/y=99/again"), 0)
      << output;
}

TEST_F(Isolation, AShapeClassThatKeepsCrashingIsSkippedAndTheRestRuns) {
  std::string empties;
  for (int extent = 1; extent <= 5; ++extent)
    empties += " --case atan/float32/forward/x=0x" + std::to_string(extent);
  EXPECT_EQ(run("flawed:bug=crash,at=0", empties + " " + atan_cases({3})), 1);
  EXPECT_THAT(outcomes(), ElementsAre("crash crash", "crash crash", "crash crash", "skipped",
                                      "skipped", "pass"));
}

TEST_F(Isolation, ACellInWhichNothingSurvivesIsCutShort) {
  EXPECT_EQ(run("flawed:bug=crash", "--op atan --mode eager"), 1);
  const Json cells = report()["cells"];
  EXPECT_EQ(cells[0]["status"], "verified");
  EXPECT_LE(cells[1]["counts"]["crash"], 15);
  EXPECT_GT(cells[1]["counts"]["skipped"], 50);
}

TEST_F(Isolation, ADeviceThatFailsItsCanaryIsLostUnlessAResetRevivesIt) {
  const std::string selection = "--jobs 1 --op atan --direction forward --mode eager";
  EXPECT_EQ(run("flawed:bug=crash,at=4632,wedge=wedged", selection), 1);
  EXPECT_EQ(report()["devices"][0]["lost"], true) << output;
  EXPECT_EQ(report()["totals"]["fail"], 0);
  EXPECT_GT(report()["totals"]["skipped"], 0);
  std::filesystem::remove(folder.path("wedged"));
  EXPECT_EQ(
      run("flawed:bug=crash,at=4632,wedge=wedged", selection + " --reset-command 'rm wedged'"), 1);
  EXPECT_EQ(report()["devices"][0]["lost"], false);
  EXPECT_EQ(report()["totals"]["fail"], 0);
  EXPECT_EQ(report()["totals"]["skipped"], 0);
}

TEST_F(Isolation, AFindingThatNeedsHistoryIsToldFromAPlainBug) {
  EXPECT_EQ(run("flawed:bug=worn_out", atan_cases({2, 3, 4, 5, 6, 7})), 1);
  EXPECT_THAT(report()["findings"][0].value("diagnosis", ""),
              HasSubstr("passes in a fresh worker"));
}

TEST_F(Isolation, TheLimitOnCallsDoesNotCoverCompiling) {
  EXPECT_TRUE(holds_with_some_limit([&](int milliseconds) {
    return run("flawed:compile_ms=" + std::to_string(2 * milliseconds),
               kGraphCase + " --timeout " + std::to_string(milliseconds / 1e3)) == 0;
  })) << output;
}

TEST_F(Isolation, CompilingHasItsOwnTimeLimit) {
  // It covers loading too.
  ASSERT_TRUE(holds_with_some_limit([&](int milliseconds) {
    run("flawed:bug=endless_compile",
        kGraphCase + " --timeout 1h --compile-timeout " + std::to_string(milliseconds / 1e3));
    return !cases().empty();
  })) << output;
  EXPECT_EQ(report()["run"]["exit_code"], 1);
  EXPECT_THAT(outcomes(), ElementsAre("timeout timeout"));
}

TEST_F(Isolation, AnInterruptedRunLeavesAnIncompleteReport) {
  const std::string hanging = kProgram + " run " +
                              plugin_argument("flawed:bug=hang,hang_file=hung") + " " +
                              atan_cases({7});
  EXPECT_EQ(shell(hanging + " & while [ ! -e hung ] && kill -0 $!; do sleep 0.02; done; "
                            "kill $!; wait $!"),
            3)
      << output;
  EXPECT_EQ(report()["run"]["complete"], false);
}

TEST_F(Isolation, ALauncherWrapsTheWorker) {
  const std::string valgrind =
      " --launcher 'valgrind -q --exit-on-first-error=yes --error-exitcode=9'";
  EXPECT_EQ(run("flawed", "--op atan --tier smoke --jobs 1" + valgrind), 0) << output;
  EXPECT_EQ(run("flawed:bug=reads_freed_memory,at=7", atan_cases({6, 7, 8})), 0);
  EXPECT_EQ(run("flawed:bug=reads_freed_memory,at=7", atan_cases({6, 7, 8}) + valgrind), 1);
  EXPECT_THAT(outcomes(), ElementsAre("pass", "crash crash", "pass"));
  EXPECT_THAT(report()["findings"][0].value("output", ""), HasSubstr("Invalid read"));
  EXPECT_THAT(output, HasSubstr(valgrind));
}

TEST_F(Isolation, TheWorkerForcesNoCppRuntimeOnAPlugin) {
  ASSERT_EQ(shell("ldd '" BUILD_DIR "/libexec/opconform/opconform-worker'"), 0);
  EXPECT_THAT(output, HasSubstr("libc.so"));
  EXPECT_THAT(output, Not(HasSubstr("libstdc++")));
}

}  // namespace
