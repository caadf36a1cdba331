#include "harness/pipeline/run_context.hpp"

#include "harness/generate/suite.hpp"
#include "harness/pipeline/misspelt_devices.hpp"

namespace opconform {

Catalogue load_catalogue(const Installation& installation,
                         const std::vector<std::filesystem::path>& specs) {
  Catalogue catalogue(installation.specs(), specs);
  for (const Spec& spec : catalogue.specs()) {
    if (!spec.is_builtin) check_generates_cases(spec);
  }
  return catalogue;
}

DeviceIdentity identity_of(const Device& device) {
  const wire::Loaded& description = device.description();
  return {device.name(), description.name, description.libraries, description.instruction_set};
}

WorkerSettings worker_settings(const Installation& installation, const Conditions& conditions) {
  const auto launched = [&](std::vector<std::string> command) {
    if (!conditions.launcher.empty())
      command.insert(command.begin(),
                     {"/bin/sh", "-c", conditions.launcher + R"( "$@")", "opconform"});
    return command;
  };
  const std::string python = interpreter(conditions.python);
  return {launched({installation.worker}),
          launched({python, "-u", installation.python_worker(), installation.worker_library()}),
          conditions.timeouts, conditions.reset_command, conditions.launcher.empty()};
}

RunContext::RunContext(Installation installation, Conditions conditions)
    : installation_(std::move(installation)),
      conditions_(std::move(conditions)),
      catalogue_(load_catalogue(installation_, conditions_.specs)) {
  const auto add_known = [&](const std::filesystem::path& file, const std::string& owner) {
    std::ranges::move(read_known_failures(file, catalogue_, owner),
                      std::back_inserter(known_failures_));
  };
  for (const std::filesystem::path& file : conditions_.known_files) add_known(file, "");
  recorded_ = read_recorded_failures(conditions_.recorded_file, catalogue_);
  devices_ = load_devices(choose_devices(installation_, conditions_.devices), catalogue_,
                          worker_settings(installation_, conditions_));
  std::vector<std::string> names;
  for (const auto& device : devices_)
    names.insert(names.end(), {device->name(), device->description().name});
  for (const KnownFailure& entry : known_failures_)
    warn_of_misspelt_devices(entry.place(), entry.patterns(), names);
  for (const auto& device : devices_) {
    const std::filesystem::path shipped = device->choice().known_failures_file();
    if (!conditions_.no_known && device->is_available() && std::filesystem::exists(shipped))
      add_known(shipped, device->name());
  }
}

Leniency RunContext::leniency(const Device& device, const Subject& subject, Mode mode) const {
  const DeviceIdentity identity = identity_of(device);
  Leniency leniency{conditions_.strict};
  for (const KnownFailure& entry : known_failures_) {
    if (entry.concerns_cell(identity, subject, mode)) leniency.known.push_back(&entry);
  }
  for (const KnownFailure& entry : recorded_) {
    if (entry.concerns_cell(identity, subject, mode)) leniency.recorded.push_back(&entry);
  }
  return leniency;
}

DeviceTarget RunContext::target(Device& device, const Subject& subject, Mode mode) const {
  DeviceTarget target(device, subject, mode, leniency(device, subject, mode));
  const auto may_concern_device = [&](const KnownFailure& entry) {
    return entry.report().device.empty() || entry.report().device == device.name();
  };
  if (subject.is_graph() && std::ranges::any_of(known_failures_, may_concern_device))
    target.leniency_of = std::bind_front(&RunContext::leniency, this, std::cref(device));
  return target;
}

}  // namespace opconform
