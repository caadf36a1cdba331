#include "harness/device/graph_claim.hpp"

#include "harness/case/graph_case.hpp"
#include "harness/device/device.hpp"
#include "harness/spec/names.hpp"
#include "reference/numbers/declared_accuracy.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

constexpr int64_t kLeastEagerOps = 2;

/// The items of a list of name=values whose names an op has.
std::string items_for(const std::string& list, const std::vector<std::string>& names) {
  std::string kept;
  for (const std::string& item : split(list, ' ')) {
    if (std::ranges::count(names, split_once(item, '=').first) != 0) kept += item + " ";
  }
  return kept;
}

}  // namespace

GraphClaim::GraphClaim(const Device& compiler, const Catalogue& catalogue, const wire::Claim& given,
                       std::set<std::string>& unknown_ops)
    : device_(compiler), mode_(Mode::graph) {
  if (given.graph_ops.empty() || (given.modes & OC_GRAPH) == 0)
    throw InputError("a claim of graphs needs graph mode, and the list of its ops");
  wire::Claim one = given;
  one.graph_ops.clear();
  one.directions = OC_FORWARD;
  std::vector<std::string> attributes;
  for (const std::string& item : split(given.graph_ops, ' ')) {
    const auto [op, dtypes] = split_once(item, '=');
    const Spec* spec = catalogue.find(op);
    if (spec == nullptr) {
      unknown_ops.insert(op);
      continue;
    }
    one.dtypes = dtypes.empty() ? given.dtypes : dtypes;
    one.attribute_values = items_for(given.attribute_values, names_of(spec->attributes));
    one.operand_dtypes = items_for(given.operand_dtypes, names_of(spec->inputs));
    by_op_.try_emplace(spec, *spec, one, 0, Relaxations{});
    std::ranges::move(names_of(spec->attributes), std::back_inserter(attributes));
  }
  for (const std::string& item : split(given.attribute_values, ' ')) {
    if (items_for(item, attributes).empty())
      throw InputError(unknown_name("attribute", split_once(item, '=').first, attributes));
  }
}

std::vector<const Claim*> GraphClaim::claims_alone(const Subject& subject) const {
  std::vector<const Claim*> claims = device_.claims_covering(subject, mode_);
  return claims.empty() && mode_ == Mode::graph ? device_.claims_covering(subject, Mode::eager)
                                                : claims;
}

const Claim* GraphClaim::claim_alone(const Case& step) const {
  return claim_for(claims_alone(step.subject), step);
}

bool GraphClaim::has_op(const Spec& spec, DType dtype) const {
  if (mode_ == Mode::eager) return !claims_alone({&spec, dtype}).empty();
  const auto claim = by_op_.find(&spec);
  return claim != by_op_.end() && claim->second.covers({&spec, dtype}, mode_);
}

bool GraphClaim::compiles(const Case& step) const {
  const Spec& spec = *step.subject.spec;
  const CallCase& call = step.calls.front();
  const auto is_claimed = [&](DType dtype) { return has_op(spec, dtype); };
  // An op such as dequantize takes no floats as its data, and goes by the dtype of its result.
  const bool goes_by_result = std::ranges::none_of(spec.dtypes, is_float);
  if (!is_claimed(step.subject.dtype) &&
      !(goes_by_result && is_float(spec.op->infer(call.signature())[0].dtype) &&
        is_claimed(spec.op->infer(call.signature())[0].dtype)))
    return false;
  return by_op_.at(&spec).selects(step) &&
         std::ranges::all_of(call.attributes.entries(), [&](const auto& attribute) {
           const DType* named = std::get_if<DType>(&attribute.second);
           return named == nullptr || is_claimed(*named);
         });
}

bool GraphClaim::allows(const Case& step) const {
  const std::vector<const Claim*> alone = claims_alone(step.subject);
  if (mode_ == Mode::graph && !compiles(step)) return false;
  return (mode_ == Mode::graph && alone.empty()) || claim_for(alone, step) != nullptr;
}

bool GraphClaim::selects(const Case& graph) const {
  return std::ranges::all_of(graph.graph->by_size, [&](const GraphCalls& at_size) {
    return std::ranges::all_of(at_size.calls, [&](const StepCall& call) {
      // A compiler adds up gradients by itself.
      return (call.adds_gradients && mode_ == Mode::graph) || allows(call.test);
    });
  });
}

Relaxations GraphClaim::with_those_of_steps(Relaxations relaxations, const Case& graph) const {
  for (const StepCall& call : graph.graph->in_run(0).calls) {
    const Claim* claim = claim_alone(call.test);
    if (claim == nullptr) continue;
    // What one op promises beyond the spec does not bind the others.
    relaxations =
        relaxations.with(without_tighter(claim->relaxations(), graph.subject.spec->figures));
  }
  return relaxations;
}

std::vector<wire::Claim> eager_graph_claims(const Device& device, const Catalogue& catalogue) {
  std::vector<wire::Claim> claims;
  for (const Subject& subject : subjects_of(*catalogue.graphs())) {
    wire::Claim claim{.op = subject.spec->name,
                      .dtypes = std::string(name_of(subject.dtype)),
                      .directions = abi_direction(subject.direction),
                      .modes = OC_EAGER};
    int64_t ops = 0;
    for (const Spec& spec : catalogue.specs()) {
      const auto forward = device.claims_covering({&spec, subject.dtype}, Mode::eager);
      if (forward.empty() || !can_be_step(spec) || spec.is_extension()) continue;
      ops += device.claims_covering({&spec, subject.dtype, subject.direction}, Mode::eager).empty()
                 ? 0
                 : 1;
      claim.features |= forward.front()->given().features & (OC_HOST_SHAPES | OC_OWN_OUTPUTS);
    }
    if (ops >= kLeastEagerOps) claims.push_back(std::move(claim));
  }
  return claims;
}

}  // namespace opconform
