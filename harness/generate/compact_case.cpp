#include "harness/generate/compact_case.hpp"

#include "harness/generate/from_id.hpp"

namespace opconform {

CompactCase::CompactCase(Case test, const Catalogue& catalogue)
    : test_(std::move(test)), elements_(test_.elements()), catalogue_(&catalogue) {
  if (!test_.graph) return;
  test_.subject = test_.subject.of_cell();
  test_.calls = std::vector<CallCase>();
  test_.graph.reset();
}

Case CompactCase::expanded() && {
  if (test_.calls.empty()) {
    Case built = parse_case_id(*catalogue_, test_.id);
    test_.subject = built.subject;
    test_.calls = std::move(built.calls);
    test_.graph = std::move(built.graph);
  }
  return std::move(test_);
}

std::vector<CompactCase> compacted(std::vector<Case> cases, const Catalogue& catalogue) {
  std::vector<CompactCase> all;
  all.reserve(cases.size());
  for (Case& test : cases) all.emplace_back(std::move(test), catalogue);
  return all;
}

std::vector<Case> expanded(std::span<const CompactCase> cases) {
  std::vector<Case> all;
  all.reserve(cases.size());
  for (const CompactCase& test : cases) all.push_back(test.expanded());
  return all;
}

}  // namespace opconform
