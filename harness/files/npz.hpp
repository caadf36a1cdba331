#pragma once

#include "harness/files/npy.hpp"

namespace opconform {

/// Reads one array of NumPy's zip file, compressed or not, as read_npy would. Throws InputError.
StoredTensor read_npz(const std::filesystem::path& file, const TensorChoice& choose,
                      std::optional<DType> raw_dtype, const std::vector<DType>& stated);

}  // namespace opconform
