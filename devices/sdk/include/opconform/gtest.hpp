// Conformance runs as GoogleTest tests named OP.DTYPE, for --gtest_filter:
//
//   int main(int argc, char** argv) {
//     testing::InitGoogleTest(&argc, argv);
//     opconform::register_conformance_tests({"opconform", "./libacme.so"});
//     return RUN_ALL_TESTS();
//   }
//
// Each test runs the opconform program, so the plugin is never loaded into the test process.
#pragma once

#include <gtest/gtest.h>

#include <cstdio>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace opconform {

struct ConformanceTests {
  std::string program;
  // As for --device.
  std::string device;
  // Options that decide what the device claims, such as --python and --specs.
  std::vector<std::string> device_arguments = {};
  // More options of `run`, such as --tier and --known.
  std::vector<std::string> run_arguments = {};
  // Each test writes its reports to a folder under this one.
  std::string reports = "opconform-report";
};

namespace detail {

struct ProgramRun {
  bool succeeded = false;
  std::string output;
};

inline ProgramRun run_program(const ConformanceTests& tests, std::vector<std::string> words) {
  words.insert(words.begin(), tests.program);
  words.insert(words.end(), {"--device", tests.device});
  words.insert(words.end(), tests.device_arguments.begin(), tests.device_arguments.end());
  std::string command;
  for (const std::string& word : words) {
    command += '\'';
    for (const char c : word) command += c == '\'' ? std::string("'\\''") : std::string(1, c);
    command += "' ";
  }
  ProgramRun run;
  FILE* pipe = popen((command + "2>&1").c_str(), "r");
  if (pipe == nullptr) return {false, "cannot start " + command};
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) run.output += static_cast<char>(c);
  run.succeeded = pclose(pipe) == 0;
  return run;
}

class ConformanceTest : public testing::Test {
 public:
  ConformanceTest(ConformanceTests tests, std::vector<std::string> words)
      : tests_(std::move(tests)), words_(std::move(words)) {}

  void TestBody() override {
    const ProgramRun run = run_program(tests_, words_);
    EXPECT_TRUE(run.succeeded) << run.output;
  }

 private:
  ConformanceTests tests_;
  std::vector<std::string> words_;
};

inline void register_run(const ConformanceTests& tests, const std::string& suite,
                         const std::string& name, std::vector<std::string> words) {
  words.insert(words.end(), {"--out", tests.reports + "/" + suite + "." + name});
  words.insert(words.end(), tests.run_arguments.begin(), tests.run_arguments.end());
  testing::RegisterTest(suite.c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                        [=] { return new ConformanceTest(tests, words); });
}

}  // namespace detail

// Registers a test for each op and dtype that the device claims. If it claims none or will not
// load, registers device.loads, which fails with the reason. Call it before RUN_ALL_TESTS.
inline void register_conformance_tests(const ConformanceTests& tests) {
  const detail::ProgramRun listing = detail::run_program(tests, {"list", "cells"});
  std::istringstream lines(listing.succeeded ? listing.output : "");
  std::set<std::pair<std::string, std::string>> claimed;
  for (std::string op, dtype, rest; lines >> op >> dtype && std::getline(lines, rest);) {
    if (claimed.emplace(op, dtype).second)
      detail::register_run(tests, op, dtype, {"run", "--op", op, "--dtype", dtype});
  }
  if (claimed.empty()) detail::register_run(tests, "device", "loads", {"run"});
}

}  // namespace opconform
