// Generic faults: bugs that can be put into any op.
#pragma once

#include <opconform/registration.hpp>
#include <string>
#include <vector>

namespace opconform::faulty {

// docs/power.md says what these mean for each kind.
struct Mutation {
  // An input's index, or kFirstCotangent or kResults of views.hpp.
  int64_t operand;
  int64_t size;
  // An axis of the operand. A negative one counts from the end.
  int64_t axis;
  int64_t form;
};

std::vector<std::string> mutation_kinds();

Kernel mutated(const std::string& kind, const Mutation& mutation);

// A one-entry cache whose key leaves something out.
Kernel with_stale_cache(const Mutation& mutation);

}  // namespace opconform::faulty
