#pragma once

#include "harness/pipeline/device_target.hpp"

namespace opconform {

/// The options that can change a verdict. A replay command carries them.
struct Conditions {
  std::vector<std::string> devices;
  std::vector<std::filesystem::path> specs;
  uint64_t seed = 0;
  bool strict = false;
  std::vector<std::filesystem::path> known_files;
  /// Leaves out the known failures that are shipped beside plugins, too.
  bool no_known = false;
  /// The file of --record-known. Its entries excuse nothing, but what they match is measured.
  std::filesystem::path recorded_file;
  /// A case with recorded values needs the workload that has them.
  std::vector<std::filesystem::path> workloads;
  Timeouts timeouts;
  std::string launcher;
  /// The interpreter of Python devices. Empty for the default.
  std::string python;
  std::string reset_command;
};

/// Specs, loaded devices and known failures: all that it takes to run a case and judge it.
class RunContext {
 public:
  /// Throws InputError.
  RunContext(Installation installation, Conditions conditions);

  [[nodiscard]] const Installation& installation() const { return installation_; }
  [[nodiscard]] const Conditions& conditions() const { return conditions_; }
  [[nodiscard]] const Catalogue& catalogue() const { return catalogue_; }
  [[nodiscard]] const Devices& devices() const { return devices_; }
  [[nodiscard]] const KnownFailures& known_failures() const { return known_failures_; }

  /// The target for one cell, with the known failures and the strictness that hold for it.
  [[nodiscard]] DeviceTarget target(Device& device, const Subject& subject, Mode mode) const;

 private:
  [[nodiscard]] Leniency leniency(const Device& device, const Subject& subject, Mode mode) const;

  Installation installation_;
  Conditions conditions_;
  Catalogue catalogue_;
  Devices devices_;
  KnownFailures known_failures_;
  KnownFailures recorded_;
};

DeviceIdentity identity_of(const Device& device);

/// The built-in specs and a user's, the latter checked against their references. Throws InputError.
Catalogue load_catalogue(const Installation& installation,
                         const std::vector<std::filesystem::path>& specs);

WorkerSettings worker_settings(const Installation& installation, const Conditions& conditions);

}  // namespace opconform
