#pragma once

#include <memory>
#include <mutex>
#include "harness/pipeline/canaries.hpp"
#include "harness/pipeline/pipeline.hpp"

namespace opconform {

CellKey cell_key(const Device& device, const Subject& subject, Mode mode);

/// One cell: a device that runs the cases of one subject in one mode.
class DeviceTarget : public Target {
 public:
  /// Borrows the device.
  DeviceTarget(Device& device, const Subject& subject, Mode mode, Leniency given = {});

  [[nodiscard]] bool takes(const Case& test) const override { return claim_of(test) != nullptr; }
  [[nodiscard]] std::vector<Execution> execute(
      const std::vector<const PreparedCase*>& cases) const override;
  /// Null if the device does not claim the case in this mode. The case may be of another subject,
  /// as when a diagnosis tries the function that a failing op is built on.
  [[nodiscard]] const Claim* claim_of(const Case& test) const;
  void start_afresh() const override { device->workers().retire(); }
  [[nodiscard]] bool is_lost() const override { return device->is_lost(); }

  Device* device;
  Subject subject;
  Mode mode;
  CellKey key;
  /// The device's claims that cover the cell. There may be none.
  std::vector<const Claim*> claims;
  /// If set, a restarted worker must first pass a case that the device has passed before.
  Canaries* canaries = nullptr;
  /// For graphs, if the device has known failures: the leniency of its other cells.
  std::function<Leniency(const Subject&, Mode)> leniency_of;
  /// If not empty, every case is skipped for this reason.
  std::string skip_reason;

  /// Whether no larger case has passed here so far, and if so notes this one. Threads may share it.
  [[nodiscard]] bool is_largest_so_far(const LargestCase& passed) const;

 private:
  struct Record {
    std::mutex mutex;
    LargestCase largest;
  };
  std::shared_ptr<Record> record_ = std::make_shared<Record>();
};

}  // namespace opconform
