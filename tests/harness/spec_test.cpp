#include <gmock/gmock.h>

#include "harness/generate/suite.hpp"
#include "support/builtin_specs.hpp"
#include "support/scratch_folder.hpp"

namespace opconform::test {
namespace {

using testing::HasSubstr;

Catalogue with_spec(ScratchFolder& folder, const std::string& text) {
  Catalogue catalogue(SOURCE_DIR "/op_specs", {folder.write("mine.json", text)});
  for (const Spec& spec : catalogue.specs()) {
    if (spec.file.filename() == "mine.json") check_generates_cases(spec);
  }
  return catalogue;
}

TEST(Specs, EveryReferenceHasAWorkingSpec) {
  for (const std::string& name : op_names())
    EXPECT_NO_THROW(check_generates_cases(builtin_specs().at(name))) << name;
}

TEST(Specs, ABadOneGetsFilePointerAndCause) {
  const std::string atan = R"({"name": "atan", "family": "unary", )";
  const std::vector<std::pair<std::string, std::string>> flawed{
      {atan + R"("inputs": [{"name": "x", "dtypes": ["float32", "flaot16"]}]})",
       R"(/inputs/0/dtypes/1: unknown dtype "flaot16"; did you mean "float16"?)"},
      {atan + R"("hard_pionts": []})",
       R"(/hard_pionts: unknown key "hard_pionts"; did you mean "hard_points"?)"},
      {atan + R"("cases": [{"name": "a"}, {"name": "b", "name": "c"}]})",
       "/cases/1/name: duplicate key"},
      {atan + R"("models": {"training": {"given": ["y"]}}})", "/models/training/given/0: unknown"},
      {atan + R"("models": {"deep_cases": ["float32/forward/x=3y4"]}})",
       R"(/models/deep_cases/0: "3y4" is not a shape)"},
      {atan + R"("ulp": "five"})", "/ulp: expected a number"},
      {atan + R"("ulp_source": "a paper"})", R"(/ulp_source: there is no "ulp")"},
      {atan + R"("ulp": 0})", "/ulp: a ULP figure must be at least 0.5"},
      {atan + R"("version": 2})", "/version: this opconform reads versions up to 1"},
      {atan + R"("cases": [{"name": "a"}]})", "/cases/0/x: missing"},
      {atan + R"("cases": [{"name": "a b", "x": {"shape": []}}]})",
       R"(/cases/0/name: "a b" is not a name)"},
      {atan + R"("cases": [{"name": "a", "x": {"shape": [-1]}}]})",
       "/cases/0/x/shape: shape [-1] has a negative extent"},
      {atan + R"("cases": [{"name": "a", "x": {"shape": [99999, 99999]}}]})",
       "/cases/0/x/shape: shape [99999, 99999] is above the limit"},
      {atan + R"("cases": [{"name": "a", "x": {"shape": [3], "data": [1]}}]})",
       "/cases/0/x/data: 1 values do not fill shape [3]"},
      {atan + R"("cases": [{"name": "a", "x": {"shape": [2]}, "expect": {"shape": [3]}}]})",
       "/cases/0/expect/shape: the reference gives [2]"},
      {atan + R"("cases": [{"name": "a", "x": {"data": [1]}, "expect": {"values": [0.7]}}]})",
       "/cases/0/expect/values/0: the reference gives 0.785"},
      {atan + R"("cases": [{"name": "a", "x": {"data": [1]}, "expect": {"gradient": [1]}}]})",
       "/cases/0/expect/gradient/0: the reference gives 0.5"},
      {atan + R"("invalid": [{"name": "a", "x": {"shape": [2]}}]})",
       "/invalid/0: the call is valid"},
      {atan + R"("shapes": [{"x": ["n*"]}]})", R"(/shapes/0/x/0: "n*" is not a dimension)"},
      {atan + R"("inputs": [{"name": "x", "dtypes": ["int32"]}]})", "the input must be a float"},
      {R"({"name": "atna", "family": "unary"})",
       R"(/name: unknown reference "atna"; did you mean "atan"?)"},
      {R"({"name": "atan", "family": "urany"})", R"(/family: unknown family "urany")"},
      {R"({"name": "elu", "family": "activation"})",
       R"(/inputs: in float16, the spec does not fit the reference "elu": the reference needs the attribute "alpha")"},
      {R"({"name": "add", "family": "binary", "shapes": [{"x": [2], "y": [3]}]})",
       "/shapes/0: in int8, these inputs, shapes and attributes give no valid call"},
      {R"({"name": "atan",})", "not valid UTF-8 JSON: parse error at line 1, column 17"},
      {atan + R"("hard_points": [1,]})", "a comma after the last item"},
      {atan + R"("hard_points": [NaN]})", R"(write "nan")"},
      {"[]", "expected an object, found an array"},
      {std::string(100, '['), "nested more than 32 deep"}};
  for (const auto& entry : flawed) {
    ScratchFolder folder;
    const std::string message = complaint([&] { with_spec(folder, entry.first); });
    EXPECT_THAT(message, HasSubstr("mine.json: ")) << entry.first;
    EXPECT_THAT(message, HasSubstr(entry.second)) << entry.first;
  }
}

TEST(Specs, EveryBuiltInUlpFigureStatesItsSource) {
  for (const Spec& spec : builtin_specs().specs())
    EXPECT_EQ(spec.own_ulps.empty(), spec.ulp_source.empty()) << spec.name;
}

TEST(Specs, UlpFiguresCoverThoseThatLibrariesPublish) {
  const auto expect_within = [](double ulps, const std::vector<std::string>& functions) {
    for (const std::string& name : functions)
      EXPECT_GE(builtin_specs().at(name).own_ulps.at(name), ulps) << name;
  };
  // NumPy: its own float32 kernels, and those from SVML.
  expect_within(2.52, {"exp"});
  expect_within(3.83, {"log"});
  expect_within(4, {"exp2",  "log",  "log2", "log10", "expm1", "log1p", "cbrt",
                    "pow",   "sin",  "cos",  "tan",   "asin",  "acos",  "atan",
                    "atan2", "sinh", "cosh", "tanh",  "asinh", "acosh", "atanh"});
  // SLEEF's fast functions.
  expect_within(3.5, {"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "log", "log2", "exp2",
                      "cbrt", "sqrt", "hypot", "sinh", "cosh", "tanh"});
  // CUDA and glibc count from the rounded result, which is half an ULP off itself.
  expect_within(2.5, {"div", "rsqrt", "exp", "exp2", "log10", "log1p", "cbrt", "erf", "erfinv"});
  expect_within(3.5, {"sqrt", "log", "hypot", "atan2", "sinh", "asinh", "atanh"});
  expect_within(4.5, {"tan", "acosh", "pow", "erfc"});
  expect_within(7.5, {"lgamma", "i0", "i1"});
}

TEST(Specs, AFileAsAnEditorSavesItReadsLikeACleanOne) {
  ScratchFolder folder;
  const Catalogue catalogue = with_spec(
      folder,
      "\xef\xbb\xbf// ours\r\n{\r\n\t\"name\": \"atan\", /* narrower */ \"family\": "
      "\"unary\",\r\n\"inputs\": [{\"name\": \"x\", \"dtypes\": [\"half\", \"F32\"]}]}\r\n");
  EXPECT_THAT(catalogue.at("atan").dtypes, testing::ElementsAre(DType::float16, DType::float32));
  EXPECT_THAT(catalogue.replaced(), testing::ElementsAre("atan"));
}

TEST(Specs, AUsersOpMayReuseAReferenceWithNarrowerShapes) {
  ScratchFolder folder;
  const Catalogue catalogue =
      with_spec(folder, R"({"name": "bias_add", "reference": "add", "inputs": [
      {"name": "x", "shape": ["...", "n"], "dtypes": ["float32"], "differentiable": true},
      {"name": "bias", "shape": ["n"], "dtype": "x", "differentiable": true}]})");
  const std::vector<Case> cases = generate_cases(
      {&catalogue.at("bias_add"), DType::float32, Direction::backward}, Tier::standard);
  EXPECT_GT(cases.size(), 50U);
  for (const Case& test : cases)
    EXPECT_EQ(test.calls[0].inputs[1]->shape, Shape{test.calls[0].inputs[0]->shape.back()})
        << test.id;
}

}  // namespace
}  // namespace opconform::test
