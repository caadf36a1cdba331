// cuBLAS, with its statuses checked like the runtime's.
#pragma once

#include <cublas_v2.h>

#include <string>

#include "devices/cuda/status.hpp"

namespace opconform::cuda {

inline void check(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) return check(cudaErrorMemoryAllocation, action);
  fail(std::string(action) + ": " + cublasGetStatusString(status));
}

}  // namespace opconform::cuda
