#include "harness/device/device.hpp"

#include <fmt/format.h>

#include "harness/device/graph_claim.hpp"
#include "harness/device/interruption.hpp"
#include "reports/extensions.hpp"
#include "text/plain_text.hpp"

namespace opconform {

Device::Device(DeviceChoice choice, const Catalogue& catalogue, const WorkerSettings& settings)
    : choice_(std::move(choice)), workers_(settings, {choice_.plugin, choice_.options}) {
  if (std::filesystem::exists(choice_.plugin)) {
    try {
      description_ = WorkerPool::Lease(workers_).worker().loaded();
    } catch (const std::system_error& error) {
      description_ = {.status = OC_ERROR, .message = error.what()};
    } catch (const Interrupted&) {
      description_ = {.status = OC_ERROR,
                      .message = "the run was interrupted while it was loading"};
    }
  } else {
    description_ = {
        .status = OC_UNAVAILABLE,
        .message =
            "this build has no " + choice_.name +
            " plugin: when opconform was configured, it was left out or its library was not found"};
  }
  const std::string& plain = !choice_.name.empty()        ? choice_.name
                             : !description_.name.empty() ? description_.name
                                                          : choice_.plugin.stem().string();
  name_ = single_line(choice_.label.empty() ? plain + choice_.options_text() : choice_.label);
  if (description_.status == OC_INVALID && !choice_.options.empty())
    throw InputError(fmt::format("--device {}: {}", name_, description_.message));
  if (!is_available()) return;
  workers_.set_capacity(description_.max_workers);
  read_claims(catalogue);
}

void Device::read_claims(const Catalogue& catalogue) {
  std::string where = "its description";
  const Spec* graphs = catalogue.graphs();
  try {
    const Relaxations relaxations =
        with_figures(parse_relaxations(description_.relaxations), description_.figures);
    for (uint32_t index = 0; index < description_.claims.size(); ++index) {
      const wire::Claim& given = description_.claims[index];
      where = "its claim for " + given.op;
      if (const Spec* spec = catalogue.find(given.op)) {
        claims_[spec].emplace_back(*spec, given, index, relaxations);
      } else if (given.op == kGraphOp) {
        const auto compiled = std::make_shared<GraphClaim>(*this, catalogue, given, unknown_ops_);
        wire::Claim in_graph_mode = given;
        in_graph_mode.modes = OC_GRAPH;
        claims_[graphs].emplace_back(*graphs, in_graph_mode, index, relaxations, compiled);
      } else {
        unknown_ops_.insert(given.op);
      }
    }
    if (graphs == nullptr) return;
    for (const wire::Claim& implied : eager_graph_claims(*this, catalogue))
      claims_[graphs].emplace_back(*graphs, implied, 0, Relaxations{},
                                   std::make_shared<GraphClaim>(*this));
  } catch (const InputError& error) {
    claims_.clear();
    description_.status = OC_ERROR;
    description_.message = where + ": " + error.what();
  }
}

std::vector<const Claim*> Device::claims_covering(const Subject& subject, Mode mode) const {
  std::vector<const Claim*> covering;
  const auto of_op = claims_.find(subject.of_cell().spec);
  if (of_op == claims_.end()) return covering;
  for (const Claim& claim : of_op->second) {
    if (claim.covers(subject, mode)) covering.push_back(&claim);
  }
  return covering;
}

std::vector<std::pair<Subject, Mode>> Device::claimed_cells(const Spec& spec) const {
  std::vector<std::pair<Subject, Mode>> cells;
  for (const Subject& subject : subjects_of(spec)) {
    for (const Mode mode : {Mode::eager, Mode::graph}) {
      if (!claims_covering(subject, mode).empty()) cells.emplace_back(subject, mode);
    }
  }
  return cells;
}

void Device::lose(std::string reason) {
  const std::lock_guard lock(mutex_);
  if (!lost_) lost_ = std::move(reason);
}

bool Device::is_lost() const {
  const std::lock_guard lock(mutex_);
  return lost_.has_value();
}

Relaxations Device::relaxations() const {
  Relaxations relaxations;
  for (const auto& [spec, claims] : claims_) {
    for (const Claim& claim : claims) relaxations = relaxations.with(claim.relaxations());
  }
  return relaxations;
}

DeviceReport Device::report() const {
  const std::lock_guard lock(mutex_);
  return {
      .name = name_,
      .available = is_available(),
      .reason = lost_.value_or(is_available() ? workers_.destroy_failure() : description_.message),
      .requested = choice_.requested,
      .lost = lost_.has_value(),
      .version = description_.version,
      .libraries = description_.libraries,
      .instruction_set = description_.instruction_set,
      .relaxations = relaxations().names()};
}

Devices load_devices(const std::vector<DeviceChoice>& choices, const Catalogue& catalogue,
                     const WorkerSettings& settings) {
  Devices devices;
  std::set<std::string> names;
  for (const DeviceChoice& choice : choices) {
    const std::string& name =
        devices.emplace_back(std::make_unique<Device>(choice, catalogue, settings))->name();
    if (!names.insert(name).second)
      throw InputError(
          fmt::format(R"(two devices are named "{}"; tell them apart with :label=NAME)", name));
  }
  return devices;
}

const Claim* claim_for(const std::vector<const Claim*>& claims, const Case& test) {
  const auto found =
      std::ranges::find_if(claims, [&](const Claim* claim) { return claim->selects(test); });
  return found == claims.end() ? nullptr : *found;
}

std::vector<std::string> checks_off(const Device& device, const Claim& claim) {
  std::vector<std::string> checks;
  if (claim.has_feature(OC_HOST_SHAPES)) checks.emplace_back("shape_inference");
  if (device.description().moves_whole_tensors) checks.emplace_back("input_guards");
  if (device.description().moves_whole_tensors || claim.has_feature(OC_OWN_OUTPUTS))
    checks.emplace_back("output_guards");
  if (claim.has_feature(OC_OWN_OUTPUTS)) checks.emplace_back("unwritten_outputs");
  return checks;
}

}  // namespace opconform
