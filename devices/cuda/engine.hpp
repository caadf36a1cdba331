// The steps of the portable ops, as work on a CUDA stream.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "devices/cuda/gpu.hpp"
#include "devices/kernels/engine.hpp"

namespace opconform::cuda {

// Borrows the GPU and owns its scratch memory. No step uses atomics, so results repeat bit for bit.
class StreamEngine final : public kernels::Engine {
 public:
  using Array = kernels::Array;

  explicit StreamEngine(Gpu& gpu) : gpu_(gpu) {}

  Array place(const kernels::Operand& operand, const Tensor& tensor) override;
  Array scratch(oc_dtype dtype, const Shape& shape) override;
  void reduce(kernels::Fold fold, const Array& result, const Array& terms, int64_t length) override;
  void scan(kernels::Fold fold, const Array& result, const Array& terms, int64_t length) override;
  void sort(const Array& order, const Array& keys, int64_t length) override;
  void multiply(const Array& result, const Array& left, const Array& right) override;
  std::optional<int64_t> read(const Array& element) override;

  // Never null, because CUB treats a null workspace as a request for the size that it needs.
  void* scratch_bytes(size_t bytes);
  Gpu& gpu() const { return gpu_; }

 private:
  struct Release {
    Gpu* gpu;
    void operator()(void* memory) const { gpu->free(memory); }
  };

  Gpu& gpu_;
  std::vector<std::unique_ptr<void, Release>> scratch_;
};

}  // namespace opconform::cuda
