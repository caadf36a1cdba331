// However many corners a device declares, its results stay numbers, and stay in their op's range.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "harness/data/inputs.hpp"
#include "harness/data/prepared.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/generate/suite.hpp"
#include "reference/admission.hpp"
#include "support/builtin_specs.hpp"

namespace opconform::test {
namespace {

/// Each alone, both kinds of narrow step together, and all at once.
std::vector<Relaxations> declarations() {
  std::vector<Relaxations> sets;
  Relaxations all;
  for (size_t i = 0; i < kRelaxationNames.size(); ++i) {
    sets.push_back(Relaxations().with(static_cast<Relaxation>(i)));
    all = all.with(sets.back());
  }
  sets.push_back(
      Relaxations().with(Relaxation::narrow_accumulate).with(Relaxation::narrow_intermediates));
  sets.push_back(all);
  return sets;
}

/// The first call of a case, and its strict answer.
struct Example {
  Case test;
  Call call;
  std::vector<Tensor> cotangents;
  Answer strict;

  explicit Example(Case given)
      : test(std::move(given)), call(make_call(test.subject, test.calls[0], 0)) {
    if (test.subject.direction == Direction::backward) {
      const Answer outputs = answer_for({test.subject.spec, test.subject.dtype}, call, {}, {});
      cotangents = make_cotangents(test.subject, test.calls[0], outputs.results, 0);
    }
    strict = under({});
  }

  [[nodiscard]] Answer under(Relaxations declared) const {
    return answer_for(test.subject, call, cotangents, declared);
  }

  /// How many elements may hold `junk` only thanks to the relaxations.
  [[nodiscard]] int64_t newly_admitting(double junk, const Answer& relaxed,
                                        Relaxations declared) const {
    int64_t count = 0;
    for (size_t result = 0; result < relaxed.results.size(); ++result) {
      const Admission before(strict.results[result], false, {});
      const Admission after(relaxed.results[result], false, declared);
      for (int64_t i = 0; i < std::ssize(relaxed.results[result].reals); ++i)
        count += after.admits(i, Ball(junk)) && !before.admits(i, Ball(junk)) ? 1 : 0;
    }
    return count;
  }

  void expect_to_refuse(std::vector<double> junk) const {
    junk.push_back(kNaN);
    for (const Relaxations declared : declarations()) {
      const Answer relaxed = under(declared);
      for (const double value : junk) {
        EXPECT_EQ(newly_admitting(value, relaxed, declared), 0)
            << test.id << " admits " << value << " under "
            << testing::PrintToString(declared.names());
      }
    }
  }
};

Example example(const std::string& id) { return Example(parse_case_id(builtin_specs(), id)); }

bool has_ordinary_data(const Case& test) {
  return !test.invalid && std::ranges::all_of(test.calls[0].inputs, [](const auto& input) {
    return !input || input->values.pattern == "ordinary";
  });
}

// bfloat16 has float32's range, so narrow steps overflow no sooner than strict ones.
TEST(RelaxedBounds, OfNoOpAdmitNaNOnOrdinaryData) {
  for (const Spec& spec : builtin_specs().specs()) {
    for (const Direction direction : {Direction::forward, Direction::backward}) {
      if (!spec.has_cell(DType::bfloat16, direction)) continue;
      std::vector<Case> cases = generate_cases({&spec, DType::bfloat16, direction}, Tier::smoke);
      std::erase_if(cases, std::not_fn(has_ordinary_data));
      if (!cases.empty())
        Example(std::ranges::max(cases, {}, &Case::elements)).expect_to_refuse({});
    }
  }
}

struct LongRows {
  std::string op;
  std::string operands;
  /// Values outside the range that the op has for these operands.
  std::vector<double> junk;
};

const std::vector<LongRows> kLongRows{
    {"softmax", "x=2x128", {-0.01, 1.5}},
    {"softmax", "x=2x3000", {-0.01, 1.5}},
    {"softmax", "x=3000:constant", {0.1}},
    {"log_softmax", "x=2x3000", {0.5, -30}},
    {"logsumexp", "x=3000", {3, 30}},
    {"sum", "x=3000:positive", {-1}},
    {"cumsum", "x=3000:positive", {-1}},
    {"prod", "x=3000:range=0.999,1.001", {-0.01}},
    {"mean", "x=3000:positive", {-0.01, 200}},
    {"var", "x=3000", {-0.01}},
    {"std", "x=3000", {-0.01}},
    {"vector_norm", "x=3000", {-0.01}},
    {"layer_norm", "x=2x3000", {-150, 150}},
    {"layer_norm", "x=2x256/weight=256/bias=256", {-300, 300}},
    {"rms_norm", "x=2x3000", {-150, 150}},
    {"group_norm", "x=1x2x1500/groups=1", {-150, 150}},
    {"batch_norm", "x=3000x1/mean=1/variance=1/training=true", {-150, 150}},
    {"mse_loss", "x=1000/target=1000", {-0.01}},
    {"cross_entropy", "logits=2x3000/target=2", {-1}},
    {"binary_cross_entropy_with_logits", "logits=3000/target=3000", {-200}},
    {"avg_pool2d", "x=1x1x40x40:positive/kernel=40,40", {-0.01, 100}},
    {"adaptive_avg_pool2d", "x=1x1x40x40:positive/size=1,1", {-0.01, 100}},
    {"interpolate", "x=1x1x2x60/size=2,90/mode=bilinear", {-6, 6}},
    {"interpolate", "x=1x1x2x600/size=2,90/mode=bicubic", {-100, 100}},
    {"interpolate", "x=1x1x2x600/size=2,90/mode=nearest", {-12, 12}},
    {"grid_sample", "x=1x1x60x60/grid=1x4x4x2", {-6, 6}},
    {"attention", "q=1x1x2x128/k=1x1x16x128/v=1x1x16x4", {-8, 8}},
    {"attention", "q=1x1x1x8/k=1x1x1024x8/v=1x1x1024x2", {-2000, 2000}},
    {"sigmoid", "x=300:range=-30,30", {-0.01, 1.25}},
    {"tanh", "x=300:range=-30,30", {-1.25, 1.25}},
    {"sin", "x=300", {-1.25, 1.25}},
    {"erf", "x=300", {-1.25, 1.25}},
    {"softplus", "x=300", {-0.01}},
    {"log_sigmoid", "x=300", {0.01}},
    {"hardsigmoid", "x=300", {-0.25, 1.25}},
    {"softsign", "x=300", {-1.25, 1.25}},
};

TEST(RelaxedBounds, OfLongRowsStayInTheirOpsRange) {
  for (const auto& [op, operands, junk] : kLongRows) {
    for (const char* dtype : {"/float16", "/bfloat16", "/float32"})
      example(fmt::format("{}{}/forward/{}", op, dtype, operands)).expect_to_refuse(junk);
  }
}

TEST(RelaxedBounds, OfTheGradientsOfLongRowsRefuseNaN) {
  for (const auto& [op, operands, junk] : kLongRows) {
    for (const char* dtype : {"/float16", "/bfloat16"})
      example(fmt::format("{}{}/backward/{}", op, dtype, operands)).expect_to_refuse({});
  }
}

TEST(RelaxedBounds, KeepTheInfinityAtAPole) {
  for (const char* id : {"log/float16/forward/x=1:data=0", "logit/float16/forward/x=2:data=0,1",
                         "pow/float16/forward/x=1:data=0/y=1:data=-1"})
    example(id).expect_to_refuse({0, 100});
}

TEST(RelaxedBounds, OfLogitHoldForTheSmallestNormalNumbers) {
  example("logit/bfloat16/forward/x=1:data=1.5e-38").expect_to_refuse({0});
}

TEST(RelaxedBounds, AdmitNaNWhereANarrowSumOverflows) {
  const Relaxations narrow = Relaxations().with(Relaxation::narrow_accumulate);
  const Example norm = example("layer_norm/float16/forward/x=100:shifted");
  EXPECT_EQ(norm.newly_admitting(kNaN, norm.under(narrow), narrow), 100);
}

TEST(RelaxedBounds, OfAttentionWithCutFactorsRefuseZeros) {
  const Relaxations cut = Relaxations().with(Relaxation::matmul_bf16);
  const Example attention =
      example("attention/bfloat16/forward/q=1x4x1x128/k=1x1x512x128/v=1x1x512x128");
  const Answer relaxed = attention.under(cut);
  EXPECT_LT(attention.newly_admitting(0, relaxed, cut), 480) << "of 512";
  EXPECT_EQ(attention.newly_admitting(4.25, relaxed, cut), 0);
}

}  // namespace
}  // namespace opconform::test
