#pragma once

#include "harness/device/claims.hpp"
#include "harness/device/device_choice.hpp"
#include "harness/device/worker_pool.hpp"
#include "reports/model.hpp"

namespace opconform {

/// A plugin as the harness knows it: what it said of itself, and the workers that hold it.
class Device {
 public:
  /// Loads the plugin in a worker. One that will not load is unavailable. Throws InputError if
  /// it refuses its options.
  Device(DeviceChoice choice, const Catalogue& catalogue, const WorkerSettings& settings);

  /// The device's label, or else its name with its options.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const DeviceChoice& choice() const { return choice_; }
  [[nodiscard]] const wire::Loaded& description() const { return description_; }
  [[nodiscard]] bool is_available() const { return description_.status == OC_OK; }
  /// It died, hung or raised while loading, or described itself wrongly. A device that only lacks
  /// its hardware or library is unavailable, but not broken.
  [[nodiscard]] bool is_broken() const {
    return !is_available() && description_.status != OC_UNAVAILABLE;
  }
  /// The relaxations of all its claims, with the largest figure that any declares for each
  /// function.
  [[nodiscard]] Relaxations relaxations() const;
  /// Ops that it claims and no spec describes.
  [[nodiscard]] const std::set<std::string>& unknown_ops() const { return unknown_ops_; }

  [[nodiscard]] std::vector<const Claim*> claims_covering(const Subject& subject, Mode mode) const;

  /// Each cell of the op that it claims.
  [[nodiscard]] std::vector<std::pair<Subject, Mode>> claimed_cells(const Spec& spec) const;
  WorkerPool& workers() { return workers_; }

  /// Gives up on the device, so that its remaining cases are skipped. The first reason is kept.
  void lose(std::string reason);
  [[nodiscard]] bool is_lost() const;

  [[nodiscard]] DeviceReport report() const;

 private:
  void read_claims(const Catalogue& catalogue);

  DeviceChoice choice_;
  WorkerPool workers_;
  wire::Loaded description_;
  std::string name_;
  std::map<const Spec*, std::vector<Claim>> claims_;
  std::set<std::string> unknown_ops_;
  mutable std::mutex mutex_;
  std::optional<std::string> lost_;
};

using Devices = std::vector<std::unique_ptr<Device>>;

/// Throws InputError if two would have the same name.
Devices load_devices(const std::vector<DeviceChoice>& choices, const Catalogue& catalogue,
                     const WorkerSettings& settings);

/// The first of `claims` that selects the case, or null.
const Claim* claim_for(const std::vector<const Claim*>& claims, const Case& test);

/// The names of the checks that cannot be made on calls under this claim, because of how the device
/// handles shapes and memory.
std::vector<std::string> checks_off(const Device& device, const Claim& claim);

}  // namespace opconform
