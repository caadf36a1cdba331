// Why a kernel did not run to its end.
#pragma once

#include <stdexcept>

namespace opconform::ptx {

// The kernel is wrong: on a GPU it would fail, hang or give undefined results.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The kernel may be right, but the interpreter does not know its PTX, or would take too long.
struct Declined : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace opconform::ptx
