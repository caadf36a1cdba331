#include "harness/spec/output_limits.hpp"

#include <algorithm>

#include "harness/spec/names.hpp"

namespace opconform {

void check_output_limits(OutputTypes outputs) {
  try {
    for (TensorType& output : outputs) {
      std::ranges::replace(output.shape, kDataDependent, 1);
      check_shape_limits(output.shape);
    }
  } catch (const InputError& error) {
    throw InputError(std::string("an output's ") + error.what());
  }
}

}  // namespace opconform
