#include "harness/data/prepared.hpp"

#include <fmt/format.h>

#include "harness/data/case_limits.hpp"
#include "harness/data/graph_data.hpp"
#include "harness/data/inputs.hpp"
#include "harness/data/poison.hpp"
#include "reference/admission.hpp"
#include "reference/complex_tensor.hpp"
#include "reference/evaluate.hpp"
#include "reference/numeric_gradient.hpp"

namespace opconform {
namespace {

/// The most work for one input's numeric gradient, in elements of forward evaluations.
constexpr int64_t kNumericGradientBudget = 12'000;

StoredTensor stored(const Tensor& tensor) { return {tensor, encode(tensor)}; }

StoredTensor poisoned(const Result& result) { return {result, poison_for(result)}; }

bool constrains(const PreparedCall& prepared) {
  bool answer_is_zero = true;
  for (size_t index = 0; index < prepared.poison.size(); ++index) {
    if (!prepared.poison[index]) continue;
    const Result& result = prepared.answer.results[index];
    if (result.drawn) return std::ranges::any_of(prepared.answer.checks, &Check::constrains);
    if (result.integers.size() > result.free_integers.size()) return true;
    answer_is_zero &= result.integers.empty();
    const Admission admission(result, false, {});
    for (size_t i = 0; i < result.reals.size(); ++i) {
      if (!admission.admits(i, Ball(0))) return true;
      answer_is_zero &=
          result.reals[i].is_finite() && as_stored(result.reals[i].value, result.dtype) == 0;
    }
  }
  // Shares of a tied maximum may each be zero, but not all of them.
  const auto binds = [&](const Check& check) {
    return check.constrains && prepared.applies(check, prepared.answer);
  };
  return answer_is_zero || std::ranges::any_of(prepared.answer.checks, binds);
}

void check_against_numeric_gradient(const Subject& subject, size_t input, PreparedCall& prepared) {
  const Spec& spec = *subject.spec;
  if (prepared.call.input(input).count() > kNumericGradientBudget) return;
  const std::vector<Ball> numeric = numeric_gradient(*spec.op, prepared.call, prepared.cotangents,
                                                     input, spec.figures, kNumericGradientBudget);
  std::vector<Ball>& analytic = prepared.answer.results[input].reals;
  const Reconciliation outcome = reconcile(analytic, numeric);
  prepared.has_numeric_gradient |= outcome.compared > 0;
  if (!outcome.disagreement) return;
  const int64_t i = *outcome.disagreement;
  throw std::runtime_error(fmt::format(
      "the reference's gradients of {}{} disagree: analytic {} ± {:.2g}, numeric {} ± {:.2g}",
      spec.input_name(input), describe_position(prepared.call.input(input), i), analytic[i].value,
      analytic[i].radius, numeric[i].value, numeric[i].radius));
}

void prepare_backward(const Subject& subject, const CallCase& description, uint64_t seed,
                      PreparedCall& prepared) {
  const Precision precision = subject.spec->precision(subject.dtype);
  Answer forward = evaluate(*subject.spec->op, prepared.call, precision);
  prepared.cotangents = make_cotangents(subject, description, forward.results, seed);
  for (const Result& output : forward.results) prepared.stored_outputs.emplace_back(stored(output));
  for (const Tensor& cotangent : prepared.cotangents) {
    const bool is_sent =
        is_float(cotangent.dtype) &&
        !subject.spec->outputs_without_gradient.contains(prepared.stored_cotangents.size());
    prepared.stored_cotangents.push_back(is_sent ? std::optional(stored(cotangent)) : std::nullopt);
  }
  prepared.answer = differentiate(*subject.spec->op, prepared.call, std::move(forward),
                                  prepared.cotangents, precision);
  prepared.poison.resize(description.inputs.size());
  for (size_t input = 0; input < description.inputs.size(); ++input) {
    if (!description.inputs[input] || !description.inputs[input]->wanted) continue;
    // The gradient of each of a graph's ops is checked in that op's own cases.
    if (!subject.is_graph()) check_against_numeric_gradient(subject, input, prepared);
    prepared.poison[input] = poisoned(prepared.answer.results[input]);
  }
}

void prepare_forward(const Subject& subject, PreparedCall& prepared) {
  prepared.answer = answer_for(subject, prepared.call, {}, {});
  for (const Result& result : prepared.answer.results)
    prepared.poison.emplace_back(poisoned(result));
}

PreparedCall prepare_call(const Case& test, const CallCase& description, uint64_t seed) {
  PreparedCall prepared{.call = test.graph
                                    ? make_graph_call(test, &description - test.calls.data(), seed)
                                    : make_call(test.subject, description, seed)};
  for (const auto& input : prepared.call.inputs)
    prepared.stored_inputs.push_back(input ? std::optional(stored(*input)) : std::nullopt);
  if (test.invalid) return prepared;

  if (test.subject.direction == Direction::backward) {
    prepare_backward(test.subject, description, seed, prepared);
  } else {
    prepare_forward(test.subject, prepared);
  }
  prepared.constrains = constrains(prepared);
  return prepared;
}

/// Given strides can spread a few elements over any amount of memory.
bool has_given_strides(const CallCase& call) {
  return call.result_layout.kind == Layout::strides ||
         call.cotangent_layout.kind == Layout::strides ||
         std::ranges::any_of(call.inputs, [](const auto& input) {
           return input && input->layout.kind == Layout::strides;
         });
}

bool may_be_large(const Case& test) {
  if (std::ranges::any_of(test.calls, has_given_strides)) return true;
  if (test.invalid) return test.elements() > kCostOfLarge;
  return std::ranges::any_of(test.calls, [&](const CallCase& call) {
    return bulk_cost_of(*test.subject.spec, call) > kCostOfLarge;
  });
}

/// False if the case has to be prepared as a whole.
bool prepare_distinct_slices(PreparedCase& prepared, uint64_t seed) {
  const Case& test = prepared.test;
  const std::optional<DistinctSlices> distinct = distinct_slices_of(test);
  if (!distinct) return false;
  prepared.skipped = exceeds_limits(test, {&distinct->call, 1}).value_or("");
  if (!prepared.skipped.empty()) return true;
  PreparedCall call = prepare_call(test, distinct->call, seed);
  // Copies of a slice may each break a tie in their own way.
  if (call.answer.ties_elements_together()) return false;
  call.repetition.emplace(test, *distinct, seed);
  prepared.calls.push_back(std::move(call));
  return true;
}

Case forward_of(Case test) {
  test.subject.direction = Direction::forward;
  for (CallCase& call : test.calls) {
    call.cotangent_values = {};
    call.cotangent_layout = call.result_layout = {};
    for (auto& input : call.inputs) {
      if (input) input->wanted = false;
    }
  }
  return test;
}

}  // namespace

bool PreparedCall::applies(const Check& check, const Answer& source) const {
  return std::ranges::all_of(check.members, [&](const Place& member) {
    return poison[member.result] &&
           !source.results[member.result].reals[member.position].is_unconstrained();
  });
}

PreparedCase prepare(Case test, uint64_t seed) {
  PreparedCase prepared{std::move(test)};
  try {
    if (may_be_large(prepared.test)) {
      if (prepare_distinct_slices(prepared, seed)) return prepared;
      prepared.skipped = exceeds_limits(prepared.test, prepared.test.calls).value_or("");
      if (!prepared.skipped.empty()) return prepared;
    }
    for (const CallCase& call : prepared.test.calls) {
      const bool is_repeat = !prepared.calls.empty() && call == prepared.test.calls.front();
      prepared.calls.push_back(is_repeat ? prepared.calls.front()
                                         : prepare_call(prepared.test, call, seed));
    }
    const Subject& subject = prepared.test.subject;
    if (subject.spec->op->is_random && subject.direction == Direction::backward)
      prepared.forward = std::make_shared<PreparedCase>(prepare(forward_of(prepared.test), seed));
  } catch (const std::exception& error) {
    prepared.error = error.what();
  }
  return prepared;
}

PreparedCase prepare_with(Case test, Call call, StoredTensor input) {
  PreparedCase prepared{std::move(test)};
  PreparedCall& only = prepared.calls.emplace_back(PreparedCall{.call = std::move(call)});
  only.stored_inputs.emplace_back(std::move(input));
  prepare_forward(prepared.test.subject, only);
  return prepared;
}

PreparedCall prepare_unpoisoned(const Subject& subject, Call call) {
  PreparedCall prepared{.call = std::move(call)};
  prepared.answer = answer_for(subject, prepared.call, {}, {});
  for (const Result& result : prepared.answer.results)
    prepared.poison.emplace_back(StoredTensor{result});
  prepared.constrains = constrains(prepared);
  return prepared;
}

Answer answer_for(const Subject& subject, const Call& call, const std::vector<Tensor>& cotangents,
                  Relaxations relaxations) {
  const Op& op = *subject.spec->op;
  const Precision precision = subject.spec->precision(subject.dtype, relaxations);
  return subject.direction == Direction::forward ? evaluate(op, call, precision)
                                                 : differentiate(op, call, cotangents, precision);
}

std::string result_name(const Subject& subject, size_t result) {
  const Spec& spec = *subject.spec;
  if (subject.direction == Direction::backward) return "grad " + spec.input_name(result);
  return spec.output_name(result);
}

}  // namespace opconform
