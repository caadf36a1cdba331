#pragma once

#include "harness/case/case.hpp"

/// A trait is a fact about a call that a kernel may dispatch on, such as "in0.-1:64..511".
/// docs/power.md lists them. devices/faulty/trigger.cpp reads the same words, from the call alone.
namespace opconform {

/// The traits that hold, in a group for each thing that they speak of: an extent's size, its
/// remainders, a layout, an optional input or an attribute. It leaves out what says nothing, such
/// as the layout of a vector. Throws InvalidCall if a backward call has no output shape.
std::vector<std::vector<std::string>> telling_traits(const Subject& subject, const CallCase& call);

/// Every trait that holds and that a call of rank 4 or less could have, sorted. An axis that a
/// tensor lacks has extent 1. A call with an empty input has none. Throws as above.
std::vector<std::string> all_traits(const Subject& subject, const CallCase& call);

}  // namespace opconform
