#include "fuzz/fuzzing.hpp"
#include "fuzz/small_cases.hpp"
#include "harness/data/prepared.hpp"
#include "harness/generate/from_id.hpp"
#include "support/builtin_specs.hpp"

void opconform::test::fuzz(const std::string& input) {
  const Case test = parse_case_id(builtin_specs(), input);
  std::string again;
  const std::string refusal =
      complaint([&] { again = parse_case_id(builtin_specs(), test.id).id; });
  require(again == test.id, test.id + " comes back as " + again + ", with " + refusal);
  if (is_small(test)) prepare(test, 0);
}
