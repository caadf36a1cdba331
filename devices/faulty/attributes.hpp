// Calls whose attributes are not those that the host gave.
#pragma once

#include <opconform/call.hpp>
#include <string>
#include <vector>

namespace opconform::faulty {

// A copy of an attribute that outlives its call.
struct KeptAttribute {
  explicit KeptAttribute(const oc_attribute& attribute);

  // As a cache might spell it in its key: a number with six decimals.
  std::string printed() const;

  std::string name;
  int32_t kind;
  int64_t integer;
  double real;
  std::string text;
  std::vector<int64_t> integers;
};

// Runs the call's op with this attribute in place of the one of its name.
void run_with(const Call& call, const KeptAttribute& attribute);

}  // namespace opconform::faulty
