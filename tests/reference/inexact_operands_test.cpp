// In a fused op, an operand is a ball. The answer must admit the result for every point of it.

#include <gtest/gtest.h>

#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

struct Subject {
  const char* op;
  size_t inputs = 1;
  std::vector<Attributes::Entry> attributes = {};
};

std::ostream& operator<<(std::ostream& out, const Subject& subject) { return out << subject.op; }

std::vector<Subject> subjects() {
  std::vector<Subject> all{{"leaky_relu", 1, {{"slope", -2.5}}},
                           {"elu", 1, {{"alpha", 0.3}}},
                           {"gelu", 1, {{"approximate", std::string("tanh")}}},
                           {"clip", 1, {{"min", -1.0}, {"max", 3.0}}},
                           {"cast", 1, {{"to", DType::int32}}},
                           {"lerp", 3}};
  for (const char* op :
       {"abs",         "neg",    "sign",        "square",    "sqrt",        "rsqrt",    "cbrt",
        "reciprocal",  "exp",    "exp2",        "expm1",     "log",         "log2",     "log10",
        "log1p",       "sin",    "cos",         "tan",       "asin",        "acos",     "atan",
        "sinh",        "cosh",   "tanh",        "asinh",     "acosh",       "atanh",    "erf",
        "erfc",        "erfinv", "lgamma",      "digamma",   "i0",          "i0e",      "i1",
        "i1e",         "floor",  "ceil",        "round",     "trunc",       "isfinite", "signbit",
        "logical_not", "relu",   "sigmoid",     "selu",      "log_sigmoid", "silu",     "softplus",
        "softsign",    "mish",   "hardsigmoid", "hardswish", "logit"})
    all.push_back({op});
  for (const char* op : {"sub", "div", "floor_divide", "remainder", "fmod", "pow", "maximum",
                         "minimum", "atan2", "hypot", "copysign", "logaddexp", "prelu", "equal",
                         "less", "greater_equal", "logical_and", "logical_xor"})
    all.push_back({op, 2});
  return all;
}

/// Around kinks, jumps, poles and turning points. Every probed point of one is a float.
std::vector<Ball> balls(size_t inputs) {
  const std::vector<double> centres =
      inputs == 1 ? std::vector{0.0, 0.0625, 0.5, 0.9375, 1.0, 1.5, 1.5625, 2.0, 3.0, 3.125, 7.25}
                  : std::vector{0.0625, 0.5, 2.0, 7.25};
  std::vector<Ball> all;
  for (const double centre : centres) {
    for (const double radius : {0.0, 0.125, 4.0})
      all.insert(all.end(), {Ball(centre, radius), Ball(-centre, radius)});
  }
  return all;
}

/// `call` with each operand at one of `steps` + 1 evenly spaced points, named by a digit of
/// `index`.
Call at_point(Call call, int index, int steps) {
  for (auto& input : call.inputs) {
    for (Ball& x : input->reals) {
      if (!x.is_exact()) x = x.low() + 2 * x.radius * (index % (steps + 1)) / steps;
    }
    index /= steps + 1;
  }
  return call;
}

testing::AssertionResult admits(const Answer& answer, const Answer& particular) {
  for (size_t k = 0; k < answer.results.size(); ++k) {
    const Admission admission(answer.results[k], false, {});
    const Result& one = particular.results[k];
    const bool admitted = is_float(one.dtype)
                              ? one.reals[0].is_unconstrained() ||
                                    admission.admits(0, Ball(as_stored(one.number(0), one.dtype)))
                              : admission.admits(0, one.integers[0]);
    if (!admitted) return testing::AssertionFailure() << "result " << k << " is " << one.number(0);
  }
  return testing::AssertionSuccess();
}

class InexactOperands : public testing::TestWithParam<Subject> {};

TEST_P(InexactOperands, AdmitTheResultAndGradientsOfEveryPoint) {
  const Subject& subject = GetParam();
  const Op& op = *find_op(subject.op);
  const std::vector<Ball> choices = balls(subject.inputs);
  const int steps = subject.inputs == 1 ? 64 : subject.inputs == 2 ? 8 : 2;
  const Precision exact_range = precision(DType::float32, {}, true);
  const std::vector<Tensor> cotangents{tensor({1.5})};
  // Every 29th triple is plenty.
  const size_t stride = subject.inputs == 3 ? 29 : 1;
  int constrained = 0;
  for (size_t choice = 0; choice < std::pow(choices.size(), subject.inputs); choice += stride) {
    Call arguments = call(std::vector(subject.inputs, tensor({0})), subject.attributes);
    testing::Message operands;
    for (size_t rest = choice; auto& input : arguments.inputs) {
      const Ball x = input->reals[0] = choices[rest % choices.size()];
      operands << x.value << " ± " << x.radius << "; ";
      rest /= choices.size();
    }
    const Answer answer = evaluate(op, arguments, exact_range);
    const bool is_real = is_float(answer.results[0].dtype);
    if (is_real && answer.results[0].reals[0].is_unconstrained()) continue;
    ++constrained;
    const Answer gradients =
        is_real ? differentiate(op, arguments, cotangents, exact_range) : Answer{};
    for (int index = 0; index < std::pow(steps + 1, subject.inputs); ++index) {
      const Call point = at_point(arguments, index, steps);
      ASSERT_TRUE(admits(answer, evaluate(op, point, exact_range))) << operands << index;
      if (!is_real) continue;
      ASSERT_TRUE(admits(gradients, differentiate(op, point, cotangents, exact_range)))
          << "backward: " << operands << index;
    }
  }
  EXPECT_GT(constrained, 30);
}

INSTANTIATE_TEST_SUITE_P(Elementwise, InexactOperands, testing::ValuesIn(subjects()),
                         [](const auto& info) { return info.param.op; });

Tensor one_ball(Ball x) {
  Tensor made = tensor({0});
  made.reals[0] = x;
  return made;
}

TEST(InexactOperand, LeavesAComparisonOpenOnlyWhereTheBallsMeet) {
  const auto less_than_one = [](Ball x) {
    return evaluate(*find_op("less"), call({one_ball(x), tensor({1})}), precision());
  };
  EXPECT_TRUE(accepts(less_than_one({0.9, 0.2}), {{0}}));
  EXPECT_FALSE(accepts(less_than_one({0.7, 0.2}), {{0}}));
}

TEST(InexactOperand, CastsToEveryIntegerThatItReachesHoweverMany) {
  const Answer answer = evaluate(
      *find_op("cast"), call({one_ball({1e6, 1000})}, {{"to", DType::int32}}), precision());
  EXPECT_TRUE(accepts(answer, {{999'000}}));
  EXPECT_FALSE(accepts(answer, {{1'001'001}}));
}

}  // namespace
}  // namespace opconform::test
