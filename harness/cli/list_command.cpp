#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "harness/cli/commands.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/modes/run/work.hpp"
#include "harness/spec/names.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

struct ListArguments {
  Conditions conditions;
  Selection selection;
  std::string what;
  bool json = false;

  void declare(OptionSet& options) {
    declare_specs(options, conditions.specs);
    options.positional("what", "", what, {"ops", "devices", "cells", "cases"});
    options.flag("--json", "As a JSON array of objects", json);
    declare_devices(options, conditions);
    declare_selection(options, selection);
  }
};

using Json = nlohmann::ordered_json;

/// Prints items as they come, as lines of text or as one JSON array.
class Listing {
 public:
  explicit Listing(bool as_json) : as_json_(as_json) {}

  void add(const Json& item, const std::string& line) {
    if (as_json_) {
      fmt::print("{}\n  {}", empty_ ? "[" : ",",
                 item.dump(-1, ' ', false, Json::error_handler_t::replace));
    } else {
      fmt::print("{}\n", hanging(line));
    }
    empty_ = false;
  }

  void finish() const {
    if (as_json_) fmt::print("{}", empty_ ? "[]\n" : "\n]\n");
  }

 private:
  bool as_json_;
  bool empty_ = true;
};

/// The devices whose claims narrow a listing: those that are named, and for cells the default ones.
Devices narrowing_devices(const ListArguments& arguments, const Installation& installation,
                          const Catalogue& catalogue) {
  const Conditions& conditions = arguments.conditions;
  if (conditions.devices.empty() && arguments.what != "cells") return {};
  Devices devices = load_devices(choose_devices(installation, conditions.devices), catalogue,
                                 worker_settings(installation, conditions));
  for (const auto& device : devices) {
    if (device->choice().requested && !device->is_available())
      throw std::runtime_error(device->name() +
                               " is unavailable: " + hanging(device->description().message));
  }
  return devices;
}

std::vector<const Claim*> claims_covering(const Plan& plan, const Devices& devices,
                                          const Subject& subject) {
  std::vector<const Claim*> claims;
  for (const auto& device : devices) {
    for (const Mode mode : plan.selection().modes())
      std::ranges::copy(device->claims_covering(subject, mode), std::back_inserter(claims));
  }
  return claims;
}

void list_ops(const Plan& plan, const Devices& devices, Listing& listing) {
  const Spec* previous = nullptr;
  for (const Subject& subject : plan.subjects()) {
    const Spec& spec = *subject.spec;
    if (!devices.empty() && claims_covering(plan, devices, subject).empty()) continue;
    const auto compiles = [&](const auto& device) {
      return !device->claims_covering(subject, Mode::graph).empty();
    };
    if (subject.is_graph() && std::ranges::none_of(devices, compiles)) continue;
    if (std::exchange(previous, &spec) == &spec) continue;
    std::vector<std::string_view> dtypes;
    for (const DType dtype : spec.dtypes) dtypes.push_back(name_of(dtype));
    Json defaults = Json::object();
    for (const AttributeSpec& attribute : spec.attributes) {
      if (attribute.default_value)
        defaults[attribute.name] = attribute_text(*attribute.default_value);
    }
    listing.add({{"name", spec.name},
                 {"extends", spec.is_extension() ? Json(spec.base) : Json()},
                 {"family", spec.family},
                 {"summary", spec.summary},
                 {"equals", spec.equals},
                 {"inputs", names_of(spec.inputs)},
                 {"attributes", names_of(spec.attributes)},
                 {"defaults", defaults},
                 {"outputs", spec.outputs},
                 {"dtypes", dtypes},
                 {"differentiable", std::ranges::any_of(spec.inputs, &InputSpec::differentiable)}},
                printable(fmt::format("{:<16} {:<15} {}", spec.name, spec.family, spec.summary)));
  }
}

void list_devices(const ListArguments& arguments, const Installation& installation,
                  const Catalogue& catalogue, Listing& listing) {
  const std::vector<std::string>& named = arguments.conditions.devices;
  for (const DeviceChoice& choice :
       named.empty() ? registered_devices(installation) : choose_devices(installation, named)) {
    const Device device(choice, catalogue, worker_settings(installation, arguments.conditions));
    const DeviceReport report = device.report();
    std::set<std::string> ops;
    std::set<std::string> modes;
    for (const wire::Claim& claim : device.description().claims) {
      if (catalogue.find(claim.op) != nullptr) ops.insert(claim.op);
      for (const Mode mode : Selection{}.modes()) {
        if ((claim.modes & abi_mode(mode)) != 0) modes.insert(name_of(mode));
      }
    }
    const int64_t extensions = std::ranges::count_if(
        ops, [&](const std::string& op) { return catalogue.at(op).is_extension(); });
    std::string line = counted(std::ssize(ops) - extensions, "op");
    const bool compiles_graphs =
        std::ranges::any_of(device.description().claims,
                            [](const wire::Claim& claim) { return !claim.graph_ops.empty(); });
    if (compiles_graphs) line += ", whole graphs";
    if (extensions > 0) line += ", " + counted(extensions, "extension");
    line += fmt::format(", {}", fmt::join(modes, " and "));
    if (!report.libraries.empty()) line += "; " + report.libraries;
    const Relaxations relaxations = device.relaxations();
    if (const Relaxations named = relaxations.without(Relaxation::declared_accuracy);
        !named.empty())
      line += fmt::format("; relaxes {}", fmt::join(named.names(), ", "));
    Json ulp = Json::object();
    Json absolute_error = Json::object();
    for (const auto& [function, kind, figure] : relaxations.figures()) {
      (kind == FigureKind::ulp ? ulp : absolute_error)[function] = figure;
      line += fmt::format("; {} within {:g}{}", function, figure,
                          kind == FigureKind::ulp ? " ULP" : "");
    }
    listing.add({{"name", report.name},
                 {"available", report.available},
                 {"broken", device.is_broken()},
                 {"reason", report.reason},
                 {"plugin", choice.plugin.string()},
                 {"version", report.version},
                 {"libraries", report.libraries},
                 {"instruction_set", report.instruction_set},
                 {"modes", modes},
                 {"relaxations", report.relaxations},
                 {"ulp", ulp},
                 {"absolute_error", absolute_error},
                 {"ops", ops}},
                printable(fmt::format("{:<10} {}", report.name,
                                      report.available ? line : "unavailable: " + report.reason)));
  }
}

void list_cells(const Plan& plan, const Devices& devices, Listing& listing) {
  for (const Subject& subject : plan.subjects()) {
    for (const auto& device : devices) {
      for (const Mode mode : plan.selection().modes()) {
        if (device->claims_covering(subject, mode).empty()) continue;
        const CellKey key = cell_key(*device, subject, mode);
        listing.add({{"device", key.device},
                     {"op", key.op},
                     {"dtype", key.dtype},
                     {"direction", key.direction},
                     {"mode", key.mode}},
                    printable(fmt::format("{} {} {} {} {}", key.op, key.dtype, key.direction,
                                          key.mode, key.device)));
      }
    }
  }
}

/// Lists the claimed ops that no spec describes, so that a test made from each line of the listing
/// fails for a misspelt op.
void list_unknown_claims(const Plan& plan, const Devices& devices, Listing& listing) {
  for (const auto& device : devices) {
    for (const std::string& op : plan.unknown_ops_of(*device)) {
      listing.add(
          {{"name", op}, {"device", device->name()}, {"unknown", true}},
          printable(fmt::format("{:<16} unknown         {} claims it, but no spec describes it", op,
                                device->name())));
    }
  }
}

void list_case(const Case& test, Listing& listing) {
  Json item{{"id", test.id},
            {"op", test.subject.spec->name},
            {"dtype", name_of(test.subject.dtype)},
            {"direction", name_of(test.subject.direction)}};
  if (!test.name.empty()) item["name"] = test.name;
  if (!test.generator.empty()) item["generator"] = test.generator;
  listing.add(item, test.id);
}

void list_cases(const Plan& plan, const Devices& devices, Listing& listing) {
  for (const Subject& subject : devices.empty() ? plan.subjects() : std::vector<Subject>{}) {
    if (plan.generates_graphs_of(subject)) {
      for (const CompactCase& graph : plan.graphs_of_any_ops(subject))
        list_case(graph.expanded(), listing);
    } else {
      for (const Case& test : plan.within_shape_limit(plan.cases_of(subject)))
        list_case(test, listing);
    }
  }
  for (const Work& work : work_of(devices, plan)) {
    std::set<std::string> listed;
    for (const Batch& batch : work.batches(plan)) {
      for (const Case& test : expanded(batch.cases)) {
        if (work.is_claimed(test) && listed.insert(test.id).second) list_case(test, listing);
      }
    }
  }
}

ExitCode print_list(const ListArguments& arguments, const Installation& installation) {
  const Catalogue catalogue = load_catalogue(installation, arguments.conditions.specs);
  const Plan plan(catalogue, arguments.selection);
  Listing listing(arguments.json);
  if (arguments.what == "devices") {
    list_devices(arguments, installation, catalogue, listing);
  } else {
    const Devices devices = narrowing_devices(arguments, installation, catalogue);
    (arguments.what == "ops"     ? list_ops
     : arguments.what == "cells" ? list_cells
                                 : list_cases)(plan, devices, listing);
    if (arguments.what != "cases") list_unknown_claims(plan, devices, listing);
  }
  listing.finish();
  return kConforms;
}

}  // namespace

Command list_command() {
  return make_command("list", "List ops, devices, cells or cases", print_list);
}

}  // namespace opconform
