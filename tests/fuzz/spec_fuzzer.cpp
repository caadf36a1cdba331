#include "fuzz/fuzzing.hpp"
#include "harness/generate/suite.hpp"
#include "harness/spec/catalogue.hpp"

namespace opconform::test {
namespace {

/// Two for steps to name, and one that gives every ULP figure. Reading all the built-in specs for
/// each input would leave no time for the input.
std::string few_builtin_specs() {
  static ScratchFolder folder;
  for (const std::filesystem::path file :
       {"families.json", "binary/add.json", "activation/gelu.json"})
    copy_file(SOURCE_DIR "/op_specs" / file, folder.path(file.filename()));
  std::string figures;
  for (const std::string_view function : UlpFigures::functions())
    figures += (figures.empty() ? "\"" : ", \"") + std::string(function) + "\": 3";
  folder.write("neg.json", R"({"name": "neg", "family": "unary", "ulp": {)" + figures +
                               R"(}, "inputs": [{"name": "x", "dtypes": ["float32"]}]})");
  return folder.path();
}

}  // namespace

void fuzz(const std::string& input) {
  static const std::string builtin = few_builtin_specs();
  const Catalogue catalogue(builtin, {file_with(input)});
  for (Spec spec : catalogue.specs()) {
    if (spec.is_builtin) continue;
    spec.dtypes.resize(1);
    check_generates_cases(spec);
  }
}

}  // namespace opconform::test
