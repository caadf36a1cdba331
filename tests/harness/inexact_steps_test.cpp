// Definitions are written for exact inputs, but as steps they get balls. Wherever in those the
// true inputs lie, the exact results must be among those that the step accepts.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/data/inputs.hpp"
#include "harness/generate/suite.hpp"
#include "reference/admission.hpp"
#include "reference/composition/inexact_step.hpp"
#include "reference/evaluate.hpp"
#include "support/builtin_specs.hpp"

namespace opconform::test {
namespace {

/// As wide as bfloat16's rounding, so that balls often span a jump.
constexpr double kRelativeRadius = 0x1p-8;
constexpr int kPointsPerCall = 4;
constexpr int64_t kMostElements = 400;

void blur(Tensor& tensor) {
  for (Ball& x : tensor.reals) {
    const bool is_ordinary = std::abs(x.value) < 0x1p20 && std::abs(x.value) > 0x1p-20;
    if (is_ordinary) x.radius = kRelativeRadius * std::abs(x.value);
  }
}

void pick_point(Tensor& tensor, RandomKey key) {
  for (size_t i = 0; i < tensor.reals.size(); ++i) {
    Ball& x = tensor.reals[i];
    const double offset = (static_cast<double>(key.with(i).below(9)) - 4) / 4.001;
    if (!x.is_exact()) x = x.value + offset * x.radius;
  }
}

/// Empty if `bound` accepts the values of `exact`, and otherwise the first that it does not.
std::string first_refused(const Value& bound, const Result& exact) {
  const Admission admission(bound, false, {});
  for (size_t i = 0; i < exact.reals.size(); ++i) {
    const Ball got = exact.reals[i];
    // A wide ball stands for several right answers, and its middle need not be one.
    const bool near =
        std::abs(got.value - bound.reals[i].value) <= bound.reals[i].radius + got.radius;
    if (!got.is_unconstrained() && !near &&
        !admission.admits(i, Ball(as_stored(got.value, exact.dtype)))) {
      return fmt::format("element {} is {}, not {} ± {}", i, got.value, bound.reals[i].value,
                         bound.reals[i].radius);
    }
  }
  for (size_t i = 0; i < exact.integers.size(); ++i) {
    if (!admission.admits(i, exact.integers[i]))
      return fmt::format("element {} is {}", i, exact.integers[i].value);
  }
  return "";
}

struct Tally {
  std::vector<std::string> refusals;
  int64_t bound = 0;
  int64_t free = 0;
};

void check_case(const Case& test, Tally& tally) {
  const Spec& spec = *test.subject.spec;
  const bool forward = test.subject.direction == Direction::forward;
  const Step step{.op = *spec.op,
                  .partial = std::ranges::any_of(
                      spec.inputs, [](const InputSpec& input) { return !input.avoid.empty(); })};
  const Precision precision{test.subject.dtype, &spec.figures};
  InexactCall call{make_call(test.subject, test.calls[0], 0)};
  std::vector<Tensor> cotangents;
  if (!forward) {
    cotangents =
        make_cotangents(test.subject, test.calls[0], evaluate(step.op, call, precision).results, 0);
  }
  std::vector<Value> values(call.inputs.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (call.has(i) && !spec.input_at(i).avoid.contains(Avoid::disorder)) blur(*call.inputs[i]);
    if (call.has(i)) values[i] = Value(Result{call.input(i)});
    call.values.push_back(call.has(i) ? &values[i] : nullptr);
  }
  std::ranges::for_each(cotangents, blur);
  const std::vector<Value> bounds = forward ? evaluate_step(step, call, precision)
                                            : differentiate_step(step, call, cotangents, precision);
  for (const Value& bound : bounds) {
    for (size_t i = 0; i < bound.reals.size() + bound.integers.size(); ++i)
      ++(bound.is_free(i) ? tally.free : tally.bound);
  }

  for (int point = 0; point < kPointsPerCall; ++point) {
    Call exact = call;
    std::vector<Tensor> exact_cotangents = cotangents;
    const RandomKey key = RandomKey().with(test.id).with(point);
    for (size_t i = 0; i < exact.inputs.size(); ++i) {
      if (exact.has(i)) pick_point(*exact.inputs[i], key.with(i));
    }
    for (Tensor& cotangent : exact_cotangents) pick_point(cotangent, key.with("cotangent"));
    try {
      const Answer answer = forward ? evaluate(step.op, exact, precision)
                                    : differentiate(step.op, exact, exact_cotangents, precision);
      for (size_t i = 0; i < bounds.size(); ++i) {
        const std::string refusal = first_refused(bounds[i], answer.results[i]);
        if (!refusal.empty())
          tally.refusals.push_back(fmt::format("{}, result {}: {}", test.id, i, refusal));
      }
    } catch (const InvalidCall&) {
      ASSERT_TRUE(step.partial) << test.id;
    }
  }
}

bool can_be_a_step(const Case& test) {
  if (test.invalid || test.elements() > kMostElements) return false;
  return std::ranges::none_of(
      test.subject.spec->op->infer(test.calls[0].signature()),
      [](const TensorType& type) { return std::ranges::count(type.shape, kDataDependent) != 0; });
}

Tally check_op(const Spec& spec, Direction direction) {
  Tally tally;
  for (const Case& test : generate_cases({&spec, DType::float32, direction}, Tier::smoke)) {
    if (can_be_a_step(test)) check_case(test, tally);
  }
  return tally;
}

TEST(InexactSteps, EveryOpAcceptsItsResultsFromAnywhereInItsInputsBounds) {
  for (const Spec& spec : builtin_specs().specs()) {
    for (const Direction direction : {Direction::forward, Direction::backward}) {
      if (!spec.has_cell(DType::float32, direction) || spec.op->is_random) continue;
      const Tally tally = check_op(spec, direction);
      EXPECT_THAT(tally.refusals, testing::IsEmpty());
      EXPECT_GE(4 * tally.bound, tally.free) << spec.name << " " << name_of(direction);
    }
  }
}

TEST(InexactSteps, ADefinitionThatDropsRadiiIsFound) {
  Spec spec = builtin_specs().at("sum");
  Op careless = *spec.op;
  careless.forward = [forward = careless.forward](Call call, Answer& answer) {
    for (Ball& x : call.inputs[0]->reals) x.radius = 0;
    forward(call, answer);
  };
  spec.op = &careless;
  EXPECT_FALSE(check_op(spec, Direction::forward).refusals.empty());
}

}  // namespace
}  // namespace opconform::test
