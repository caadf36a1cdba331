#include "harness/judge/requirements.hpp"

#include "harness/judge/patterns.hpp"
#include "reports/gates.hpp"

namespace opconform {

std::vector<OpReport> catalogue_report(const Catalogue& catalogue) {
  std::vector<OpReport> ops;
  for (const Spec& spec : catalogue.specs()) {
    OpReport& op = ops.emplace_back(OpReport{spec.name, spec.family});
    for (const DType dtype : spec.dtypes) {
      op.dtypes.emplace_back(name_of(dtype));
      if (spec.has_cell(dtype, Direction::backward)) op.backward.emplace_back(name_of(dtype));
    }
  }
  return ops;
}

void read_requirements(const std::filesystem::path& file, const Catalogue& catalogue,
                       std::vector<Patterns>& requirements) {
  const std::vector<std::string> keys{"op", "device", "dtype", "direction", "mode"};
  const std::vector<OpReport> ops = catalogue_report(catalogue);
  for (const JsonNode& entry : read_entries(JsonNode::read(file), "opconform-require")) {
    entry.allow_keys(keys);
    if (cells_required(requirements.emplace_back(read_patterns(entry, keys, catalogue)), ops)
            .empty())
      entry.fail("no op has such a cell, so this would require nothing");
  }
}

}  // namespace opconform
