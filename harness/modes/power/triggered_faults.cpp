#include "harness/modes/power/triggered_faults.hpp"

#include <algorithm>

#include "harness/case/case_id.hpp"

namespace opconform {
namespace {

constexpr double kLeastError = 0.005;
constexpr double kMostError = 0.5;
/// In the units of cost_of. Once a witness changes a result, a larger one is tried only up to this.
constexpr int64_t kMostRetryCost = 1'000'000;

/// The least size to cut down to, and the values. The smallest call can hide a fault: a softmax
/// over one element has no gradient to scale. So can ordinary values, when one term of many is
/// lost.
const std::vector<std::pair<int64_t, Values>> kWitnessAttempts{
    {1, {}}, {2, {}}, {2, {"spike", {1}}}, {3, {.draw = 1}}, {5, {.draw = 2}}};

/// Families are equally likely, so that the many cheap ops do not crowd out the few costly ones.
Subject draw_model_subject(const std::vector<Subject>& subjects, RandomKey key) {
  std::map<std::string_view, std::vector<Subject>> families;
  for (const Subject& subject : subjects) families[model_family(subject)].push_back(subject);
  return key.with("cell").pick(std::next(families.begin(), key.below(families.size()))->second);
}

bool has_sums(const Subject& subject, const CallCase& call) {
  if (subject.spec->name == "batch_norm") return call.attributes.flag("training");
  return model_family(subject) != "others" || subject.spec->family == "convolution";
}

/// The first output, or one of the gradients.
size_t draw_result(const CallCase& call, RandomKey key) {
  std::vector<size_t> wanted;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i] && call.inputs[i]->wanted) wanted.push_back(i);
  }
  return wanted.empty() ? 0 : key.pick(wanted);
}

std::vector<wire::Option> draw_effect(const Subject& subject, const CallCase& call, RandomKey key) {
  const bool either = key.with("form").below(2) == 0;
  const wire::Option result{"result", std::to_string(draw_result(call, key.with("result")))};
  switch (key.below(has_sums(subject, call) ? 3 : 2)) {
    case 0: {
      const double error = kLeastError * std::pow(kMostError / kLeastError, key.with("by").unit());
      const double two_ulps = 2 * format_of(subject.dtype).epsilon;
      return {{"effect", "scaled"},
              result,
              {"ppm", std::to_string(std::llround(1e6 * std::max(error, two_ulps)))}};
    }
    case 1:
      return {{"effect", either ? "last_row" : "last_column"}, result};
    default:
      return {{"effect", "lost_tile"},
              {"tile", std::to_string(either ? 1 : 1 << key.with("tile").between(4, 7))}};
  }
}

}  // namespace

GenericFault draw_triggered_fault(const RunContext& context, const std::vector<Subject>& subjects,
                                  RandomKey key) {
  const Subject subject = draw_model_subject(subjects, key.with("subject"));
  const ModelCall model = draw_model_call(subject, key.with("call"));
  const Trigger trigger =
      draw_trigger(model, key.with("traits").between(2, 3), key.with("trigger"));
  GenericFault fault{.kind = "triggered",
                     .options = {{"trigger", trigger.text()}, {"op", subject.spec->name}},
                     .trigger = trigger};
  std::ranges::move(draw_effect(subject, model.call(), key.with("effect")),
                    std::back_inserter(fault.options));

  const std::unique_ptr<Device> faulty = load_faulty(context, fault.options);
  for (const auto& [least, values] : kWitnessAttempts) {
    Case test{.subject = subject,
              .calls = {with_values(*subject.spec, cut_down(model, trigger, least), values)}};
    // Indices are drawn again too, since a lone target may be the ignored one.
    for (auto& input : test.calls[0].inputs) {
      if (input) input->values.draw = values.draw;
    }
    test.id = case_id(test);
    if (fault.evidence != Evidence::none && cost_of(*subject.spec, test.calls[0]) > kMostRetryCost)
      break;
    const Evidence evidence =
        is_testable(subject, test.calls[0]) ? evidence_of(context, *faulty, test) : Evidence::none;
    if (fault.witness.calls.empty() || evidence > fault.evidence) {
      fault.witness = std::move(test);
      fault.evidence = evidence;
    }
    if (evidence == Evidence::fails) break;
  }
  return fault;
}

}  // namespace opconform
