#include "devices/cuda/status.hpp"

#include <opconform/errors.hpp>
#include <stdexcept>

namespace opconform::cuda {
namespace {

// A sticky error is one that ruins the context. It is recognised by coming back after being
// cleared.
void throw_if_sticky(const std::string& message) {
  static_cast<void>(cudaGetLastError());
  const cudaError_t status = cudaDeviceSynchronize();
  if (status != cudaSuccess) {
    throw Fatal(message + "; the context is lost with " + cudaGetErrorName(status));
  }
}

}  // namespace

void fail(const std::string& message) {
  throw_if_sticky(message);
  throw std::runtime_error(message);
}

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  const std::string message = std::string(action) + ": " + cudaGetErrorString(status);
  if (status != cudaErrorMemoryAllocation) fail(message);
  throw_if_sticky(message);
  throw Unsupported(message);
}

}  // namespace opconform::cuda
