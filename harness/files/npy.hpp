#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>

#include "reference/tensor.hpp"

namespace opconform {

/// True for bfloat16 and the float8s, which NumPy has no name for.
constexpr bool is_saved_as_bits(DType dtype) { return row_of(dtype).numpy_kind == 'V'; }

/// Reads formats 1 to 3, in either byte order and C or Fortran order. Raw bytes and integers are
/// read as the bits of a `stated` dtype that has their width and is saved as bits. Other raw bytes
/// are read as `raw_dtype`. Throws InputError.
StoredTensor read_npy(const std::filesystem::path& file, std::optional<DType> raw_dtype,
                      const std::vector<DType>& stated = {});

/// The same from a stream, which must end with the array.
StoredTensor parse_npy(std::istream& in, std::optional<DType> raw_dtype,
                       const std::vector<DType>& stated);

/// The size of a tensor that a file announces. Throws InputError if it is past a limit, or would
/// not fit in memory.
int64_t readable_bytes(const TensorType& type);
/// Any byte but 0 is true.
void make_bools_canonical(StoredTensor& tensor);

/// Picks one of the tensors in a file, given their names.
using TensorChoice = std::function<size_t(const std::vector<std::string>& names)>;

/// bfloat16 and float8 are written as raw bytes.
void write_npy(const std::filesystem::path& file, const StoredTensor& tensor);
/// Rounds to the tensor's dtype.
inline void write_npy(const std::filesystem::path& file, const Tensor& tensor) {
  write_npy(file, StoredTensor{tensor, encode(tensor)});
}

/// Whether a file that starts with these bytes came from `write_npy`.
bool is_own_npy(std::string_view start);

}  // namespace opconform
