// The order and precision in which the tiles compute.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "devices/kernels/host/processor.hpp"

namespace opconform::ipu {

struct Target {
  int64_t tiles = 128;
  bool half_partials = false;
  bool stochastic_rounding = false;
};

// The tiles during one execution. Its random bits start afresh, so executions repeat exactly.
class TileArray final : public kernels::Processor {
 public:
  static constexpr int64_t kWorkersPerTile = 6;
  // The matrix unit sums this many products in float32 before they join a partial.
  static constexpr int64_t kDotProductLength = 16;

  explicit TileArray(const Target& target) : target_(target) {}

  void for_each_block(int64_t count, const kernels::BlockWork& work) override;
  float sum(int64_t length, const kernels::Producer<float>& terms) override;
  int64_t scan_block(int64_t length) const override;
  void multiply(const kernels::MatrixProduct<float>& product) override;
  void before_store(oc_dtype dtype, std::span<float> values) override;

 private:
  float as_partial(float value) const;
  float sum_on_tile(const float* terms, int64_t count) const;

  Target target_;
  std::minstd_rand random_;
  std::vector<double> run_;      // One tile's elements.
  std::vector<float> partials_;  // One per tile.
};

}  // namespace opconform::ipu
