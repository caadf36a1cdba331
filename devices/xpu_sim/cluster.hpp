// The device's cores and its matrix unit.
#pragma once

#include <cstddef>
#include <cstdint>

#include "devices/kernels/host/processor.hpp"

namespace opconform::xpu {

// What the matrix unit converts float factors to.
enum class Gemm { kTf32, kInt16, kFp32 };

// Work is cut into chunks that fit a core's local memory, and dealt to the cores in turn.
class Cluster final : public kernels::Processor {
 public:
  static constexpr int64_t kCores = 8;
  static constexpr int64_t kLanes = 16;
  static constexpr int64_t kChunk = 128;

  explicit Cluster(Gemm gemm) : gemm_(gemm) {}

  void for_each_block(int64_t count, const kernels::BlockWork& work) override;
  float sum(int64_t length, const kernels::Producer<float>& terms) override;
  int64_t scan_block(int64_t /*length*/) const override { return kChunk; }
  double load_factor(std::span<float> factor) override;
  void multiply(const kernels::MatrixProduct<float>& product) override;
  void before_store(oc_dtype dtype, std::span<float> values) override;

 private:
  Gemm gemm_;
  alignas(double) std::byte local_memory_[kCores][kChunk * sizeof(double)] = {};
};

}  // namespace opconform::xpu
