// Workloads.

#include "fuzz/fuzzing.hpp"
#include "harness/workload/workload_cases.hpp"
#include "support/builtin_specs.hpp"

void opconform::test::fuzz(const std::string& input) {
  const Workload workload = read_workload(file_with(input), builtin_specs());
  for (const Case& test : cases_of_workloads({workload}, Tier::standard))
    require(complaint([&] { require(checked_case(test).id == test.id, test.id); }).empty(),
            test.id);
}
