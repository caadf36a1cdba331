#include "harness/spec/output_limits.hpp"

#include <algorithm>

namespace opconform {

void check_output_limits(OutputTypes outputs, int64_t most) {
  try {
    for (TensorType& output : outputs) {
      std::ranges::replace(output.shape, kDataDependent, 1);
      check_shape_limits(output.shape, most);
    }
  } catch (const InputError& error) {
    throw InputError(std::string("an output's ") + error.what());
  }
}

}  // namespace opconform
