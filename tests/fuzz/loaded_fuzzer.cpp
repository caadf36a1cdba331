// A worker's first message, whose claims then select among cases.

#include "fuzz/frames.hpp"
#include "fuzz/fuzzing.hpp"
#include "harness/device/claims.hpp"
#include "harness/generate/suite.hpp"
#include "support/builtin_specs.hpp"

namespace opconform::test {
namespace {

const std::vector<Case>& cases_of(const Spec& spec) {
  static std::map<const Spec*, std::vector<Case>> cases;
  if (!cases.contains(&spec)) cases[&spec] = generate_cases({&spec, spec.dtypes[0]}, Tier::smoke);
  return cases[&spec];
}

}  // namespace

void fuzz(const std::string& input) {
  for (const wire::Loaded& loaded : messages_in(input, received_loaded)) {
    for (const wire::Claim& given : loaded.claims) {
      const Spec* spec = builtin_specs().find(given.op);
      if (spec == nullptr) continue;
      const Claim claim(*spec, given, 0,
                        with_figures(parse_relaxations(loaded.relaxations), loaded.figures));
      for (const Case& test : cases_of(*spec)) static_cast<void>(claim.selects(test));
    }
  }
}

}  // namespace opconform::test
