// The calls that set a fault off, written as traits that must all hold. docs/power.md lists them.
#pragma once

#include <functional>
#include <opconform/call.hpp>
#include <string>

namespace opconform::faulty {

using CallTest = std::function<bool(const Call&)>;

// Reads text such as "in0.-1:64..511+in1:permuted+causal:true". Throws Invalid.
CallTest parse_trigger(const std::string& text);

}  // namespace opconform::faulty
