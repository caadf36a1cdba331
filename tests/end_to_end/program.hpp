#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "support/scratch_folder.hpp"

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

/// Runs the real program, in a scratch folder.
class Program : public testing::Test {
 protected:
  /// Returns the exit status, and leaves both streams in `output`.
  int shell(const std::string& command);
  /// A run's journal gets every case.
  int opconform(std::string arguments);
  /// `run` on a test plugin with options, as in "flawed:bug=value".
  int run(const std::string& plugin, const std::string& arguments);

  [[nodiscard]] Json report() const {
    return Json::parse(folder.read("opconform-report/report.json"));
  }
  [[nodiscard]] std::vector<Json> cases() const;
  /// For each line of the journal, the verdict and then any kind, as in "fail value".
  [[nodiscard]] Words outcomes() const;
  /// Every device, mode, case and verdict, in no order of running.
  [[nodiscard]] std::set<std::string> verdicts() const;

  /// Selects float32 atan on vectors of these lengths, in eager mode.
  static std::string atan_cases(const std::vector<int>& lengths);
  static std::string plugin_argument(const std::string& plugin);
  static bool is_built(const std::string& device);

  static const std::string kProgram;
  ScratchFolder folder;
  std::string output;
};
