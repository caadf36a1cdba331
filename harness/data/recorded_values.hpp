#pragma once

#include <filesystem>

#include "reference/tensor.hpp"

/// A model's real tensors, for the value pattern `recorded=NAME`. A name follows from the tensor's
/// contents, so it means the same in every file, and one table serves the whole program.
namespace opconform {

inline constexpr std::string_view kRecordedPattern = "recorded";

/// Makes the tensors of a safetensors file known. Throws InputError.
void open_recorded_tensors(const std::filesystem::path& file);

/// The file that has this tensor. Throws InputError if none does.
std::filesystem::path file_of_recorded(const std::string& name);

/// For another shape than its own, the tensor is cut off or repeated along each axis.
Tensor recorded_values(const std::string& name, const TensorType& type);

}  // namespace opconform
