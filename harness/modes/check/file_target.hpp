#pragma once

#include "harness/pipeline/pipeline.hpp"

namespace opconform {

/// Results that were computed elsewhere and saved as .npy files. They are returned as the results
/// of any case of one call.
class FileTarget : public Target {
 public:
  /// `stated` says what files of raw bytes hold.
  FileTarget(std::vector<std::string> files, std::vector<DType> stated, Relaxations relaxations)
      : files_(std::move(files)), stated_(std::move(stated)), relaxations_(relaxations) {}

  [[nodiscard]] bool takes(const Case& test) const override { return test.calls.size() == 1; }
  /// Throws InputError.
  [[nodiscard]] std::vector<Execution> execute(
      const std::vector<const PreparedCase*>& cases) const override;

 private:
  [[nodiscard]] CallOutcome read_results(const PreparedCase& prepared) const;

  std::vector<std::string> files_;
  std::vector<DType> stated_;
  Relaxations relaxations_;
};

}  // namespace opconform
