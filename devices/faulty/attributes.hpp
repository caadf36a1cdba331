// Calls whose attributes are not those that the host gave.
#pragma once

#include <opconform/call.hpp>
#include <string>
#include <vector>

namespace opconform::faulty {

// A copy of an attribute that outlives its call.
struct OwnedAttribute {
  explicit OwnedAttribute(const oc_attribute& attribute);

  // The text that a cache might use in its key. Numbers keep only six decimals.
  std::string printed() const;

  std::string name;
  int32_t kind;
  int64_t integer;
  double real;
  std::string text;
  std::vector<int64_t> integers;
};

// Runs the call's op with this attribute in place of the one of its name.
void run_with(const Call& call, const OwnedAttribute& attribute);

}  // namespace opconform::faulty
