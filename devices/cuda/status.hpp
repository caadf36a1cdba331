// Turns the statuses of the CUDA runtime into exceptions.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

namespace opconform::cuda {

// Throws Fatal if the context can no longer be used, and a plain error otherwise.
[[noreturn]] void fail(const std::string& message);

// Like fail, unless the status is success. Lack of memory is Unsupported.
void check(cudaError_t status, const char* action);

}  // namespace opconform::cuda
