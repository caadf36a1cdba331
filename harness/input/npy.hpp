#pragma once

#include <filesystem>
#include <optional>

#include "reference/tensor.hpp"

namespace opconform {

/// Reads formats 1 to 3, in either byte order and C or Fortran order. NumPy has no name for
/// bfloat16 and float8, so `raw_dtype` says what raw bytes are. Throws InputError.
Tensor read_npy(const std::filesystem::path& file, std::optional<DType> raw_dtype);

/// Rounds to the tensor's dtype. bfloat16 and float8 are written as raw bytes.
void write_npy(const std::filesystem::path& file, const Tensor& tensor);

}  // namespace opconform
