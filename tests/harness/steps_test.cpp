#include <gmock/gmock.h>

#include "harness/generate/suite.hpp"
#include "reference/influence.hpp"
#include "support/builtin_specs.hpp"
#include "support/reference_calls.hpp"
#include "support/scratch_folder.hpp"

namespace opconform::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kRows = R"("inputs": [
    {"name": "x", "shape": ["...", "n"], "dtypes": ["float16", "float32"], "differentiable": true},
    {"name": "b", "shape": ["n"], "dtype": "x", "differentiable": true}], )";
const std::string kAdd = R"({"op": "add", "inputs": ["x", "b"], "output": "t"})";

/// A spec in which `more` follows the step t = add(x, b).
std::string after_add(const std::string& more, const std::string& keys = "") {
  return kRows + keys + R"("steps": [)" + kAdd + ", " + more + "]";
}

class Steps : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& keys) {
    folder_.write(name + ".json", R"({"name": ")" + name + "\", " + keys + "}");
  }

  const Spec& load(const std::string& keys) {
    write("fused", keys);
    catalogue_.emplace(SOURCE_DIR "/op_specs", std::vector<std::filesystem::path>{folder_.path()});
    check_generates_cases(catalogue_->at("fused"));
    return catalogue_->at("fused");
  }

 private:
  ScratchFolder folder_;
  std::optional<Catalogue> catalogue_;
};

Answer run(const Spec& spec, const Call& call) {
  return evaluate(*spec.op, call, spec.precision(call.input(0).dtype));
}

Tensor half(const std::vector<double>& values) { return tensor(values, {-1}, DType::float16); }

TEST_F(Steps, ABadOneGetsFilePointerAndCause) {
  const std::string scale =
      R"("attributes": [{"name": "alpha", "type": "bool", "default": true}],)";
  const std::vector<std::pair<std::string, std::string>> flawed{
      {after_add(R"({"op": "gellu", "inputs": ["t"], "output": "y"})"),
       R"(/steps/1/op: unknown op "gellu"; did you mean "gelu"?)"},
      {after_add(R"({"op": "fused", "inputs": ["t", "b"], "output": "y"})"),
       "/steps/1/op: the steps form a cycle: fused -> fused"},
      {after_add(R"({"op": "add", "inputs": ["t", "y"], "output": "y"})"),
       R"(/steps/1/inputs/1: "y" is not computed yet: steps run in order, with no cycle)"},
      {after_add(R"({"op": "exp", "inputs": ["tt"], "output": "y"})"),
       R"(/steps/1/inputs/0: unknown value "tt")"},
      {after_add(R"({"op": "exp", "inputs": ["t"], "output": "t"})"),
       R"(/steps/1/output: "t" is defined twice)"},
      {after_add(R"({"op": "exp", "inputs": ["t"], "output": "x"})"),
       R"(/steps/1/output: "x" is defined twice)"},
      {after_add(R"({"op": "exp", "inputs": ["x"], "output": "y"})"),
       "/steps/0: this step is unused"},
      {kRows + R"("steps": [{"op": "exp", "inputs": ["x"], "output": "y"}])",
       "/inputs/1: this input is unused"},
      {after_add(R"({"op": "mul", "inputs": ["t"], "output": "y"})"),
       "/steps/1/inputs: mul takes the inputs (x, y), but is given 1"},
      {after_add(R"({"op": "mul", "inputs": ["t", null], "output": "y"})"),
       R"(/steps/1/inputs/1: the input "y" of mul is not optional)"},
      {after_add(R"({"op": "topk", "inputs": ["t"], "attributes": {"k": 1}, "output": "y"})"),
       "/steps/1: topk has the outputs (values, indices), but the step names 1"},
      {after_add(R"({"op": "topk", "inputs": ["t"], "outputs": ["y", "i"]})"),
       R"(/steps/1: topk needs the attribute "k")"},
      {after_add(R"({"op": "elu", "inputs": ["t"], "attributes": {"alhpa": 1}, "output": "y"})"),
       R"(/steps/1/attributes/alhpa: unknown key "alhpa")"},
      {after_add(R"({"op": "elu", "inputs": ["t"], "attributes": {"alpha": "$a"}, "output": "y"})"),
       R"(/steps/1/attributes/alpha: unknown attribute of fused "a")"},
      {after_add(
           R"({"op": "elu", "inputs": ["t"], "attributes": {"alpha": "$alpha"}, "output": "y"})",
           scale),
       R"(/steps/1/attributes/alpha: "alpha" may have values that the step's float)"},
      {after_add(R"({"op": "elu", "inputs": ["t"], "output": "y"})", scale),
       R"(/steps/1: both fused and elu have the attribute "alpha")"},
      {after_add(R"({"op": "exp", "inputs": ["t"], "output": "y"})", R"("outputs": ["y", "x"],)"),
       "/outputs/1: an output must be the result of a step"},
      {after_add(R"({"op": "exp", "inputs": ["t"], "output": "y"})", R"("reference": "exp",)"),
       R"(/reference: cannot be given with "steps")"},
      {after_add(R"({"op": "less", "inputs": ["t", "x"], "output": "y"})"),
       "/inputs/0/differentiable: the steps give no output a gradient"},
      {after_add(R"({"op": "nonzero", "inputs": ["t"], "output": "y"})",
                 R"("outputs": ["t", "y"],)"),
       "the shape of its output depends on the data"},
      {after_add(R"({"op": "cast", "inputs": ["t"], "attributes": {"to": "int32"}, "output": "i"},
                    {"op": "exp", "inputs": ["i"], "output": "y"})"),
       "/steps/2: exp(int32 ["},
      {R"("inputs": [{"name": "x", "shape": [2, 3], "dtypes": ["float32"]},
                     {"name": "b", "shape": [4], "dtype": "x"}], "steps": [)" +
           kAdd + "]",
       "/steps/0: add(float32 [2, 3], float32 [4]): "},
      {kRows + R"("steps": [])", "/steps: "}};
  for (const auto& entry : flawed) {
    const std::string message = complaint([&] { load(entry.first); });
    EXPECT_THAT(message, HasSubstr("fused.json: /")) << entry.first;
    EXPECT_THAT(message, HasSubstr(entry.second)) << entry.first;
  }
}

TEST_F(Steps, MayNameAnotherComposedSpecButNotInACycle) {
  const std::string outer = after_add(R"({"op": "inner", "inputs": ["t", "b"], "output": "y"})");
  write("inner", after_add(R"({"op": "relu", "inputs": ["t"], "output": "y"})"));
  EXPECT_TRUE(accepts(run(load(outer), call({tensor({1, -9}), tensor({2, 3})})), {{5, 0}}));
  write("inner", after_add(R"({"op": "fused", "inputs": ["t", "b"], "output": "y"})"));
  EXPECT_THAT(
      complaint([&] { load(outer); }),
      HasSubstr("inner.json: /steps/1/op: the steps form a cycle: fused -> inner -> fused"));
}

TEST_F(Steps, ADeviceMayRoundBetweenThemOrNot) {
  const Spec& spec = load(after_add(R"({"op": "mul", "inputs": ["t", "t"], "output": "y"})"));
  // In float16 the sum 1.4140625 + 0.00045 rounds down, and its square then does too.
  const Answer answer = run(spec, call({half({1.4140625}), half({0.00045})}));
  EXPECT_TRUE(accepts(answer, {{1.4140625 * 1.4140625}}));
  EXPECT_TRUE(accepts(answer, {{1.4145125 * 1.4145125}}));
  EXPECT_FALSE(accepts(answer, {{2.005}}));
}

TEST_F(Steps, AComparisonOfInexactValuesMayGoEitherWayOnlyWhereTheyAreClose) {
  const Spec& spec = load(after_add(R"({"op": "less", "inputs": ["x", "t"], "output": "grew"},
      {"op": "where", "inputs": ["grew", "x", "b"], "output": "y"})",
                                    R"("outputs": ["y", "grew"],)"));
  const Answer answer = run(spec, call({half({1, 1}), half({0x1p-13, 2})}));
  EXPECT_TRUE(accepts(answer, {{1, 1}, {1, 1}}));
  EXPECT_TRUE(accepts(answer, {{0x1p-13, 1}, {0, 1}}));
  EXPECT_FALSE(accepts(answer, {{1, 2}, {1, 1}}));
  EXPECT_FALSE(accepts(answer, {{1, 1}, {1, 0}}));
}

TEST_F(Steps, APositionIsFreeOnlyWhereTheOrderIsInDoubt) {
  const Spec& spec = load(
      after_add(R"({"op": "argmax", "inputs": ["t"], "attributes": {"axis": -1}, "output": "i"})",
                R"("outputs": ["i", "t"],)"));
  const Answer answer =
      run(spec, call({tensor({1, 1, 1, 2}, {2, 2}, DType::float16), half({0, 0x1p-13})}));
  EXPECT_TRUE(accepts(answer, {{0, 1}, {1, 1, 1, 2}}));
  EXPECT_TRUE(accepts(answer, {{1, 1}, {1, 1, 1, 2}}));
  EXPECT_FALSE(accepts(answer, {{1, 0}, {1, 1, 1, 2}}));
}

TEST_F(Steps, AGradientMayUnderflowBeforeItsLastFactor) {
  const auto gradients = [](const Spec& spec, float x, float b) {
    return differentiate(*spec.op, call({tensor({x}), tensor({b})}), {tensor({1})},
                         spec.precision(DType::float32));
  };
  // Both in the order of PyTorch's formulas.
  const float gate = -84;
  const float x = 1e-9F;
  const float sigmoid = 1 / (1 + std::exp(-gate));
  EXPECT_TRUE(accepts(gradients(builtin_specs().at("swiglu"), gate, x),
                      {{x * sigmoid * (1 + gate * (1 - sigmoid))}, {gate * sigmoid}}));

  const Spec& decay = load(kRows + R"("steps": [{"op": "div", "inputs": ["x", "b"], "output": "t"},
                                                {"op": "exp", "inputs": ["t"], "output": "y"}])");
  const float b = 0x1p-30F;
  const float g = std::exp(-86.0F);
  EXPECT_TRUE(accepts(gradients(decay, -86 * b, b), {{g / b}, {g * (86 * b) / (b * b)}}));
}

TEST_F(Steps, IndependentPartsAreTheFinestThatNoStepMixes) {
  const Spec& spec = load(after_add(R"({"op": "sum", "inputs": ["t"], "attributes": {"axes": [-1]},
                                        "output": "y"})",
                                    R"("outputs": ["y", "t"],)"));
  const Call rows = call({tensor({1, 2, 3, 4}, {2, 2}), tensor({5, 6})});
  const auto is_four = [](const Tensor& x, int64_t i) { return x.number(i) == 4; };
  EXPECT_THAT(Influence(*spec.op, rows, 6).outputs_reached_by(is_four),
              ElementsAre(0, 1, 0, 0, 1, 1));
}

}  // namespace
}  // namespace opconform::test
