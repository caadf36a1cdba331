// faulty: the portable ops, with one bug switched on or in one sound variant.
#include <opconform/device.hpp>

#include "devices/compiler/claim.hpp"
#include "devices/faulty/compilers/compilers.hpp"
#include "devices/faulty/mutations.hpp"
#include "devices/faulty/named/named.hpp"
#include "devices/faulty/sound/variants.hpp"
#include "devices/faulty/triggered.hpp"

namespace opconform::faulty {
namespace {

using kernels::Cell;

// The kernel for a cell, or none if it is not claimed.
using KernelChooser = std::function<Kernel(const Cell&)>;

void run_soundly(const Call& call) { run(call); }

template <class Map>
std::string chosen_key(Options& options, const char* option, const Map& map) {
  std::vector<std::string> names{"none"};
  for (const auto& [name, value] : map) names.push_back(name);
  return options.choice(option, names);
}

// The op's other dtypes and direction are correct, as in the backend that had the bug.
KernelChooser with_named(const NamedFault& fault) {
  return [&fault](const Cell& cell) -> Kernel {
    if (std::string_view(cell.op->name) != fault.op) return {};
    return cell.dtype == fault.dtype && cell.direction == fault.direction ? fault.kernel
                                                                          : run_soundly;
  };
}

// Triggers, mutations and variants read tensors as real numbers.
KernelChooser in_real_cells(const KernelChooser& chooser) {
  return [=](const Cell& cell) { return cell.involves_complex() ? Kernel() : chooser(cell); };
}

KernelChooser with_mutation(const std::string& kind, Options& options) {
  const Mutation mutation{.operand = options.integer("operand", 0, -2, 16),
                          .size = options.integer("size", 16, 1, INT64_MAX),
                          .axis = options.integer("axis", -1, -OC_MAX_RANK, OC_MAX_RANK),
                          .form = options.integer("form", 0, 0, 4)};
  return [=](const Cell&) { return mutated(kind, mutation); };
}

KernelChooser choose_kernels(Options& options) {
  const Variants& variants = sound_variants();
  std::vector<std::string> kinds = mutation_kinds();
  kinds.insert(kinds.begin(), "none");

  const std::string fault = chosen_key(options, "fault", named_faults());
  const std::string kind = options.choice("mutation", kinds);
  const std::string variant = chosen_key(options, "variant", variants);
  const std::optional<std::string> trigger = options.text("trigger");
  if ((fault != "none") + (kind != "none") + trigger.has_value() + (variant != "none") > 1)
    throw Invalid("give only one of fault=, mutation=, trigger= and variant=");
  if (trigger)
    return in_real_cells([kernel = triggered(*trigger, options)](const Cell&) { return kernel; });
  if (fault != "none") return with_named(named_faults().at(fault));
  if (kind != "none") return in_real_cells(with_mutation(kind, options));
  if (variant == "none") return [](const Cell&) { return run_soundly; };
  return in_real_cells([chosen = variants.at(variant)](const Cell& cell) {
    return chosen.alters(cell) ? chosen.kernel : Kernel();
  });
}

void claim_graphs(Device& device, const NamedCompiler& chosen) {
  Claim& claim = device.add(compiler::graph_claim(kernels::kCommonDTypes, chosen.compile));
  claim.relaxations = chosen.relaxation;
  claim.features = OC_DYNAMIC_EXTENTS;
}

void set_up(Device& device) {
  device.version = OPCONFORM_VERSION;
  device.layouts = OC_LAYOUT_ANY;
  device.max_workers = kernels::kAnyNumberOfWorkers;
  const std::string compiler = chosen_key(device.options, "compiler", named_compilers());
  if (compiler != "none") return claim_graphs(device, named_compilers().at(compiler));
  const KernelChooser kernel_for = choose_kernels(device.options);
  const auto variant = sound_variants().find(device.options.text("variant").value_or("none"));
  const std::optional<std::string> only_op = device.options.text("op");
  if (only_op) kernels::op_named(*only_op);
  for (const Cell& cell : kernels::cells(kernels::kKnownDTypes)) {
    const Kernel kernel =
        only_op.value_or(cell.op->name) == cell.op->name ? kernel_for(cell) : Kernel();
    if (!kernel) continue;
    for (Claim& claim : cell.claims_with_mixed_precision()) {
      claim.run = kernel;
      if (variant != sound_variants().end())
        claim.relaxations = variant->second.relaxation_in(cell.dtype);
      device.add(std::move(claim));
    }
  }
}

}  // namespace
}  // namespace opconform::faulty

OPCONFORM_PLUGIN("faulty", opconform::faulty::set_up)
