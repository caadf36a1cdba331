#include "harness/pipeline/plan.hpp"

#include "harness/generate/from_id.hpp"
#include "harness/spec/framework_names.hpp"
#include "harness/spec/names.hpp"
#include "harness/workload/workload_cases.hpp"
#include "text/glob.hpp"
#include "text/strings.hpp"

namespace opconform {

Plan::Plan(const Catalogue& catalogue, Selection selection) : selection_(std::move(selection)) {
  resolve_ops(catalogue);
  add_workloads(catalogue);
  for (const std::string& id : selection_.case_ids) {
    Case test = parse_case_id(catalogue, id);
    if (std::ranges::count(named_cases_, test.id, &Case::id) == 0)
      named_cases_.push_back(std::move(test));
  }

  const auto is_selected = [&](const Subject& subject) {
    return selects(subject) &&
           (!names_cases() || std::ranges::count(named_cases_, subject, &Case::subject) != 0);
  };
  for (const Spec& spec : catalogue.specs())
    std::ranges::copy_if(subjects_of(spec), std::back_inserter(subjects_), is_selected);
}

void Plan::resolve_ops(const Catalogue& catalogue) {
  const std::vector<std::string> names = names_of(catalogue.specs());
  for (const std::string& pattern : std::exchange(selection_.ops, {})) {
    const auto fits = [&](const std::string& name) { return matches_glob(pattern, name); };
    const std::vector<std::string> ops =
        std::ranges::any_of(names, fits) ? std::vector{pattern} : ops_for_framework_name(pattern);
    if (ops.empty()) throw InputError(unknown_name("op", pattern, names));
    std::ranges::copy(ops, std::back_inserter(selection_.ops));
  }
}

bool Plan::selects(const Subject& subject) const {
  const auto fits = [&](const std::string& op) { return matches_glob(op, subject.spec->name); };
  return (selection_.ops.empty() || std::ranges::any_of(selection_.ops, fits)) &&
         (selection_.dtypes.empty() || std::ranges::count(selection_.dtypes, subject.dtype) != 0) &&
         selection_.direction.value_or(subject.direction) == subject.direction;
}

void Plan::add_workloads(const Catalogue& catalogue) {
  if (!selection_.workloads.empty() && selection_.max_shapes != 0)
    throw InputError("--max-shapes does not go with --workload, whose every shape is to be judged");
  for (const std::filesystem::path& file : selection_.workloads) {
    Workload workload = read_workload(file, catalogue);
    if (selection_.case_ids.empty() &&
        std::ranges::count(workloads_, workload.digest, &Workload::digest) == 0)
      workloads_.push_back(std::move(workload));
  }
  named_cases_ = cases_of_workloads(workloads_, selection_.tier);
  if (selection_.ops.empty() && selection_.dtypes.empty() && !selection_.direction) return;
  for (Workload& workload : workloads_) {
    std::erase_if(workload.calls, [&](const TracedCall& call) {
      return !call.exact || !selects(call.exact->subject);
    });
  }
}

std::set<std::string> Plan::unknown_ops_of(const Device& device) const {
  std::set<std::string> ops = device.unknown_ops();
  std::erase_if(ops, [&](const std::string& op) {
    const auto fits = [&](const std::string& pattern) { return matches_glob(pattern, op); };
    return names_cases() || (!selection_.ops.empty() && std::ranges::none_of(selection_.ops, fits));
  });
  return ops;
}

bool Plan::may_run_under(const Subject& subject, const std::vector<const Claim*>& claims) const {
  return !names_cases() || std::ranges::any_of(named_cases_, [&](const Case& test) {
    return test.subject == subject && claim_for(claims, test) != nullptr;
  });
}

std::vector<Case> Plan::cases_of(const Subject& subject) const {
  if (!names_cases()) return generate_cases(subject, selection_.tier);
  std::vector<Case> cases;
  std::ranges::copy_if(named_cases_, std::back_inserter(cases),
                       [&](const Case& test) { return test.subject == subject; });
  return cases;
}

std::vector<Case> Plan::within_shape_limit(std::vector<Case> cases) const {
  if (!limits_shapes()) return cases;
  return with_few_shapes(std::move(cases), selection_.max_shapes);
}

}  // namespace opconform
