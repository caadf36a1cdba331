// Known failures and requirements.

#include "fuzz/fuzzing.hpp"
#include "harness/judge/known_failure.hpp"
#include "harness/pipeline/requirements.hpp"
#include "support/builtin_specs.hpp"

void opconform::test::fuzz(const std::string& input) {
  const std::string file = file_with(input);
  complaint([&] { read_known_failures(file, builtin_specs()); });
  std::vector<Patterns> requirements;
  read_requirements(file, builtin_specs(), requirements);
}
