#pragma once

#include "harness/files/npy.hpp"

namespace opconform {

/// Reads the header and the bytes of one tensor, so the file may be of any size. Throws InputError.
StoredTensor read_safetensors(std::istream& in, const TensorChoice& choose);

std::vector<std::string> read_safetensors_names(std::istream& in);

}  // namespace opconform
