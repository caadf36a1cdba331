#include "harness/pipeline/requirements.hpp"

#include <fmt/format.h>

#include "harness/judge/patterns.hpp"
#include "reports/gates.hpp"

namespace opconform {

std::vector<OpReport> catalogue_report(const Catalogue& catalogue) {
  std::vector<OpReport> ops;
  for (const Spec* testable : catalogue.testable()) {
    const Spec& spec = *testable;
    OpReport& op = ops.emplace_back(OpReport{spec.name, spec.family});
    for (const DType dtype : spec.dtypes) {
      op.dtypes.emplace_back(name_of(dtype));
      if (spec.has_cell(dtype, Direction::backward)) op.backward.emplace_back(name_of(dtype));
    }
  }
  std::ranges::sort(ops, {}, &OpReport::name);
  return ops;
}

void read_requirements(const std::filesystem::path& file, const Catalogue& catalogue,
                       std::vector<Patterns>& requirements) {
  const std::vector<std::string> keys{"op", "device", "dtype", "direction", "mode"};
  const std::vector<OpReport> ops = catalogue_report(catalogue);
  for (const JsonNode& entry : read_entries(JsonNode::read(file), "opconform-require")) {
    std::vector<std::string> allowed = keys;
    allowed.emplace_back("min_share");
    entry.allow_keys(allowed);
    if (cells_required(requirements.emplace_back(read_patterns(entry, keys, catalogue)), ops)
            .empty())
      entry.fail("no op has such a cell, so this would require nothing");
    if (const auto share = entry.find("min_share")) {
      if (!(share->number() >= 0 && share->number() <= 1))
        share->fail("expected a share from 0 to 1");
      requirements.back()["min_share"] = {fmt::format("{}", static_cast<double>(share->number()))};
    }
  }
}

}  // namespace opconform
