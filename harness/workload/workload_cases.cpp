#include "harness/workload/workload_cases.hpp"

#include <unordered_set>

#include "harness/case/case_id.hpp"
#include "harness/data/repetition.hpp"
#include "harness/generate/variations.hpp"
#include "harness/workload/neighbours.hpp"

namespace opconform {
namespace {

/// Other values may cost the reference this much, or four times what ordinary ones do.
constexpr int64_t kNegligibleReferenceCost = 4'000'000;
/// A call above this cost gets only one set of tight values.
constexpr int64_t kCostOfHeavy = 1 << 23;
constexpr int64_t kEnoughDraws = 2048;

/// Values under which the bound of a long sum still shows one lost term.
std::vector<CallCase> with_tight_values(const Subject& subject, const CallCase& exact) {
  const Spec& spec = *subject.spec;
  std::vector<CallCase> calls;
  for (const TraitsByInput& traits : spec.models.values) {
    if (CallCase call = exact; with_traits(subject, traits)(call)) calls.push_back(std::move(call));
  }
  if (spec.op->moves_data || spec.op->is_random) return calls;
  const bool has_hard_points = spec.op->elementwise && !spec.hard_points.empty();
  if (spec.op->elementwise && !has_hard_points) return calls;
  CallCase& call =
      calls.emplace_back(with_values(spec, exact, {has_hard_points ? "hard" : "whole"}));
  if (subject.direction == Direction::backward) call.cotangent_values = {"whole"};
  return calls;
}

/// One NaN spoils a whole sum, so an op that sums gets just one.
std::optional<CallCase> with_special_values(const Subject& subject, CallCase call) {
  const Spec& spec = *subject.spec;
  // A gradient that meets a special value is free.
  if (subject.direction == Direction::backward || spec.op->is_random || call.inputs.empty())
    return std::nullopt;
  if (spec.op->elementwise || spec.op->moves_data) return with_values(spec, call, {"sprinkled"});
  if (!is_float(subject.dtype)) return std::nullopt;
  call.inputs[spec.cell_input]->values = {"spot", {0.5, kNaN}};
  return call;
}

/// A few draws can show only an impossible value, so such a call also runs with more rows.
std::optional<CallCase> with_enough_draws(const Case& exact) {
  const Spec& spec = *exact.subject.spec;
  CallCase call = exact.calls.front();
  if (!spec.op->is_random) return std::nullopt;
  const int64_t draws = element_count(spec.op->infer(call.signature())[0].shape);
  if (draws == 0 || draws >= kEnoughDraws) return std::nullopt;
  // Calls of other shapes can grow into the same one, and each needs a case of its own.
  call.attributes.set(kSeedAttribute, RandomKey().with(exact.id).below(1 << 20));
  const auto with_more_rows = [&](Shape shape) {
    if (shape.size() < 2) shape.insert(shape.begin(), 1);
    shape[0] *= kEnoughDraws / draws + 1;
    return shape;
  };
  if (!call.inputs.empty()) {
    Operand& first = *call.inputs[0];
    if (first.values.pattern == "data") return std::nullopt;
    first.shape = with_more_rows(first.shape);
  } else if (const auto* shape = std::get_if<Shape>(call.attributes.find("shape"))) {
    call.attributes.set("shape", with_more_rows(*shape));
  } else {
    call.attributes.set("n", kEnoughDraws);
  }
  call.result_layout = call.cotangent_layout = {};
  return call;
}

class WorkloadCases {
 public:
  explicit WorkloadCases(const std::vector<Workload>& workloads) {
    for (const Workload& workload : workloads) {
      for (const TracedCall& call : workload.calls) {
        if (!call.exact) continue;
        std::shared_ptr<CallOfModel>& owner = owners_[call.exact->id];
        if (!owner) owner = std::make_shared<CallOfModel>(CallOfModel{call.exact->id});
        owner->modules.insert(call.report.modules.begin(), call.report.modules.end());
        add(call, call.exact->calls, "exact", Significance::verifies);
      }
    }
  }

  void add_values(const TracedCall& call, Tier tier) {
    const Subject& subject = call.exact->subject;
    const CallCase& exact = call.exact->calls.front();
    const bool is_heavy = bulk_cost_of(*subject.spec, exact) > kCostOfHeavy;
    if (const auto more = with_enough_draws(*call.exact))
      add_variation(call, *more, "draws", Significance::verifies);
    if (call.recorded) add(call, {*call.recorded}, "recorded", Significance::verifies);
    for (const CallCase& tight : with_tight_values(subject, exact)) {
      const bool is_added = add_variation(call, tight, "tight", Significance::verifies);
      if (is_added && tier != Tier::deep && (is_heavy || tier == Tier::smoke)) break;
    }
    if (const auto special = with_special_values(subject, exact); special && tier != Tier::smoke)
      add_variation(call, *special, "special", Significance::can_refute);
  }

  void add_neighbours(const Workload& workload) {
    std::set<size_t> followed;
    for (const TracedCall& call : workload.calls) {
      if (call.follows) followed.insert(*call.follows);
    }
    for (size_t i = 0; i < workload.calls.size(); ++i) {
      const TracedCall& call = workload.calls[i];
      if (!call.exact || !call.follows || !workload.calls[*call.follows].exact) continue;
      for (const Case& test : neighbouring_sizes(*workload.calls[*call.follows].exact, *call.exact,
                                                 !followed.contains(i)))
        add(call, test.calls, "neighbour", Significance::only_if_wrong);
    }
  }

  std::vector<Case> cases;

 private:
  /// Scalars, and whatever else the workload gives values, keep them.
  bool add_variation(const TracedCall& call, CallCase varied, std::string_view generator,
                     Significance significance) {
    const CallCase& exact = call.exact->calls.front();
    for (size_t i = 0; i < exact.inputs.size(); ++i) {
      if (exact.inputs[i] && exact.inputs[i]->values != Values{})
        varied.inputs[i]->values = exact.inputs[i]->values;
    }
    const Case test{.subject = call.exact->subject, .calls = {std::move(varied)}};
    return reference_cost_of(test) <=
               std::max(kNegligibleReferenceCost, 4 * reference_cost_of(*call.exact)) &&
           add(call, test.calls, generator, significance);
  }

  bool add(const TracedCall& call, std::vector<CallCase> calls, std::string_view generator,
           Significance significance) {
    Case test{.subject = call.exact->subject,
              .calls = std::move(calls),
              .generator = generator,
              .of_model = owners_.at(call.exact->id),
              .significance = significance};
    test.id = case_id(test);
    if (!ids_.insert(test.id).second) return false;
    cases.push_back(std::move(test));
    return true;
  }

  std::map<std::string, std::shared_ptr<CallOfModel>> owners_;
  std::unordered_set<std::string> ids_;
};

}  // namespace

std::vector<Case> cases_of_workloads(const std::vector<Workload>& workloads, Tier tier) {
  WorkloadCases all(workloads);
  for (const Workload& workload : workloads) {
    for (const TracedCall& call : workload.calls) {
      if (call.exact) all.add_values(call, tier);
    }
  }
  for (const Workload& workload : workloads) {
    if (tier != Tier::smoke) all.add_neighbours(workload);
  }
  return std::move(all.cases);
}

}  // namespace opconform
