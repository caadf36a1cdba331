#pragma once

#include <filesystem>
#include <optional>

#include "reference/tensor.hpp"

/// Tensors as a command line names them: F.npy, F.npz:NAME or F.safetensors:NAME.
namespace opconform {

/// The argument without its `:NAME`.
std::filesystem::path file_of_tensor(const std::string& argument);

/// Without a name, it takes the tensor that is called `usual_name`, or else the file's only one.
/// The last two arguments are as for read_npy. Throws InputError.
StoredTensor read_tensor(const std::string& argument, const std::string& usual_name,
                         std::optional<DType> raw_dtype, const std::vector<DType>& stated = {});

/// Throws InputError.
std::vector<std::string> names_in_safetensors(const std::filesystem::path& file);

}  // namespace opconform
