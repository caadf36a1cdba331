#include "harness/pipeline/plan.hpp"

#include "harness/generate/from_id.hpp"
#include "harness/spec/names.hpp"
#include "text/glob.hpp"
#include "text/strings.hpp"

namespace opconform {

Plan::Plan(const Catalogue& catalogue, Selection selection) : selection_(std::move(selection)) {
  std::set<const Spec*> matched;
  for (const std::string& pattern : selection_.ops) {
    bool fits_any = false;
    for (const Spec& spec : catalogue.specs()) {
      if (!matches_glob(pattern, spec.name)) continue;
      matched.insert(&spec);
      fits_any = true;
    }
    if (!fits_any) throw InputError(unknown_name("op", pattern, names_of(catalogue.specs())));
  }
  for (const std::string& id : selection_.case_ids) {
    Case test = parse_case_id(catalogue, id);
    if (std::ranges::count(named_cases_, test.id, &Case::id) == 0)
      named_cases_.push_back(std::move(test));
  }

  const auto is_selected = [&](const Subject& subject) {
    return (selection_.ops.empty() || matched.contains(subject.spec)) &&
           (selection_.dtypes.empty() ||
            std::ranges::count(selection_.dtypes, subject.dtype) != 0) &&
           selection_.direction.value_or(subject.direction) == subject.direction &&
           (named_cases_.empty() || std::ranges::count(named_cases_, subject, &Case::subject) != 0);
  };
  for (const Spec& spec : catalogue.specs())
    std::ranges::copy_if(subjects_of(spec), std::back_inserter(subjects_), is_selected);
}

std::set<std::string> Plan::unknown_ops_of(const Device& device) const {
  std::set<std::string> ops = device.unknown_ops();
  std::erase_if(ops, [&](const std::string& op) {
    const auto fits = [&](const std::string& pattern) { return matches_glob(pattern, op); };
    return !named_cases_.empty() ||
           (!selection_.ops.empty() && std::ranges::none_of(selection_.ops, fits));
  });
  return ops;
}

bool Plan::may_run_under(const Subject& subject, const std::vector<const Claim*>& claims) const {
  return named_cases_.empty() || std::ranges::any_of(named_cases_, [&](const Case& test) {
           return test.subject == subject && claim_for(claims, test) != nullptr;
         });
}

std::vector<Case> Plan::cases_of(const Subject& subject) const {
  std::vector<Case> cases =
      named_cases_.empty() ? generate_cases(subject, selection_.tier) : named_cases_;
  std::erase_if(cases, [&](const Case& test) { return test.subject != subject; });
  return cases;
}

std::vector<Case> Plan::within_shape_limit(std::vector<Case> cases) const {
  if (!limits_shapes()) return cases;
  return with_few_shapes(std::move(cases), selection_.max_shapes);
}

}  // namespace opconform
