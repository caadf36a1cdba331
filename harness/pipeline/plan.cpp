#include "harness/pipeline/plan.hpp"

#include "harness/device/graph_claim.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/spec/framework_names.hpp"
#include "harness/spec/names.hpp"
#include "harness/workload/workload_cases.hpp"
#include "text/glob.hpp"
#include "text/strings.hpp"

namespace opconform {

Plan::Plan(const Catalogue& catalogue, Selection selection)
    : catalogue_(catalogue), selection_(std::move(selection)) {
  resolve_ops(catalogue);
  add_workloads(catalogue);
  for (const std::string& id : selection_.case_ids) {
    Case test = parse_case_id(catalogue, id);
    if (std::ranges::count(named_cases_, test.id, &Case::id) == 0)
      named_cases_.push_back(std::move(test));
  }

  const auto is_selected = [&](const Subject& subject) {
    const auto is_of_it = [&](const Case& test) { return test.subject.of_cell() == subject; };
    const auto has_dtype = [&](const Case& call) { return call.subject.dtype == subject.dtype; };
    return selects(subject) && (!names_cases() || std::ranges::any_of(named_cases_, is_of_it)) &&
           (calls_for_graphs_.empty() || std::ranges::any_of(calls_for_graphs_, has_dtype));
  };
  for (const Spec* spec : catalogue.testable())
    std::ranges::copy_if(subjects_of(*spec), std::back_inserter(subjects_), is_selected);
}

void Plan::resolve_ops(const Catalogue& catalogue) {
  const std::vector<std::string> names = catalogue.testable_names();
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
  if (!workloads_.empty() && catalogue.graphs() != nullptr &&
      selection_.ops == std::vector{catalogue.graphs()->name}) {
    for (const Workload& workload : std::exchange(workloads_, {})) {
      for (const TracedCall& call : workload.calls) {
        if (call.exact && can_start_graph(*call.exact)) calls_for_graphs_.push_back(*call.exact);
      }
    }
    if (calls_for_graphs_.empty())
      throw InputError("no call of the workload is small enough to be part of a graph");
    return;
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
    return test.subject.of_cell() == subject && claim_for(claims, test) != nullptr;
  });
}

std::vector<Case> Plan::cases_of(const Subject& subject) const {
  if (!names_cases()) return generate_cases(subject, selection_.tier);
  std::vector<Case> cases;
  std::ranges::copy_if(named_cases_, std::back_inserter(cases),
                       [&](const Case& test) { return test.subject.of_cell() == subject; });
  return cases;
}

std::vector<CompactCase> Plan::graphs_of(const Subject& subject, const Vocabulary& vocabulary,
                                         size_t most) const {
  if (selection_.max_shapes != 0) most = std::min(most, selection_.max_shapes);
  const size_t count =
      selection_.graphs != 0 ? selection_.graphs : graphs_in_tier(subject, selection_.tier);
  return generate_graphs(catalogue_, subject, vocabulary, std::min(count, most), calls_for_graphs_);
}

std::vector<CompactCase> Plan::graphs_for(const Subject& subject,
                                          const std::vector<const Claim*>& claims,
                                          size_t most) const {
  const auto any_claim = [&](auto holds) {
    return std::ranges::any_of(claims, [&](const Claim* claim) { return holds(*claim->graphs()); });
  };
  return graphs_of(
      subject,
      {.has_op =
           [&](const Spec& spec) {
             return any_claim(
                 [&](const GraphClaim& one) { return one.has_op(spec, subject.dtype); });
           },
       .allows =
           [&](const Case& step) {
             return any_claim([&](const GraphClaim& one) { return one.allows(step); });
           },
       .takes = [&](const Case& graph) { return claim_for(claims, graph) != nullptr; },
       .has_dynamic_extents = std::ranges::any_of(
           claims, [](const Claim* claim) { return claim->has_feature(OC_DYNAMIC_EXTENTS); })},
      most);
}

std::vector<Case> Plan::within_shape_limit(std::vector<Case> cases) const {
  if (!limits_shapes()) return cases;
  return with_few_shapes(std::move(cases), selection_.max_shapes);
}

}  // namespace opconform
