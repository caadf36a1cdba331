// A bias shows only in many draws, and a flaw of seeding only in several calls. A random op's spec
// lists such cases.

#include <fmt/format.h>

#include "harness/generate/from_id.hpp"
#include "harness/generate/generators.hpp"

namespace opconform {
namespace {

/// Throws InputError or InvalidCall if the entry is no case in this cell.
Case case_of_draws(const Subject& subject, const std::string& entry) {
  Case test = parse_case_of(*subject.spec, fmt::format("{}/{}/{}", name_of(subject.dtype),
                                                       name_of(subject.direction), entry));
  if (test.invalid) throw InputError("the call must be valid");
  return test;
}

}  // namespace

void generate_draws(Generation& generation) {
  const Spec& spec = generation.spec();
  for (const std::string& entry : spec.models.draws) {
    try {
      std::vector<CallCase> calls = case_of_draws(generation.subject, entry).calls;
      // The smoke tier would count a sampler's few inputs, and not its many draws.
      if (generation.tier != Tier::smoke || cost_of(spec, calls.front()) <= kLargeElements)
        generation.made.push_back(std::move(calls));
    } catch (const InvalidCall&) {
      // Its range does not fit this dtype.
    }
  }
}

void check_draws(const Spec& spec) {
  for (size_t i = 0; i < spec.models.draws.size(); ++i) {
    const auto fail = [&](const std::runtime_error& error) {
      throw InputError(
          fmt::format("{}: /models/draws/{}: {}", spec.file.string(), i, error.what()));
    };
    size_t refusals = 0;
    for (const DType dtype : spec.dtypes) {
      try {
        case_of_draws({&spec, dtype}, spec.models.draws[i]);
      } catch (const InvalidCall& refusal) {
        if (++refusals == spec.dtypes.size()) fail(refusal);
      } catch (const std::runtime_error& error) {
        fail(error);
      }
    }
  }
}

}  // namespace opconform
