// One GPU: its memory, a stream and a cuBLAS handle.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <opconform/memory.hpp>
#include <string>

struct cublasContext;

namespace opconform::cuda {

// Owns the stream and the handle. The stream does not synchronise with the default one, and all
// work, copies included, goes through it.
class Gpu final : public Memory {
 public:
  // Throws Unavailable if there is no driver, no such GPU, or no code for it in this build.
  Gpu(int ordinal, bool tf32);

  // Memory comes from the GPU's pool, and is never null. It goes back in stream order, that is,
  // after the kernels that use it.
  void* allocate(uint64_t bytes) override;
  void free(void* handle) noexcept override;
  void upload(void* handle, uint64_t offset, const void* source, uint64_t bytes) override;
  void download(void* handle, uint64_t offset, void* target, uint64_t bytes) override;
  void synchronize();

  cudaStream_t stream() const { return stream_.get(); }
  cublasContext* cublas() const { return cublas_.get(); }
  bool tf32() const { return tf32_; }
  // Such as "sm_90".
  std::string architecture() const;
  // A list of name=version.
  std::string libraries() const;

 private:
  struct Release {
    void operator()(cudaStream_t stream) const;
    void operator()(cublasContext* handle) const;
  };

  int ordinal_;
  bool tf32_;
  std::unique_ptr<CUstream_st, Release> stream_;
  std::unique_ptr<cublasContext, Release> cublas_;
};

}  // namespace opconform::cuda
